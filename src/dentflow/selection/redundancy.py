"""The Spearman filter, on a bootstrap that is given as the number of copies of each case."""

import numpy as np

from dentflow.selection.vectors import dot, kernel, standardised


def dense_ranks(features: np.ndarray) -> np.ndarray:
    """Sorting is done once. A bootstrap's ranks then follow from counting."""
    return np.array([np.unique(row, return_inverse=True)[1] for row in features], np.int32)


@kernel
def drop_redundant(
    ranks: np.ndarray, outcome: np.ndarray, copies: np.ndarray, most_correlation: float
) -> np.ndarray:
    """The features that are kept, in order of their correlation with the outcome."""
    cases = np.flatnonzero(copies)
    weights = copies[cases]
    midranks, at_rank = np.empty((len(ranks), len(cases))), np.empty(len(copies))
    for j in range(len(ranks)):
        at_rank[:] = 0
        for i in range(len(cases)):
            at_rank[ranks[j, cases[i]]] += weights[i]
        below = 0.0
        for rank in range(len(at_rank)):
            at_rank[rank], below = below + at_rank[rank] / 2, below + at_rank[rank]
        for i in range(len(cases)):
            midranks[j, i] = at_rank[ranks[j, cases[i]]]

    root = np.sqrt(weights / weights.sum())
    unit = standardised(midranks, weights) * root
    target = standardised(outcome[cases].reshape(1, -1), weights)[0] * root
    # Rounded, so that features that tie in truth go by their order and not by rounding error.
    strength = np.array([np.rint(abs(dot(row, target)) * 1e12) for row in unit])
    # Most pairs are cleared by their first cases, since the rest can add only so much.
    head = len(cases) // 3
    rest = np.array([np.sqrt(dot(row[head:], row[head:])) for row in unit])
    kept, count = np.empty(len(ranks), np.int64), 0
    for j in np.argsort(-strength, kind="mergesort"):
        redundant = dot(unit[j], unit[j]) == 0
        for earlier in range(count - 1, -1, -1):  # a twin has a like strength, so is recent
            if redundant:
                break
            other = kept[earlier]
            at_most = abs(dot(unit[j, :head], unit[other, :head])) + rest[j] * rest[other]
            if at_most > most_correlation - 1e-9:
                redundant = abs(dot(unit[j], unit[other])) > most_correlation
        if not redundant:
            kept[count] = j
            count += 1
    return kept[:count]
