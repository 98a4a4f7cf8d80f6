"""Backbones, and the safetensors files that hold weights with their preprocessing."""

import json
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

import timm
import torch
from safetensors.torch import save_file
from torch import nn

from dentflow.common.arrays import open_tensors
from dentflow.common.files import atomic

FORMAT_VERSION = 1
Weights = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Backbone:
    """All that it takes to rebuild a timm model and feed it images in 0..1."""

    source: str
    architecture: str
    arguments: dict[str, Any]
    image_size: int
    mean: list[float]
    std: list[float]

    def build(self) -> nn.Module:
        return timm.create_model(self.architecture, num_classes=0, **self.arguments).eval()

    def normalise(self, images: torch.Tensor) -> torch.Tensor:
        """Grey images (n, h, w) in 0..1, as the model's own input."""
        mean, std = (_by_channel(images.device, *each) for each in (self.mean, self.std))
        return ((images.unsqueeze(1) - mean) / std).contiguous(memory_format=torch.channels_last)


@cache
def _by_channel(device: torch.device, *values: float) -> torch.Tensor:
    """Kept, since copying it to a GPU would make each pass wait."""
    return torch.tensor(values, device=device).view(1, -1, 1, 1)


def save_weights(path: Path, backbone: Backbone, weights: Weights, **details: Any) -> None:
    # One metadata entry: safetensors writes several in random order.
    header = json.dumps({"format": FORMAT_VERSION, "backbone": asdict(backbone), **details})
    tensors = {name: value.detach().cpu().contiguous() for name, value in weights.items()}
    with atomic(path) as temporary:
        save_file(tensors, temporary, metadata={"dentflow": header})


def load_weights(path: Path) -> tuple[Backbone, Weights, dict[str, Any]]:
    with open_tensors(path, "pt", FORMAT_VERSION) as (file, details):
        weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 - no dict
        return Backbone(**details["backbone"]), weights, details
