"""The kernels that count textures. A 2D image is a grid with one slice, and so fewer directions.

Inner loops run over slices with unsigned indices and few branches, which lets them vectorise.
"""

import numpy as np
from numba import njit, uint64

Array = np.ndarray


@njit(cache=True, nogil=True)
def count_pairs(cells: Array, starts: Array, lengths: Array, offsets: Array, rank: Array) -> Array:
    """Co-occurrences (direction, level, level of the next voxel)."""
    size = uint64(rank.max() + 1)
    pairs = np.zeros((len(offsets), size * size), np.uint32)
    for span in range(len(starts)):
        start, length = starts[span], lengths[span]
        here = cells[start : start + length]
        for direction in range(len(offsets)):
            there = cells[start + offsets[direction] : start + offsets[direction] + length]
            table = pairs[direction]
            for x in range(length):
                table[rank[here[x]] * size + rank[there[x]]] += 1
    return pairs.reshape(len(offsets), size, size)[:, 1:, 1:]


@njit(cache=True, nogil=True)
def count_runs(
    cells: Array, starts: Array, lengths: Array, offsets: Array, rank: Array, longest: int
) -> Array:
    """How many runs (direction, length - 1, level) have at least that length.

    Each voxel extends the run of the voxel behind it. Those are at most a slice away, so their
    run lengths live in a small ring.
    """
    size = uint64(rank.max() + 1)
    ring = 1
    while ring <= offsets.max():
        ring *= 2
    wrap = uint64(ring - 1)
    so_far = np.zeros((len(offsets), ring), np.uint16)
    reached = np.zeros((len(offsets), longest * size), np.uint32)
    for span in range(len(starts)):
        start, length = starts[span], lengths[span]
        here = cells[start : start + length]
        for direction in range(len(offsets)):
            behind = start - offsets[direction]
            there, runs, table = (
                cells[behind : behind + length],
                so_far[direction],
                reached[direction],
            )
            for x in range(length):
                before = uint64(runs[uint64(behind + x) & wrap]) * uint64(here[x] == there[x])
                runs[uint64(start + x) & wrap] = before + uint64(1)
                table[before * size + rank[here[x]]] += 1
    return reached.reshape(len(offsets), longest, size)[:, :, 1:]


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
                own, a, b = np.int32(here[x]), np.int32(ahead[x]), np.int32(behind[x])
                total[x] += a + b
                present[x] += np.int32(a > 0) + np.int32(b > 0)
                similar[x] += np.int32((a > 0) & (abs(np.int32(a - own)) <= limit))
                similar[x] += np.int32((b > 0) & (abs(np.int32(b - own)) <= limit))
        for x in range(length):
            row = rank[here[x]]
            dependences[row, uint64(similar[x])] += 1
            distances[row, uint64(present[x])] += abs(np.int64(here[x]) * present[x] - total[x])
    return dependences[1:], (distances[1:, 1:] / np.arange(1, most + 1)).sum(axis=1)


@njit(cache=True, nogil=True)
def find_zones(
    cells: Array, starts: Array, lengths: Array, offsets: Array, sideways: int
) -> tuple[Array, Array]:
    """The level and size of each connected zone, by joining runs along x.

    `offsets` lead to the earlier rows that touch a row; `sideways` is 0 if x is no direction.
    """
    capacity = lengths.sum()
    first, level = np.empty(capacity + 1, np.uint32), np.empty(capacity, np.uint16)
    end = np.empty(capacity + 1, np.uint32)
    count = 0
    for span in range(len(starts)):
        start = starts[span]
        here = cells[start : start + lengths[span]]
        opened, previous = count, 0
        for x in range(len(here)):
            first[uint64(count)], level[uint64(count)] = start + x, here[x]
            count += (here[x] != previous) | (sideways == 0)
            previous = here[x]
        end[opened : count - 1] = first[opened + 1 : count]
        end[count - 1] = start + len(here)

    parent = np.arange(count).astype(np.uint32)
    for offset in offsets:
        other = 0
        for run in range(count):
            low, high = first[run] - offset - sideways, end[run] - offset + sideways
            while end[other] <= low:
                other += 1
            touching = other
            while touching < run and first[touching] < high:
                if level[touching] == level[run]:
                    a, b = _root(parent, touching), _root(parent, run)
                    parent[max(a, b)] = min(a, b)
                touching += 1
    sizes = np.zeros(count, np.int32)
    for run in range(count):
        parent[run] = parent[parent[run]]  # parents come first, so they already name their root
        sizes[parent[run]] += end[run] - first[run]
    return level[:count][sizes > 0], sizes[sizes > 0]


@njit(cache=True, nogil=True, inline="always")
def _root(parent: Array, run: int) -> np.int64:
    at = np.uint32(run)
    while parent[at] != at:
        parent[at] = parent[parent[at]]
        at = parent[at]
    return np.int64(at)
