"""Loading pretrained weights. Every tensor comes from the file, or the file is refused."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import timm
import torch
from torch import nn

from dentflow.cnn.backbone import Backbone, Weights
from dentflow.cnn.settings import Pretrained
from dentflow.common.errors import InputError, quoted, refuse

XRV_PREFIX = "xrv:"
HUB_PREFIXES = ("hf-hub:", "hf_hub:")


def fetch_backbone(wanted: Pretrained, local: Path | None = None) -> tuple[Backbone, Weights]:
    """Load weights from their publisher or from a local file, or fail saying so."""
    refuse("models", _name_problems(wanted.name, local))
    fetch = _fetch_xrv if wanted.name.startswith(XRV_PREFIX) else _fetch_timm
    with _naming_the_model(wanted.name, local):
        backbone, weights = fetch(wanted.name, wanted.image_size, local)
    stated = {"mean": wanted.mean or backbone.mean, "std": wanted.std or backbone.std}
    channels = len(backbone.mean)
    if any(len(values) not in (1, channels) for values in stated.values()):
        raise InputError(f"{wanted.name!r} has {channels} channels; its `mean` or `std` does not")
    mean, std = (values * (channels // len(values)) for values in stated.values())
    return replace(backbone, mean=mean, std=std), weights


def weight_problems(wanted: Pretrained, local: Path | None) -> list[str]:
    """As far as can be told without downloading weights."""
    try:
        if local:
            fetch_backbone(wanted, local)
        elif wanted.name.startswith(HUB_PREFIXES):
            with _naming_the_model(wanted.name, local):
                _published(wanted.name)
    except InputError as error:
        return [str(error)]
    return _name_problems(wanted.name, local)


def _name_problems(name: str, local: Path | None) -> list[str]:
    if local and not local.is_file():
        return [f"{local} does not exist"]
    if name.startswith((XRV_PREFIX, *HUB_PREFIXES)):
        return []
    architecture, _, tag = name.partition(".")
    if not timm.is_model(architecture):
        return [
            f"{name!r} is not a timm model. Similar: {quoted(timm.list_models(f'{name[:6]}*'))}"
        ]
    published = timm.list_pretrained(f"{architecture}.*")
    if (tag and name not in published) or not (local or timm.is_model_pretrained(architecture)):
        return [f"timm has no weights {name!r}. It has: {quoted(published) or 'none'}"]
    return []


@contextmanager
def _naming_the_model(name: str, local: Path | None) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # hubs, archives and state dicts each raise their own types
        origin = f"from {local}" if local else "(give a local file as `weights` if offline)"
        reason = " ".join(str(error).split())[:400]
        raise InputError(f"cannot load the weights of {name!r} {origin}: {reason}") from error


def _published(name: str) -> tuple[str, dict[str, Any], dict[str, Any]]:
    """The architecture, what is published about the weights, and the model's own arguments."""
    if name.startswith(HUB_PREFIXES):
        about, architecture, arguments = timm.models.load_model_config_from_hf(
            name.split(":", 1)[1]
        )
        return architecture, about, arguments
    about = timm.get_pretrained_cfg(name)
    if about is None:
        return name, {}, {}
    return ".".join(filter(None, [about.architecture, about.tag])), about.to_dict(), {}


def _fetch_timm(name: str, image_size: int, local: Path | None) -> tuple[Backbone, Weights]:
    architecture, about, arguments = _published(name)
    if about.get("fixed_input_size"):
        arguments["img_size"] = image_size
    if (channels := about.get("input_size", [3])[0]) != 3:
        arguments["in_chans"] = channels
    overlay = {"file": str(local), "custom_load": local.suffix == ".npz"} if local else None
    with _unmatched_keys() as (missing, unexpected):
        model: Any = timm.create_model(
            name, pretrained=True, num_classes=0, pretrained_cfg_overlay=overlay, **arguments
        )
    if unexpected:
        with torch.device("meta"):
            with_its_head = timm.create_model(architecture, **arguments).state_dict()
        unexpected = [key for key in unexpected if key not in with_its_head]
    if missing or (unexpected and local):
        raise ValueError(
            f"they are another architecture's, or their keys were renamed: {len(missing)} tensors "
            f"are missing ({quoted(missing, 3)}), and {len(unexpected)} have no place "
            f"({quoted(unexpected, 3)})"
        )
    used = model.pretrained_cfg
    source = local.name if local else name if name.startswith(HUB_PREFIXES) else architecture
    mean, std = list(used["mean"]), list(used["std"])
    return Backbone(source, architecture, arguments, image_size, mean, std), model.state_dict()


@contextmanager
def _unmatched_keys() -> Iterator[tuple[list[str], list[str]]]:
    """Without its classifier, timm loads whatever keys happen to match, and only logs the rest."""
    missing: list[str] = []
    unexpected: list[str] = []
    load = nn.Module.load_state_dict

    def load_and_note(model: nn.Module, *arguments: Any, **options: Any) -> Any:
        result = load(model, *arguments, **options)
        missing.extend(result.missing_keys)
        unexpected.extend(result.unexpected_keys)
        return result

    with patch.object(nn.Module, "load_state_dict", load_and_note):
        yield missing, unexpected


def _fetch_xrv(name: str, image_size: int, local: Path | None) -> tuple[Backbone, Weights]:
    """TorchXRayVision's DenseNet121 trunk is timm's, with one channel that spans ±1024."""
    if local:
        weights = timm.models.load_state_dict(str(local))
    else:
        try:
            import torchxrayvision
        except ImportError:
            raise ValueError('it needs the xrv extra: pip install ".[xrv]"') from None
        published = torchxrayvision.models.DenseNet(weights=name.removeprefix(XRV_PREFIX))
        weights = published.state_dict()
    source = local.name if local else name
    backbone = Backbone(source, "densenet121", {"in_chans": 1}, image_size, [0.5], [1 / 2048])
    model = backbone.build()
    model.load_state_dict({k: v for k, v in weights.items() if k.startswith("features.")})
    return backbone, model.state_dict()
