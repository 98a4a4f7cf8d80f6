"""The trees of Breiman's random forest: each takes the best Gini split among a few random features.

scikit-learn sorts a feature anew at each node, which is most of its time. Here it is sorted once,
and a node reads its cases in order from a bit set of their ranks.
"""

from collections.abc import Iterator

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

from dentflow.classifiers.models import Tree

Array = np.ndarray
_WORD = 64


def grow_forest(
    features: Array, labels: Array, weights: Array, count: int, deepest: float, seed: int
) -> Iterator[Tree]:
    """Each tree has its own bootstrap, which draws the cases in proportion to their weights."""
    grower = TreeGrower(features, labels, int(features.shape[1] ** 0.5), deepest)
    shares = weights / weights.sum()
    for number in range(count):
        random = np.random.default_rng([seed, number])
        yield grower.grow(random.multinomial(len(labels), shares), random)


class TreeGrower:
    def __init__(self, features: Array, labels: Array, tried: int, deepest: float = np.inf) -> None:
        columns = np.ascontiguousarray(features.T, np.float32)
        self.sorted_values = np.sort(columns, axis=1).astype(float)
        # Reading these from memory is most of the work, so they are kept small.
        self.ranks = np.empty(columns.shape, np.uint16 if len(labels) <= 2**16 else np.uint32)
        np.put_along_axis(self.ranks, columns.argsort(axis=1), np.arange(len(labels)), axis=1)
        self.labels, self.tried, self.deepest = labels.astype(np.uint32), tried, float(deepest)

    def grow(self, copies: Array, random: np.random.Generator) -> Tree:
        """Until each leaf is at the deepest level, or has one class or no feature that varies."""
        left, feature, threshold, counts, depth = _grow(
            self.sorted_values,
            self.ranks,
            self.labels,
            copies.astype(float),
            self.tried,
            self.deepest,
            random,
        )
        right, cover = np.where(left < 0, -1, left + 1), counts.sum(axis=1)
        return Tree(left, right, feature, threshold, counts / cover[:, None], cover, depth)


@njit(cache=True, nogil=True)
def _grow(
    sorted_values: Array,
    ranks: Array,
    labels: Array,
    copies: Array,
    tried: int,
    deepest: float,
    random: np.random.Generator,
) -> tuple[Array, Array, Array, Array, Array]:
    """Nodes come level by level. Each owns a span of `cases`, which its split divides."""
    cases, features = np.flatnonzero(copies).astype(np.uint32), np.arange(len(ranks))
    most = 2 * len(cases)
    left, feature = np.full(most, -1), np.full(most, -1)
    starts, ends, depth = np.full(most, 0), np.full(most, len(cases)), np.full(most, 0)
    threshold, counts = np.zeros(most), np.zeros((most, labels.max() + 1))
    bits, case_at = np.zeros(len(labels) // _WORD + 1, np.uint64), np.zeros(len(labels), np.uint32)
    below, node, nodes = np.zeros(counts.shape[1]), -1, 1
    while (node := node + 1) < nodes:
        members = cases[starts[node] : ends[node]]
        for case in members:
            counts[node, labels[case]] += copies[case]
        if depth[node] >= deepest or counts[node].max() == counts[node].sum():
            continue
        best = 0.0
        for drawn in range(len(features)):
            if drawn >= tried and best > 0:  # until then, every feature was constant here
                break
            other = drawn + int(random.random() * (len(features) - drawn))
            features[drawn], features[other] = features[other], features[drawn]
            column = features[drawn]
            _mark(members, ranks[column], bits, case_at)
            purity, cut = _best_cut(
                bits, case_at, sorted_values[column], labels, copies, counts[node], below, best
            )
            if purity > best:
                best, feature[node], threshold[node] = purity, column, cut
        if best == 0:
            continue
        low, column = 0, feature[node]
        for at, case in enumerate(members):
            if sorted_values[column, ranks[column, case]] <= threshold[node]:
                members[at], members[low] = members[low], case
                low += 1
        left[node], starts[nodes], ends[nodes + 1] = nodes, starts[node], ends[node]
        ends[nodes] = starts[nodes + 1] = starts[node] + low
        depth[nodes] = depth[nodes + 1] = depth[node] + 1
        nodes += 2
    return left[:nodes], feature[:nodes], threshold[:nodes], counts[:nodes], depth[:nodes]


@njit(cache=True, nogil=True, inline="always")
def _mark(members: Array, ranks: Array, bits: Array, case_at: Array) -> None:
    for case in members:
        rank = ranks[case]
        bits[rank // _WORD] |= np.uint64(1) << np.uint64(rank % _WORD)
        case_at[rank] = case


@njit(cache=True, nogil=True, inline="always")
def _best_cut(
    bits: Array,
    case_at: Array,
    values: Array,
    labels: Array,
    copies: Array,
    counts: Array,
    below: Array,
    best: float,
) -> tuple[float, float]:
    """The purest cut of the marked cases, if it beats the `best` so far. It clears the marks.

    Purity is each side's squared class counts over its size: the more, the less Gini impurity.
    """
    low_size = high_size = low_squares = high_squares = cut = 0.0
    for label, count in enumerate(counts):
        below[label], high_size, high_squares = 0, high_size + count, high_squares + count**2
    previous = np.uint64(0)
    for word in range(len(bits)):
        marks, bits[word] = bits[word], 0
        while marks:
            rank = np.uint64(word * _WORD) + trailing_zeros(marks)  # type: ignore[call-arg]
            marks &= marks - np.uint64(1)
            scaled = low_squares * high_size + high_squares * low_size
            if scaled > best * low_size * high_size and values[rank] > values[previous]:
                best = scaled / (low_size * high_size)
                cut = values[previous] / 2 + values[rank] / 2
            previous, label, moved = rank, labels[case_at[rank]], copies[case_at[rank]]
            low_squares += moved * (2 * below[label] + moved)
            high_squares -= moved * (2 * (counts[label] - below[label]) - moved)
            below[label] += moved
            low_size, high_size = low_size + moved, high_size - moved
    return best, cut
