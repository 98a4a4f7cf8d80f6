"""A backbone that gives its feature maps at some named layers, and ends at the last of them."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from dentflow.cnn.backbone import load_weights, save_weights
from dentflow.cnn.cut import names_from
from dentflow.cnn.device import to_device


class Tapped:
    """Its maps pass through hooks, so only one thread may use it."""

    def __init__(self, path: Path, layers: Sequence[str], device: torch.device) -> None:
        self.backbone, weights, _ = load_weights(path)
        with torch.device("meta"):  # drawing random weights takes longer than scoring an image
            self.model: Any = self.backbone.build()
        for name in names_from(self.model, layers[-1])[1:]:
            self.model.set_submodule(name, nn.Identity())
        self.model.load_state_dict({n: weights[n] for n in self.model.state_dict()}, assign=True)
        self.model.requires_grad_(False).to(device).to(memory_format=torch.channels_last)
        self.device = device
        self._outputs: list[torch.Tensor] = []
        for layer in layers:
            self.model.get_submodule(layer).register_forward_hook(
                lambda module, inputs, output: self._outputs.append(output)
            )

    def __call__(self, images: np.ndarray | torch.Tensor) -> list[torch.Tensor]:
        """Maps (images, channels, rows, columns) of grey images in 0..1."""
        try:
            self.model.forward_features(self.backbone.normalise(to_device(images, self.device)))
            return [as_feature_map(self.model, output).float() for output in self._outputs]
        finally:
            self._outputs.clear()

    def save(self, path: Path) -> None:
        save_weights(path, self.backbone, self.model.state_dict())


def as_feature_map(model: nn.Module, output: torch.Tensor) -> torch.Tensor:
    """With its channels first. A transformer's patches go back to their places in the image."""
    if output.ndim == 3:
        side = math.isqrt(output.shape[1] - getattr(model, "num_prefix_tokens", 0))
        return output[:, -(side**2) :].unflatten(1, (side, side)).movedim(-1, 1)
    return output.movedim(-1, 1) if getattr(model, "output_fmt", None) == "NHWC" else output
