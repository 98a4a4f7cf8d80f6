"""A device that computes on the CPU, but is as strict as a GPU about where tensors are.

It cannot be taken out of a process again, so only `network_paths.py` imports it.
"""

from contextlib import contextmanager

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

aten = torch.ops.aten
_setup_privateuseone_for_python_backend("pretend")
torch.pretend.get_amp_supported_dtype = lambda: [torch.bfloat16, torch.float16]
torch.__future__.set_overwrite_module_params_on_conversion(True)
DEVICE, CPU = torch.device("pretend", 0), torch.device("cpu")
TRANSFERS = (aten.copy_.default, aten._to_copy.default)
INDEXING = (aten.index.Tensor, aten.index_put_.default, aten._index_put_impl_.default)


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, held):
        layout = {"strides": held.stride(), "storage_offset": held.storage_offset()}
        wrapper = cls._make_wrapper_subclass(
            cls, held.shape, dtype=held.dtype, device=DEVICE, **layout
        )
        wrapper.held = held
        return wrapper

    def __reduce_ex__(self, protocol):
        return self.held.__reduce_ex__(protocol)

    @classmethod
    def __torch_dispatch__(cls, operation, types, arguments=(), options=None):
        return compute(operation, arguments, options or {})


def compute(operation, arguments, options):
    tensors = [each for each in tree_leaves((arguments, options)) if torch.is_tensor(each)]
    is_there = any(isinstance(each, OnDevice) for each in tensors)
    if is_there and operation not in TRANSFERS:
        checked = [arguments[0], *arguments[2:3]] if operation in INDEXING else tensors
        if any(not isinstance(each, OnDevice) and each.ndim for each in checked):
            raise RuntimeError(f"{operation} got tensors on two devices")
    if operation is aten.copy_.default:
        is_there = isinstance(arguments[0], OnDevice)
    plain, plain_options = tree_map_only(OnDevice, lambda each: each.held, (arguments, options))
    if device := options.get("device"):
        is_there = device.type == DEVICE.type
        plain_options["device"] = CPU if is_there else device
    result = operation(*plain, **plain_options)
    if not is_there:
        return result
    wrapped = tree_map_only(torch.Tensor, OnDevice, result)
    return return_and_correct_aliasing(operation, arguments, options, wrapped)


class Operations(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        return compute(operation, arguments, options or {})


class Constructors(TorchFunctionMode):
    """`torch.tensor` moves its result without asking a dispatch mode."""

    def __torch_function__(self, function, types, arguments=(), options=None):
        options = dict(options or {})
        if function is torch.tensor and (device := options.pop("device", None)):
            return function(*arguments, **options).to(device)
        return function(*arguments, **options)


@contextmanager
def pretend_device():
    with Constructors(), Operations(), torch.autograd.set_multithreading_enabled(False):
        yield DEVICE
