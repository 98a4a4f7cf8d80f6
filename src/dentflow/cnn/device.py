"""Where and in what precision networks run."""

import os
import re

import numpy as np
import torch

from dentflow.common.errors import InputError

_FIRST_GPUS_WITH_BFLOAT16 = (8, 0)


def choose_device(require_gpu: bool = False, threads: int = 1) -> torch.device:
    """CUDA when present, else the CPU; either way set up for repeatable results."""
    torch.set_num_threads(threads)
    if torch.cuda.is_available():
        _refuse_card_without_kernels()
        _make_cuda_exact()
        return torch.device("cuda")
    if require_gpu:
        raise InputError(
            f"require_gpu is set, but torch {torch.__version__} sees no CUDA device here. "
            "Run on a GPU node with a driver that is new enough for this build, "
            "or pass `--config require_gpu=false` to use the CPU."
        )
    return torch.device("cpu")


def _refuse_card_without_kernels() -> None:
    """A build for `sm_80` runs on all later 8.x, and one for `compute_80` on every later card."""
    card = torch.cuda.get_device_capability()
    builds = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    if builds and not any(
        (int(major), int(minor)) <= card and (kind == "compute" or int(major) == card[0])
        for kind, major, minor in builds
    ):
        raise InputError(
            f"torch {torch.__version__} has no kernels for the {torch.cuda.get_device_name()}. "
            "Install another build from pytorch.org (on a cluster, set the profile's torch_build), "
            "or set CUDA_VISIBLE_DEVICES to nothing to use the CPU."
        )


def _make_cuda_exact() -> None:
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.use_deterministic_algorithms(True, warn_only=True)
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    # By default a float32 convolution keeps only 10 bits of each number.
    torch.backends.cudnn.allow_tf32 = False
    # The fused kinds of attention add up their gradients in any order.
    torch.backends.cuda.enable_flash_sdp(False)
    torch.backends.cuda.enable_mem_efficient_sdp(False)
    torch.backends.cuda.enable_cudnn_sdp(False)


def has_bfloat16(device: torch.device) -> bool:
    """Whether the device has instructions for it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= _FIRST_GPUS_WITH_BFLOAT16
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def mixed_precision(device: torch.device, bfloat16: bool) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16 if bfloat16 else None, enabled=bfloat16)


def precision_name(bfloat16: bool) -> str:
    return "bfloat16" if bfloat16 else "float32"


def to_device(values: np.ndarray | torch.Tensor, device: torch.device) -> torch.Tensor:
    """Without waiting for a GPU, so that the next batch is read while it works on the last."""
    tensor = torch.as_tensor(values)
    if device.type == "cuda" and tensor.is_cpu:
        tensor = tensor.pin_memory()
    return tensor.to(device, non_blocking=True)
