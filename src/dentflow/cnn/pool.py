"""Images through tapped backbones, to pooled features and to maps of what a score rests on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import torch
from scipy.ndimage import gaussian_filter

from dentflow.cnn.onednn import use_onednn
from dentflow.cnn.pooling import evidence, pooled
from dentflow.cnn.tapped import Tapped
from dentflow.cnn.vectors import FROZEN, LAST_LAYER, NETWORK, REGION, Vectors
from dentflow.images.store import PixelStore

_BLUR = 1.0  # in cells; a single cell's evidence is noisy
IMAGES_PER_PASS = {"cpu": 4, "cuda": 32}
Pixels = Callable[[int], np.ndarray]  # some images in 0..1, at the size that is asked for
Heads = Mapping[str, tuple[np.ndarray, np.ndarray]]  # weights and centre, by their vectors' name


@dataclass(frozen=True)
class Pooler:
    """All of it runs in float32, so that a model scores alike on every machine."""

    backbones: dict[str, list[Tapped]]  # by the name of the vectors that they give

    @classmethod
    def load(
        cls, weights: Mapping[str, Path], layers: Mapping[str, Sequence[str]], device: torch.device
    ) -> Self:
        """The backbone called NETWORK is a fold's own. All others are frozen."""
        backbones: dict[str, list[Tapped]] = {}
        for title, path in weights.items():
            name = NETWORK if title == NETWORK else FROZEN
            backbone = Tapped(path, layers[title], device)
            if device.type == "cpu":
                use_onednn(backbone.model)
            backbones.setdefault(name, []).append(backbone)
        return cls(backbones)

    @torch.no_grad()
    def __call__(
        self,
        samples: Sequence[str],
        images: Pixels,
        regions: Pixels | None = None,
        heads: Heads | None = None,
    ) -> tuple[dict[str, Vectors], np.ndarray]:
        """The vectors and, given `heads`, the sum of their evidence maps."""
        vectors, maps = {}, []
        for name, backbones in self.backbones.items():
            by_backbone = [each(images(each.backbone.image_size)) for each in backbones]
            layers = [layer for its_layers in by_backbone for layer in its_layers]
            vectors[name] = _vectors(samples, [b for layer in layers for b in pooled(layer)])
            if name == FROZEN:
                vectors[LAST_LAYER] = _vectors(samples, [by_backbone[0][-1].mean(dim=(2, 3))])
            if heads:
                head = (torch.tensor(part).to(layers[0]) for part in heads[name])
                maps.append(evidence(layers, *head).cpu().numpy())
        if regions:
            frozen = Pooler({REGION: self.backbones[FROZEN]})
            vectors |= frozen(samples, regions)[0]
        return vectors, np.sum(maps, axis=0)


def stored(folder: Path, keys: Sequence[str]) -> Pixels:
    return lambda size: PixelStore(folder, size).read(keys)


def heat_maps(support: np.ndarray) -> np.ndarray:
    """In 0..1: where the image speaks for each output."""
    support = gaussian_filter(support, _BLUR, axes=(2, 3))
    return support.clip(0) / support.max(axis=(2, 3), keepdims=True).clip(1e-12)


def _vectors(samples: Sequence[str], blocks: list[torch.Tensor]) -> Vectors:
    values = torch.cat(blocks, dim=1).cpu().numpy()
    return Vectors(list(samples), values, [block.shape[1] for block in blocks])
