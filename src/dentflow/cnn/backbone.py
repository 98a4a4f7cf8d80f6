"""Pretrained backbones, and the safetensors files that hold weights with their preprocessing."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import timm
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import nn

from dentflow.common.errors import InputError, check_format, refuse
from dentflow.common.files import atomic

FORMAT_VERSION = 1
XRV_PREFIX = "xrv:"
Weights = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Backbone:
    """All that it takes to rebuild a timm model and feed it images in 0..1."""

    source: str
    architecture: str
    arguments: dict[str, int]
    image_size: int
    mean: list[float]
    std: list[float]

    def build(self) -> nn.Module:
        arguments: dict[str, Any] = self.arguments
        return timm.create_model(self.architecture, num_classes=0, **arguments).eval()


def name_problems(name: str) -> list[str]:
    if name.startswith(XRV_PREFIX) or timm.is_model(name):
        return []
    return [f"{name!r} is not a timm model. Similar names: {timm.list_models(f'{name[:6]}*')[:8]}"]


def fetch_backbone(name: str, image_size: int, local: Path | None) -> tuple[Backbone, Weights]:
    """Load pretrained weights from their publisher or from a local file, or fail saying so."""
    refuse("models", name_problems(name))
    try:
        if name.startswith(XRV_PREFIX):
            return _fetch_xrv(name, image_size, local)
        return _fetch_timm(name, image_size, local)
    except InputError:
        raise
    except Exception as error:  # hubs, archives and state dicts each raise their own types
        origin = f"from {local}" if local else "(give a local file as `weights` if offline)"
        raise InputError(f"cannot load the weights of {name!r} {origin}: {error}") from error


def _fetch_timm(name: str, image_size: int, local: Path | None) -> tuple[Backbone, Weights]:
    published = timm.get_pretrained_cfg(name)
    arguments: dict[str, Any] = {}
    if published and published.fixed_input_size:
        arguments["img_size"] = image_size
    overlay = {"file": str(local)} if local else None
    model: Any = timm.create_model(
        name, pretrained=True, num_classes=0, pretrained_cfg_overlay=overlay, **arguments
    )
    used = model.pretrained_cfg
    architecture = ".".join(filter(None, [used["architecture"], used.get("tag")]))
    source = local.name if local else architecture
    backbone = Backbone(
        source, architecture, arguments, image_size, list(used["mean"]), list(used["std"])
    )
    return backbone, model.state_dict()


def _fetch_xrv(name: str, image_size: int, local: Path | None) -> tuple[Backbone, Weights]:
    """TorchXRayVision's DenseNet121 trunk is timm's, with one channel that spans ±1024."""
    if local:
        weights = timm.models.load_state_dict(str(local))
    else:
        try:
            import torchxrayvision
        except ImportError:
            raise InputError(f'{name!r} needs the xrv extra: pip install ".[xrv]"') from None
        published = torchxrayvision.models.DenseNet(weights=name.removeprefix(XRV_PREFIX))
        weights = published.state_dict()
    source = local.name if local else name
    backbone = Backbone(source, "densenet121", {"in_chans": 1}, image_size, [0.5], [1 / 2048])
    model = backbone.build()
    model.load_state_dict({k: v for k, v in weights.items() if k.startswith("features.")})
    return backbone, model.state_dict()


def save_weights(path: Path, backbone: Backbone, weights: Weights, **details: Any) -> None:
    # One metadata entry: safetensors writes several in random order.
    header = json.dumps({"format": FORMAT_VERSION, "backbone": asdict(backbone), **details})
    tensors = {name: value.detach().cpu().contiguous() for name, value in weights.items()}
    with atomic(path) as temporary:
        save_file(tensors, temporary, metadata={"dentflow": header})


def load_weights(path: Path) -> tuple[Backbone, Weights, dict[str, Any]]:
    with safe_open(path, "pt") as file:
        details = json.loads(file.metadata()["dentflow"])
    check_format(path, details["format"], FORMAT_VERSION)
    return Backbone(**details["backbone"]), load_file(path), details
