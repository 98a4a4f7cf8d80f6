"""The kernels that count textures. A 2D image is a grid with one slice, and so fewer directions.

Inner loops have unsigned indices and few branches, since texture is what no processor can predict.
Spans are short, so comparisons run over `LANES` voxels at a time, and what overshoots is ignored.
"""

import numpy as np
from numba import njit, uint64

from dentflow.radiomics.levels import LANES
from dentflow.radiomics.region import lowest_bit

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
    """How many runs (direction, length - 1, level) there are, but for those of one voxel."""
    runs = np.zeros((len(offsets), longest, rank.max() + 1), np.uint32)
    marks, matches = _match_buffers(lengths, offsets)
    for span in range(len(starts)):
        # A match that recurs one step further on is not yet the end of its run.
        count = _find_matches(cells, starts[span], lengths[span], offsets, offsets, marks, matches)
        for match in range(count):
            end, direction = matches[match, 0], matches[match, 1]
            offset, level, steps = uint64(offsets[direction]), cells[end], uint64(1)
            while cells[end - (steps + uint64(1)) * offset] == level:
                steps += uint64(1)
            runs[direction, steps, rank[level]] += 1
    return runs[:, :, 1:]


@njit(cache=True, nogil=True)
def count_neighbourhoods(
    cells: Array, starts: Array, lengths: Array, offsets: Array, rank: Array, alpha: int
) -> tuple[Array, Array]:
    """Dependences (level, similar neighbours), and each level's summed distance to its
    neighbours' mean."""
    size, most = rank.max() + 1, 2 * len(offsets)
    dependences = np.zeros((size, most + 1), np.int64)
    distances = np.zeros((size, most + 1), np.int64)  # times the neighbour count, to stay exact
    sums, limit = np.zeros(3 * LANES, np.int32), np.int32(alpha)
    total, present, similar = uint64(0), uint64(LANES), uint64(2 * LANES)  # where each is in `sums`
    for span in range(len(starts)):
        stop = starts[span] + lengths[span]
        for first in range(starts[span], stop, LANES):
            here = uint64(first)
            sums[:] = 0
            for offset in offsets:
                ahead, behind = uint64(first + offset), uint64(first - offset)
                for x in range(uint64(LANES)):
                    centre = np.int32(cells[here + x])
                    a, b = np.int32(cells[ahead + x]), np.int32(cells[behind + x])
                    sums[total + x] += a + b
                    sums[present + x] += np.int32(a > 0) + np.int32(b > 0)
                    sums[similar + x] += _is_near(a, centre, limit) + _is_near(b, centre, limit)
            for x in range(uint64(min(LANES, stop - first))):
                level, count = cells[here + x], sums[present + x]
                dependences[rank[level], uint64(sums[similar + x])] += 1
                distances[rank[level], uint64(count)] += abs(level * count - sums[total + x])
    return dependences[1:], (distances[1:, 1:] / np.arange(1, most + 1)).sum(axis=1)


@njit(cache=True, nogil=True, inline="always")
def _is_near(level: np.int32, centre: np.int32, limit: np.int32) -> np.int32:
    return np.int32((level > 0) & (abs(np.int32(level - centre)) <= limit))


@njit(cache=True, nogil=True)
def find_zones(
    cells: Array, starts: Array, lengths: Array, offsets: Array, sideways: bool
) -> tuple[Array, Array]:
    """The level and size of each connected zone, by joining runs along x.

    `offsets` lead to a voxel's neighbours in earlier rows; `sideways` says if x is a direction.
    """
    capacity, wrap = lengths.sum() + 1, _ring_mask(offsets + lengths.max())
    level, sizes = np.empty(capacity, np.uint16), np.zeros(capacity, np.int32)
    parent, run_at = np.zeros(capacity, np.uint32), np.zeros(wrap + uint64(1), np.uint32)
    marks, matches = _match_buffers(lengths, offsets)
    # A match that recurs one voxel to the left joins the same two runs.
    shifts, run = np.full(len(offsets), -1 if sideways else 0), uint64(0)
    for span in range(len(starts)):
        start, previous = uint64(starts[span]), 0
        for at in range(start, start + uint64(lengths[span])):
            run += uint64((cells[at] != previous) | (not sideways))
            level[run] = previous = cells[at]
            parent[run] = run_at[at & wrap] = run
            sizes[run] += 1
        count = _find_matches(cells, starts[span], lengths[span], offsets, shifts, marks, matches)
        for match in range(count):
            at = matches[match, 0]
            behind = at - uint64(offsets[matches[match, 1]])
            a, b = _root(parent, run_at[at & wrap]), _root(parent, run_at[behind & wrap])
            parent[max(a, b)] = min(a, b)
    # Parents come first, so they already name their root.
    for each in range(uint64(1), run + uint64(1)):
        root = parent[each] = parent[parent[each]]
        size, sizes[each] = sizes[each], 0
        sizes[root] += size
    zones = uint64(0)
    for each in range(uint64(1), run + uint64(1)):
        level[zones], sizes[zones] = level[each], sizes[each]
        zones += uint64(sizes[each] > 0)
    return level[:zones], sizes[:zones]


@njit(cache=True, nogil=True, inline="always")
def _match_buffers(lengths: Array, offsets: Array) -> tuple[Array, Array]:
    return np.empty(LANES, np.uint16), np.empty((lengths.max() * len(offsets), 2), np.uint64)


@njit(cache=True, nogil=True, inline="always")
def _find_matches(
    cells: Array,
    start: int,
    length: int,
    offsets: Array,
    shifts: Array,
    marks: Array,
    matches: Array,
) -> np.uint64:
    """List each (voxel, direction) of a span whose neighbour behind is equal; return their number.

    A match is left out if it recurs, at the same level, its direction's non-zero shift away.
    """
    count, words = uint64(0), marks.view(np.uint64)  # 4 voxels, with a bit for each direction
    for first in range(start, start + length, LANES):
        here = uint64(first)
        marks[:] = 0
        for direction in range(len(offsets)):
            offset, shift, bit = offsets[direction], shifts[direction], np.uint16(1 << direction)
            behind, shifted = uint64(first - offset), uint64(first + shift)
            both = uint64(first + shift - offset)
            for x in range(uint64(LANES)):
                level = cells[here + x]
                recurs = (cells[shifted + x] == level) & (cells[both + x] == level) & (shift != 0)
                marks[x] |= bit * ((cells[behind + x] == level) & ~recurs)
        marks[start + length - first :] = 0
        for word in range(len(words)):
            bits = words[word]
            while bits:
                place = uint64(64 * word) + lowest_bit(bits)
                matches[count, 0], matches[count, 1] = here + (place >> 4), place & 15
                bits, count = bits & (bits - uint64(1)), count + uint64(1)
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
    at = parent[parent[run]]  # most often the root already, so the loop is predictably skipped
    while parent[at] != at:
        parent[at] = parent[parent[at]]
        at = parent[at]
    return at
