"""Linear layers through oneDNN. Torch's default leaves an AMD CPU's AVX-512 unused in float32."""

import torch
from torch import nn
from torch.nn import functional


def use_onednn(model: nn.Module) -> None:
    """For a model on a CPU that will neither learn nor be saved. Without AVX-512, it is slower."""
    if torch.backends.mkldnn.is_available() and torch.cpu.get_capabilities().get("avx512_f"):
        for name, module in list(model.named_modules()):
            if type(module) is nn.Linear:
                model.set_submodule(name, _Linear(module))


class _Linear(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight.to_mkldnn(), linear.bias

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        rows = inputs.flatten(0, -2).to_mkldnn()
        outputs = functional.linear(rows, self.weight, self.bias).to_dense()
        return outputs.unflatten(0, inputs.shape[:-1])
