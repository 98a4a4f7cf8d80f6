"""A region of interest, held as spans along x so that work grows with it and not with its box."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit, uint64
from numba.cpython.unsafe.numbers import trailing_zeros

from dentflow.common.errors import InputError

Box = tuple[slice, ...]
lowest_bit: Any = trailing_zeros  # the place of a word's lowest 1, in a kernel


class UnusableMask(InputError):
    """A mask that has no meaningful features. `outcome` names the reason in result tables."""

    def __init__(self, outcome: str, message: str) -> None:
        super().__init__(message)
        self.outcome = outcome


def bounding_box(mask: np.ndarray) -> Box:
    """The box of a 3D array's non-zero values, found without a copy of the array."""
    slices: Any = mask.any(axis=(1, 2))
    if not slices.any():
        raise UnusableMask("empty", "the mask is empty")
    depth = _extent(slices)
    shadow: Any = mask[depth].any(axis=0)
    return depth, _extent(shadow.any(axis=1)), _extent(shadow.any(axis=0))


def _extent(occupied: np.ndarray) -> slice:
    (places,) = np.nonzero(occupied)
    return slice(int(places[0]), int(places[-1]) + 1)


@dataclass(frozen=True)
class Region:
    box: Box  # where it lies in the image
    padded: np.ndarray  # boolean: the box, and one voxel all round it
    spans: np.ndarray  # rows of (z, y, first x, length) in the box
    voxels: int

    @classmethod
    def of(cls, mask: np.ndarray, corner: tuple[int, ...] = (0, 0, 0)) -> "Region":
        """From a boolean 3D array, whose first voxel is at `corner` in the image."""
        inner = bounding_box(mask)
        padded = np.zeros(np.add(mask[inner].shape, 2), bool)
        padded[1:-1, 1:-1, 1:-1] = mask[inner]
        spans = _find_spans(padded)
        box = tuple(slice(s.start + at, s.stop + at) for s, at in zip(inner, corner, strict=True))
        return cls(box, padded, spans, int(spans[:, 3].sum()))

    @property
    def mask(self) -> np.ndarray:
        return self.padded[1:-1, 1:-1, 1:-1]

    @property
    def corner(self) -> tuple[int, ...]:
        return tuple(side.start for side in self.box)

    def values(self, image: np.ndarray) -> np.ndarray:
        """The image's values in the region, in the order of the spans."""
        return _gather(image[self.box], self.spans, self.voxels)

    def check(self, least_dimensions: int, more_voxels_than: int | None) -> None:
        dimensions = sum(side > 1 for side in self.mask.shape)
        if dimensions == 0:
            raise UnusableMask("one_voxel", "the mask holds a single voxel")
        if dimensions < least_dimensions:
            message = f"the mask is {dimensions}D; minimumROIDimensions is {least_dimensions}"
            raise UnusableMask("too_thin", message)
        if more_voxels_than is not None and self.voxels <= more_voxels_than:
            message = f"the mask holds {self.voxels} voxels; minimumROISize is {more_voxels_than}"
            raise UnusableMask("too_small", message)


def _find_spans(padded: np.ndarray) -> np.ndarray:
    flat = padded.ravel()
    words = flat[: len(flat) // 8 * 8].view(np.uint64)  # only padding is left over
    starts, stops = _changes(words).reshape(-1, 2).T
    z, y, x = np.unravel_index(starts, padded.shape)
    return np.column_stack([z - 1, y - 1, x - 1, stops - starts])


@njit(cache=True, nogil=True)
def _changes(words: np.ndarray) -> np.ndarray:
    """Where a voxel differs from the one before. A word holds 8, so empty space goes by quickly."""
    places, previous = [], uint64(0)
    for at, word in enumerate(words):
        changes, previous = word ^ (word << uint64(8) | previous >> uint64(56)), word
        while changes:
            places.append(8 * at + np.int64(lowest_bit(changes)) // 8)
            changes &= changes - uint64(1)
    return np.array(places)


@njit(cache=True, nogil=True)
def _gather(image: np.ndarray, spans: np.ndarray, voxels: int) -> np.ndarray:
    values, at = np.empty(voxels, image.dtype), 0
    for span in range(len(spans)):
        z, y, first, length = spans[span]
        for x in range(length):
            values[at + x] = image[z, y, first + x]
        at += length
    return values
