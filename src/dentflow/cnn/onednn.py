"""Linear layers through oneDNN. In float32, torch's default takes twice as long on AMD's CPUs."""

import torch
from torch import nn
from torch.nn import functional


def use_onednn(model: nn.Module) -> None:
    """For a model on a CPU that will neither learn nor be saved."""
    if torch.backends.mkldnn.is_available():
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
