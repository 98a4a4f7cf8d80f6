"""Cutting any timm model into a frozen trunk and a tail that learns."""

import copy
from itertools import chain
from typing import Any

import torch
from torch import nn

from dentflow.cnn.norms import folded, watched_pairs
from dentflow.common.errors import InputError


def cut_model(model: Any, unfreeze: str, example: torch.Tensor) -> tuple[nn.Module, nn.Module]:
    """Return (trunk, tail), which compose to the model's features. The tail shares its weights."""
    if unfreeze == "all":
        return nn.Identity(), _Features(model)
    first = last_block(model) if unfreeze == "last_block" else unfreeze
    if first not in dict(model.named_modules()):
        raise InputError(
            f"unfreeze: {unfreeze!r} is not `last_block`, `all` or a module of this model, "
            f"such as {last_block(model)!r}"
        )
    called: list[nn.Module] = []
    hooks = [
        model.get_submodule(name).register_forward_pre_hook(lambda module, _: called.append(module))
        for name in names_from(model, first)
    ]
    with torch.no_grad(), watched_pairs(model) as pairs:
        expected = model.forward_features(example)
    for hook in hooks:
        hook.remove()

    shared: dict[int, Any] = {id(t): t for t in chain(model.parameters(), model.buffers())}
    skipped = {id(module): nn.Identity() for module in called}
    tail = nn.Sequential(*called)
    learning = set(tail.modules())
    frozen = [pair for pair in pairs if learning.isdisjoint(pair)]
    for replaced in (folded(frozen), {}) if called else ():
        trunk = _Features(copy.deepcopy(model, shared | replaced | skipped))
        if _composes(trunk, tail, example, expected):
            return trunk, tail
    raise InputError(f"this model cannot be cut at {first!r}; set `unfreeze: all` for it")


class _Features(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return self.model.forward_features(images)


def last_block(model: Any) -> str:
    """timm's last feature stage or, if that is only a norm, the layers just before it."""
    if not getattr(model, "feature_info", None):
        raise InputError("timm lists no stages for this model; set `unfreeze: all` for it")
    parent, dot, last = model.feature_info[-1]["module"].rpartition(".")
    siblings = dict(model.get_submodule(parent).named_children())
    names = list(siblings)
    for name in reversed(names[: names.index(last) + 1]):
        if any(parameter.ndim > 1 for parameter in siblings[name].parameters()):
            return parent + dot + name
    return parent


def names_from(model: nn.Module, first: str) -> list[str]:
    """The named module, and those after it at each level above."""
    names, path = [first], first
    while path:
        path, dot, child = path.rpartition(".")
        siblings = list(dict(model.get_submodule(path).named_children()))
        names += [path + dot + name for name in siblings[siblings.index(child) + 1 :]]
    return names


@torch.no_grad()
def _composes(
    trunk: nn.Module, tail: nn.Module, example: torch.Tensor, expected: torch.Tensor
) -> bool:
    try:
        return bool((tail(trunk(example)) - expected).norm() <= 1e-4 * expected.norm())
    except torch.OutOfMemoryError:
        raise
    except (RuntimeError, TypeError):
        return False
