"""A region of interest, held as spans along x so that work grows with it and not with its box."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit

from dentflow.common.errors import InputError

Box = tuple[slice, ...]


class UnusableMask(InputError):
    """A mask that has no meaningful features. `outcome` names the reason in result tables."""

    def __init__(self, outcome: str, message: str) -> None:
        super().__init__(message)
        self.outcome = outcome


def bounding_box(mask: np.ndarray) -> Box:
    """The box of a 3D array's non-zero values, found without a copy of the array."""
    rows: Any = mask.any(axis=2)
    if not rows.any():
        raise UnusableMask("empty", "the mask is empty")
    depth, height = _extent(rows.any(axis=1)), _extent(rows.any(axis=0))
    return depth, height, _extent(np.asarray(mask[depth, height].any(axis=(0, 1))))


def _extent(occupied: np.ndarray) -> slice:
    (places,) = np.nonzero(occupied)
    return slice(int(places[0]), int(places[-1]) + 1)


@dataclass(frozen=True)
class Region:
    box: Box  # where it lies in the image
    mask: np.ndarray  # boolean, cut to the box
    spans: np.ndarray  # rows of (z, y, first x, length) in the box
    voxels: int

    @classmethod
    def of(cls, mask: np.ndarray, corner: tuple[int, ...] = (0, 0, 0)) -> "Region":
        """From a boolean 3D array, whose first voxel is at `corner` in the image."""
        inner = bounding_box(mask)
        cut = np.require(mask[inner], requirements=["C", "W"])
        spans = _find_spans(cut.view(np.uint8))
        box = tuple(slice(s.start + at, s.stop + at) for s, at in zip(inner, corner, strict=True))
        return cls(box, cut, spans, int(spans[:, 3].sum()))

    @property
    def corner(self) -> tuple[int, ...]:
        return tuple(side.start for side in self.box)

    def values(self, image: np.ndarray) -> np.ndarray:
        """The image's values in the region, in the order of the spans."""
        return image[self.box][self.mask]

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


@njit(cache=True, nogil=True)
def _find_spans(mask: np.ndarray) -> np.ndarray:
    depth, height, width = mask.shape
    starts = np.zeros((depth, height), np.int64)
    for z in range(depth):
        for y in range(height):
            row = mask[z, y]
            count = np.int32(row[0])
            for x in range(width - 1):
                count += np.int32(row[x + 1] > row[x])
            starts[z, y] = count
    spans = np.empty((starts.sum(), 4), np.int64)
    at = 0
    for z in range(depth):
        for y in range(height):
            row, x = mask[z, y], 0
            for _ in range(starts[z, y]):
                while not row[x]:
                    x += 1
                first = x
                while x < width and row[x]:
                    x += 1
                spans[at] = (z, y, first, x - first)
                at += 1
    return spans
