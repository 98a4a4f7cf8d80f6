"""A few training steps, to see that a GPU computes what the CPU does."""

import timm
import torch
from torch import nn
from torch.nn import functional

from dentflow.cnn.device import choose_device
from dentflow.cnn.steps import Stepper
from dentflow.common.errors import InputError

_TOLERANCE = 1e-3


def try_training(require_gpu: bool) -> str:
    device = choose_device(require_gpu)
    cpus = _losses(torch.device("cpu"))
    if device.type == "cpu":
        return f"torch {torch.__version__} sees no GPU, and trains on the CPU"
    card, gap = torch.cuda.get_device_name(), (_losses(device) - cpus).abs().max().item()
    if not gap <= _TOLERANCE:
        raise InputError(f"the losses on the {card} differ from the CPU's by {gap:.1g}")
    return f"torch {torch.__version__} trains on the {card}, within {gap:.1g} of the CPU's losses"


def _losses(device: torch.device) -> torch.Tensor:
    torch.manual_seed(0)
    body, head = timm.create_model("resnet18", num_classes=0).eval(), nn.Linear(512, 2)
    images, labels = torch.rand(8, 3, 64, 64).to(device), (torch.arange(8) % 2).to(device)
    step = Stepper(
        body.to(device),
        head.to(device),
        lambda features, labels: functional.cross_entropy(head(features), labels),
        [body.parameters(), head.parameters()],
    )
    return torch.stack([step([1e-5, 1e-3], images, labels) for _ in range(3)]).cpu()
