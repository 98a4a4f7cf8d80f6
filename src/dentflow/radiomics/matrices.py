"""The kernels that count textures. A 2D image is a grid with one slice, and so fewer directions.

Inner loops have unsigned indices and few branches, since texture is what no processor can predict.
"""

import numpy as np
from numba import njit, uint64

Array = np.ndarray


@njit(cache=True, nogil=True)
def count_pairs(cells: Array, starts: Array, lengths: Array, offsets: Array, rank: Array) -> Array:
    """Co-occurrences (direction, level, level of the next voxel)."""
    size = uint64(rank.max() + 1)
    pairs = np.zeros((len(offsets), size * size), np.uint32)
    rows = np.empty(lengths.max(), np.uint64)
    for span in range(len(starts)):
        start, length = uint64(starts[span]), uint64(lengths[span])
        for x in range(length):
            rows[x] = rank[cells[start + x]] * size
        for direction in range(len(offsets)):
            ahead = start + uint64(offsets[direction])
            for x in range(length):
                pairs[direction, rows[x] + rank[cells[ahead + x]]] += 1
    return pairs.reshape(len(offsets), size, size)[:, 1:, 1:]


@njit(cache=True, nogil=True)
def count_runs(
    cells: Array, starts: Array, lengths: Array, offsets: Array, rank: Array, longest: int
) -> Array:
    """How many runs (direction, length - 2, level) have at least that length, from 2 on.

    Each voxel that matches the one behind it extends that one's run.
    """
    size, wrap = uint64(rank.max() + 1), _ring_mask(offsets)
    so_far = np.zeros((len(offsets), wrap + uint64(1)), np.uint16)
    reached = np.zeros((len(offsets), longest, size), np.uint32)
    matches = np.empty(lengths.max(), np.uint64)
    for span in range(len(starts)):
        for direction in range(len(offsets)):
            offset = uint64(offsets[direction])
            for match in range(_find_matches(cells, starts[span], lengths[span], offset, matches)):
                at = matches[match]
                behind, level = at - offset, cells[at]
                before = uint64(so_far[direction, behind & wrap])
                before *= uint64(cells[behind - offset] == level)
                so_far[direction, at & wrap] = before + uint64(1)
                reached[direction, before, rank[level]] += 1
    return reached[:, :, 1:]


@njit(cache=True, nogil=True)
def count_neighbourhoods(
    cells: Array, starts: Array, lengths: Array, offsets: Array, rank: Array, alpha: int
) -> tuple[Array, Array]:
    """Dependences (level, similar neighbours), and each level's summed distance to its
    neighbours' mean."""
    size, most = rank.max() + 1, 2 * len(offsets)
    dependences = np.zeros((size, most + 1), np.int64)
    distances = np.zeros((size, most + 1), np.int64)  # times the neighbour count, to stay exact
    widest = lengths.max()
    total, present, similar = (
        np.empty(widest, np.int32),
        np.empty(widest, np.int32),
        np.empty(widest, np.int32),
    )
    limit = np.int32(alpha)
    for span in range(len(starts)):
        start, length = starts[span], lengths[span]
        here = cells[start : start + length]
        total[:length], present[:length], similar[:length] = 0, 0, 0
        for offset in offsets:
            ahead = cells[start + offset : start + offset + length]
            behind = cells[start - offset : start - offset + length]
            for x in range(length):
                centre, a, b = np.int32(here[x]), np.int32(ahead[x]), np.int32(behind[x])
                total[x] += a + b
                present[x] += np.int32(a > 0) + np.int32(b > 0)
                similar[x] += np.int32((a > 0) & (abs(np.int32(a - centre)) <= limit))
                similar[x] += np.int32((b > 0) & (abs(np.int32(b - centre)) <= limit))
        for x in range(length):
            row = rank[here[x]]
            dependences[row, uint64(similar[x])] += 1
            distances[row, uint64(present[x])] += abs(np.int64(here[x]) * present[x] - total[x])
    return dependences[1:], (distances[1:, 1:] / np.arange(1, most + 1)).sum(axis=1)


@njit(cache=True, nogil=True)
def find_zones(
    cells: Array, starts: Array, lengths: Array, offsets: Array, sideways: bool
) -> tuple[Array, Array]:
    """The level and size of each connected zone, by joining runs along x.

    `offsets` lead to a voxel's neighbours in earlier rows; `sideways` says if x is a direction.
    """
    capacity, wrap = lengths.sum() + 1, _ring_mask(offsets + lengths.max())
    level, sizes = np.zeros(capacity, np.uint16), np.zeros(capacity, np.int32)
    parent, run_at = np.arange(capacity).astype(np.uint32), np.zeros(wrap + uint64(1), np.uint32)
    matches, run, one = np.empty(lengths.max(), np.uint64), uint64(0), uint64(1)
    for span in range(len(starts)):
        start, previous = uint64(starts[span]), 0
        for at in range(start, start + uint64(lengths[span])):
            run += uint64((cells[at] != previous) | (not sideways))
            level[run] = previous = cells[at]
            run_at[at & wrap] = run
            sizes[run] += 1
        for direction in range(len(offsets)):
            offset, last = uint64(offsets[direction]), (uint64(0), uint64(0))
            for match in range(_find_matches(cells, start, lengths[span], offset, matches)):
                at = matches[match]
                pair = uint64(run_at[at & wrap]), uint64(run_at[(at - offset) & wrap])
                if pair != last:
                    a, b = _root(parent, pair[0]), _root(parent, pair[1])
                    parent[max(a, b)], last = min(a, b), pair
    for centre in range(one, run + one):
        root = parent[centre] = parent[
            parent[centre]
        ]  # parents come first, so they name their root
        size, sizes[centre] = sizes[centre], 0
        sizes[root] += size
    (zones,) = np.nonzero(sizes[: run + one])
    return level[zones], sizes[zones]


@njit(cache=True, nogil=True, inline="always")
def _find_matches(
    cells: Array, start: np.integer, length: int, offset: np.uint64, matches: Array
) -> np.uint64:
    """List a span's voxels that equal the one `offset` behind, and return their number."""
    count = uint64(0)
    for at in range(uint64(start), uint64(start) + uint64(length)):
        matches[count] = at
        count += uint64(cells[at] == cells[at - offset])
    return count


@njit(cache=True, nogil=True, inline="always")
def _ring_mask(offsets: Array) -> np.uint64:
    """Neighbours are at most a slice away, so what is known of them fits into a small ring."""
    ring = 1
    for offset in offsets:
        while ring <= offset:
            ring *= 2
    return uint64(ring - 1)


@njit(cache=True, nogil=True, inline="always")
def _root(parent: Array, run: int) -> np.uint32:
    at = np.uint32(run)
    while parent[at] != at:
        parent[at] = parent[parent[at]]
        at = parent[at]
    return at
