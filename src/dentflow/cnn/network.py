"""A backbone with a new head, in four steps: trunk, tail, pooling, head."""

from pathlib import Path
from typing import Any

import torch
from torch import nn

from dentflow.cnn.backbone import Backbone, Weights, load_weights, save_weights
from dentflow.cnn.cut import cut_model
from dentflow.cnn.device import has_bfloat16, mixed_precision, precision_name
from dentflow.cnn.head import Head
from dentflow.common.errors import InputError

_HEAD_PREFIX = "dentflow_head."
_HALF_MAX = torch.finfo(torch.float16).max


class Network:
    """Only steps that are marked `training` may run in bfloat16, so no score depends on it."""

    def __init__(
        self,
        backbone: Backbone,
        weights: Weights,
        unfreeze: str,
        device: torch.device,
        bfloat16: bool = False,
    ) -> None:
        self.bfloat16 = bfloat16 and has_bfloat16(device)
        self.backbone, self.unfreeze, self.device = backbone, unfreeze, device
        self.model: Any = backbone.build().requires_grad_(False)
        self.model.load_state_dict(weights)
        self.model.to(device).to(memory_format=torch.channels_last)
        self.classes: list[str] = []
        self.head = Head(1, 1)

        side = backbone.image_size
        example = torch.linspace(0, 1, side * side, device=device).view(1, side, side)
        try:
            self.trunk, self.tail = cut_model(self.model, unfreeze, backbone.normalise(example))
            activations = self.activations(example)
        except (torch.OutOfMemoryError, torch.AcceleratorError):
            raise
        except RuntimeError as error:
            raise InputError(f"{backbone.source} cannot run at {side} px: {error}") from error
        self.activation_shape = tuple(activations.shape[1:])
        self.embedding_size = self.embed(activations).shape[1]

    @classmethod
    def pretrained(
        cls, path: Path, unfreeze: str, device: torch.device, bfloat16: bool = False
    ) -> "Network":
        backbone, weights, _ = load_weights(path)
        return cls(backbone, weights, unfreeze, device, bfloat16)

    @classmethod
    def trained(cls, path: Path, device: torch.device) -> "Network":
        backbone, weights, details = load_weights(path)
        if "classes" not in details:
            raise InputError(f"{path} holds pretrained weights, not a trained model's")
        head = {
            name.removeprefix(_HEAD_PREFIX): weights.pop(name)
            for name in list(weights)
            if name.startswith(_HEAD_PREFIX)
        }
        network = cls(backbone, weights, details["unfreeze"], device)
        network.new_head(details["classes"])
        network.head.load_state_dict(head)
        return network

    def save(self, path: Path) -> None:
        weights = self.model.state_dict() | self.head.state_dict(prefix=_HEAD_PREFIX)
        save_weights(path, self.backbone, weights, unfreeze=self.unfreeze, classes=self.classes)

    def new_head(self, classes: list[str], dropout: float = 0.0) -> None:
        self.classes = classes
        self.head = Head(self.embedding_size, len(classes), dropout).to(self.device).eval()

    @property
    def training_precision(self) -> str:
        return precision_name(self.bfloat16)

    def learners(self) -> nn.Module:
        return nn.ModuleList([self.tail, self.head])

    @torch.no_grad()
    def activations(self, images: torch.Tensor, training: bool = False) -> torch.Tensor:
        """The trunk's output, channels last and in fp16: exactly what the bank stores."""
        with mixed_precision(self.device, self.bfloat16 and training):
            output = self.trunk(self.backbone.normalise(images))
        return output.movedim(1, -1).half().clamp(-_HALF_MAX, _HALF_MAX).contiguous()

    def feature_map(self, activations: torch.Tensor, training: bool = False) -> torch.Tensor:
        bfloat16 = self.bfloat16 and training
        precision = torch.bfloat16 if bfloat16 else torch.float32
        with mixed_precision(self.device, bfloat16):
            return self.tail(activations.to(precision).movedim(-1, 1)).float()

    def pool(self, feature_map: torch.Tensor) -> torch.Tensor:
        return self.model.forward_head(feature_map, pre_logits=True)

    def embed(self, activations: torch.Tensor, training: bool = False) -> torch.Tensor:
        return self.pool(self.feature_map(activations, training))
