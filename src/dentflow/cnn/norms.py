"""Folding frozen BatchNorms into the convolutions before them, which saves a pass over each map."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from timm.layers import BatchNormAct2d, Conv2dSame
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

_CONVOLUTIONS, _NORMS = (nn.Conv2d, Conv2dSame), (nn.BatchNorm2d, BatchNormAct2d)


@contextmanager
def watched_pairs(model: nn.Module) -> Iterator[list[tuple[Any, Any]]]:
    """Yield a list that a forward pass fills with each norm and the convolution that feeds it."""
    pairs: list[tuple[Any, Any]] = []
    last: list[Any] = [None, None]

    def note(module: nn.Module, inputs: tuple[torch.Tensor, ...], output: torch.Tensor) -> None:
        if type(module) in _NORMS and inputs[0] is last[1]:
            pairs.append((last[0], module))
        last[:] = (module, output) if type(module) in _CONVOLUTIONS else (None, None)

    watched = [module for module in model.modules() if type(module) in _CONVOLUTIONS + _NORMS]
    hooks = [module.register_forward_hook(note) for module in watched]
    yield pairs
    for hook in hooks:
        hook.remove()


def folded(pairs: list[tuple[Any, Any]]) -> dict[int, nn.Module]:
    """What replaces each module, by its id. It is wrong where a convolution feeds more than its
    norm, so the caller checks the result."""
    replaced: dict[int, nn.Module] = {}
    for convolution, norm in pairs:
        replaced[id(convolution)] = fuse_conv_bn_eval(convolution, norm)
        replaced[id(norm)] = getattr(norm, "act", nn.Identity())
    return replaced
