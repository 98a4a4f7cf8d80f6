"""Radiographs prepared for networks, stored by content so that each is decoded once."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from dentflow.files import atomic

SCALING_RULE = (
    "each image is scaled from its own 0.1st to its 99.9th percentile, and resized to a square"
)
_PERCENTILES = (0.1, 99.9)
_PERCENTILE_GRID = 256
_WHITE = np.iinfo(np.uint16).max


def content_key(pixels: np.ndarray) -> str:
    """A name for the picture itself, whatever its file name, format or tags."""
    digest = hashlib.sha256(f"{pixels.shape}{pixels.dtype}".encode())
    digest.update(np.ascontiguousarray(pixels).data)
    return digest.hexdigest()[:32]


def prepare(pixels: np.ndarray, size: int) -> np.ndarray:
    """Apply SCALING_RULE. It makes 8, 12 and 16 bits look alike, and ignores hot pixels."""
    step = max(1, min(pixels.shape) // _PERCENTILE_GRID)
    black, white = np.percentile(pixels[::step, ::step], _PERCENTILES)
    if black == white:
        black, white = float(pixels.min()), float(pixels.max())
    scaled = (pixels.astype(np.float32) - np.float32(black)) / np.float32(white - black)
    image = Image.fromarray(scaled.clip(0, 1, out=scaled))
    resized = np.asarray(image.resize((size, size), Image.Resampling.BILINEAR))
    return np.rint(resized * _WHITE).astype(np.uint16)


@dataclass(frozen=True)
class PixelStore:
    """The prepared images of one cohort at one size."""

    root: Path
    size: int

    def path(self, key: str) -> Path:
        return self.root / str(self.size) / f"{key}.npy"

    def add(self, key: str, pixels: np.ndarray) -> None:
        with atomic(self.path(key)) as temporary:
            np.save(temporary, prepare(pixels, self.size))

    def read(self, keys: Sequence[str]) -> np.ndarray:
        """Images as float32 in 0..1, with shape (images, size, size)."""
        return np.stack([np.load(self.path(key)) for key in keys]).astype(np.float32) / _WHITE
