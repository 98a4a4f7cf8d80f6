"""Discretising a region into the padded grid of grey levels that all texture kernels walk."""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from numba import njit

from dentflow.common.errors import InputError
from dentflow.radiomics.region import Region

MAX_LEVEL = 65_000
MAX_DISTINCT_LEVELS = 4096
LANES = 32  # voxels that the kernels compare at once; with fewer, the loops do not vectorise


def bin_edges(
    lowest: np.floating, highest: np.floating, width: float, count: int | None
) -> np.ndarray:
    """PyRadiomics' edges: `count` equal bins over the range, or bins aligned to zero."""
    if count is not None:
        edges = np.histogram_bin_edges(np.array([lowest, highest]), count).astype(float)
        edges[-1] = np.inf
        return edges
    if (highest - lowest) / width > MAX_LEVEL:
        raise InputError(
            f"a bin width of {width:g} gives over {MAX_LEVEL:,} grey levels for values from "
            f"{lowest:g} to {highest:g}; set a wider bin or a bin count"
        )
    return np.arange(lowest - lowest % width, highest + 2 * width, width).astype(float)


@cache
def directions(moving: tuple[bool, ...], distances: tuple[int, ...]) -> np.ndarray:
    """Steps (z, y, x) to half of a voxel's neighbours; the other half are their opposites."""
    reach = max(distances)
    steps = product(*(range(-reach, reach + 1) if free else (0,) for free in moving))
    chosen = [step for step in steps if step > (0, 0, 0) and max(map(abs, step)) in distances]
    return np.array(chosen, np.int64).reshape(-1, 3)


@dataclass(frozen=True)
class LevelGrid:
    """Levels count from 1. Zero marks the outside, so kernels need no bounds checks."""

    region: Region
    moving: tuple[bool, ...]  # the axes along which voxels are neighbours
    cells: np.ndarray  # the flattened grid, and `LANES` more
    strides: np.ndarray
    starts: np.ndarray  # of the spans, in `cells`
    lengths: np.ndarray
    levels: np.ndarray  # those that occur
    counts: np.ndarray
    rank: np.ndarray  # a level's place in `levels`, from 1; 0 for the outside

    @classmethod
    def of(
        cls,
        region: Region,
        values: np.ndarray,
        edges: np.ndarray,
        flat_axis: int | None,
        reach: int,
    ) -> "LevelGrid":
        shape = region.mask.shape
        moving = tuple(side > 1 and axis != flat_axis for axis, side in enumerate(shape))
        margin = reach * np.array(moving)
        padded = shape + 2 * margin
        strides = np.array([padded[1] * padded[2], padded[2], 1])
        starts, lengths = (region.spans[:, :3] + margin) @ strides, region.spans[:, 3].copy()
        cells = np.zeros(padded.prod() + LANES, np.uint16)
        counts = _discretise(values, edges, starts, lengths, cells)
        (levels,) = np.nonzero(counts)
        if len(levels) > MAX_DISTINCT_LEVELS:
            raise InputError(
                f"the region has {len(levels):,} grey levels, over the limit of "
                f"{MAX_DISTINCT_LEVELS:,}; set a wider bin or a bin count"
            )
        rank = np.zeros(len(counts), np.uint32)
        rank[levels] = np.arange(1, len(levels) + 1)
        return cls(region, moving, cells, strides, starts, lengths, levels, counts[levels], rank)

    def steps(self, distances: tuple[int, ...] = (1,)) -> np.ndarray:
        return directions(self.moving, distances)


@njit(cache=True, nogil=True)
def _discretise(
    values: np.ndarray,
    edges: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    cells: np.ndarray,
) -> np.ndarray:
    last = len(edges) - 1
    counts = np.zeros(last + 1, np.int64)
    per_unit = 1 / (edges[1] - edges[0])
    at = 0
    for span in range(len(starts)):
        row = cells[starts[span] : starts[span] + lengths[span]]
        for x in range(len(row)):
            value = float(values[at + x])
            level = max(1, min(int((value - edges[0]) * per_unit) + 1, last))
            # Division can be a level off at an edge; the edges themselves decide.
            while level < last and value >= edges[level]:
                level += 1
            while level > 1 and value < edges[level - 1]:
                level -= 1
            row[x] = level
            counts[level] += 1
        at += len(row)
    return counts
