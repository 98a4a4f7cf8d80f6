"""Prepared copies of radiographs, stored by content so that each is decoded once."""

import hashlib
import io
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from dentflow.common.files import atomic
from dentflow.common.paths import THUMBNAIL

SCALING_RULE = (
    "each image is scaled from its own 0.1st to its 99.9th percentile, and resized to a square"
)
_THUMBNAIL_SIDE = 256
_PERCENTILES = (0.1, 99.9)
_PERCENTILE_GRID = 256
_WHITE = np.iinfo(np.uint16).max


def content_key(pixels: np.ndarray) -> str:
    """A name for the picture itself, whatever its file name, format or tags."""
    digest = hashlib.sha256(f"{pixels.shape}{pixels.dtype}".encode())
    digest.update(np.ascontiguousarray(pixels).data)
    return digest.hexdigest()[:32]


def scaled(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    """Resized, and in 0..1. It makes 8, 12 and 16 bits look alike, and ignores hot pixels."""
    step = max(1, min(pixels.shape) // _PERCENTILE_GRID)
    black, white = np.percentile(pixels[::step, ::step], _PERCENTILES)
    if black == white:
        black, white = float(pixels.min()), float(pixels.max())
    shares = (pixels.astype(np.float32) - np.float32(black)) / np.float32(white - black or 1)
    image = Image.fromarray(shares.clip(0, 1, out=shares))
    return np.asarray(image.resize((width, height), Image.Resampling.BILINEAR))


def prepare(pixels: np.ndarray, size: int) -> np.ndarray:
    """Apply SCALING_RULE."""
    return np.rint(scaled(pixels, size, size) * _WHITE).astype(np.uint16)


def network_input(prepared: Sequence[np.ndarray]) -> np.ndarray:
    """Prepared images as float32 in 0..1, with shape (images, size, size)."""
    return np.stack(prepared).astype(np.float32) / _WHITE


def at_size(images: Sequence[np.ndarray]) -> Callable[[int], np.ndarray]:
    """Decoded images, as a store of any size would give them."""
    return lambda size: network_input([prepare(pixels, size) for pixels in images])


def thumbnail(pixels: np.ndarray) -> np.ndarray:
    """Eight bits, in the image's own proportions and of a fixed area."""
    height, width = np.ceil(np.multiply(pixels.shape, _THUMBNAIL_SIDE / pixels.size**0.5))
    step = max(1, int(pixels.size**0.5 / (3 * _THUMBNAIL_SIDE)))
    if step > 1:
        pixels = np.asarray(Image.fromarray(pixels.astype(np.float32)).reduce(step))
    sides = (min(int(side), 8 * _THUMBNAIL_SIDE) for side in (width, height))
    return np.rint(scaled(pixels, *sides) * 255).astype(np.uint8)


@dataclass(frozen=True)
class PixelStore:
    """One cohort's images at one size, as thumbnails, or as they were decoded."""

    root: Path
    size: int | str

    def path(self, key: str) -> Path:
        return self.root / str(self.size) / f"{key}.npy"

    def add(self, key: str, pixels: np.ndarray) -> int:
        """Return the file's checksum. One that is right already is left as it is."""
        if isinstance(self.size, int):
            pixels = prepare(pixels, self.size)
        elif self.size == THUMBNAIL:
            pixels = thumbnail(pixels)
        content = io.BytesIO()
        np.save(content, pixels)
        checksum = zlib.crc32(content.getbuffer())
        if self.checksum(key) != checksum:
            with atomic(self.path(key)) as temporary:
                temporary.write_bytes(content.getbuffer())
        return checksum

    def checksum(self, key: str) -> int | None:
        return zlib.crc32(self.path(key).read_bytes()) if self.path(key).exists() else None

    def load(self, key: str) -> np.ndarray:
        return np.load(self.path(key))

    def read(self, keys: Sequence[str]) -> np.ndarray:
        return network_input([self.load(key) for key in keys])


class HeldPixels:
    """A few decoded images in memory, read like a store."""

    def __init__(self, images: dict[str, np.ndarray], size: int) -> None:
        self.prepared = {key: prepare(pixels, size) for key, pixels in images.items()}

    def read(self, keys: Sequence[str]) -> np.ndarray:
        return network_input([self.prepared[key] for key in keys])
