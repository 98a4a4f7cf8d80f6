"""Exact TreeSHAP values of a forest, for many cases at once.

A leaf is a product with a factor for each feature on its path: the share of cover if the feature is
absent, and else whether the case follows its splits. As an integral, a node's cost grows with the
depth. In the `shap` package it grows with the square of it, and a forest's trees are deep.
"""

from collections.abc import Sequence

import numpy as np
from numba import njit

from dentflow.classifiers.quadrature import shapley_points

Array = np.ndarray
_CASES_PER_PASS = 32


def tree_shap(tree: Sequence[Array], values: Array, cases: Array) -> Array:
    """One tree's values (features, cases). Parents come before their children in its arrays."""
    left, right, feature, threshold, cover = tree
    parent, earlier, share, most_features = _ancestry(left, right, feature, cover)
    points, weights = shapley_points(most_features)
    nodes = left, right, feature, threshold, values, parent, earlier, share
    columns = np.ascontiguousarray(cases.T)
    shap_values = np.zeros(columns.shape)
    for start in range(0, len(cases), _CASES_PER_PASS):
        some = slice(start, start + _CASES_PER_PASS)
        shap_values[:, some] = _integrate(*nodes, columns[:, some].copy(), points, weights)
    return shap_values


@njit(cache=True, nogil=True)
def _ancestry(
    left: Array, right: Array, feature: Array, cover: Array
) -> tuple[Array, Array, Array, int]:
    """For each node: its parent; the nearest node above that was reached by a split on the same
    feature, or the root; and the share of cover that those splits let through."""
    parent, earlier = np.zeros(len(left), np.int64), np.zeros(len(left), np.int64)
    share, distinct = np.ones(len(left)), np.zeros(len(left), np.int64)
    for node in range(len(left)):
        if left[node] >= 0:
            same = node
            while same and feature[parent[same]] != feature[node]:
                same = parent[same]
            for child in (left[node], right[node]):
                parent[child], earlier[child] = node, same
                share[child] = share[same] * cover[child] / cover[node]
                distinct[child] = distinct[node] + (same == 0)
    return parent, earlier, share, distinct.max()


@njit(cache=True, nogil=True, error_model="numpy")
def _integrate(
    left: Array,
    right: Array,
    feature: Array,
    threshold: Array,
    values: Array,
    parent: Array,
    earlier: Array,
    share: Array,
    columns: Array,
    points: Array,
    weights: Array,
) -> Array:
    nodes, count = len(left), columns.shape[1]
    follows, product = np.empty((nodes, count)), np.empty((nodes, len(points), count))
    follows[0], product[0] = 1, 1
    for node in range(1, nodes):
        above, before = parent[node], earlier[node]
        column, cut, is_left = feature[above], threshold[above], left[above] == node
        for case in range(count):
            follows[node, case] = follows[before, case] * (
                (columns[column, case] <= cut) == is_left
            )
        for at, t in enumerate(points):
            new, old = share[node] * (1 - t), share[before] * (1 - t)
            on, off = 1 / (old + t), 1 / old
            for case in range(count):
                undo = on if follows[before, case] else off
                product[node, at, case] = (
                    product[above, at, case] * (new + follows[node, case] * t) * undo
                )

    # On the way up, `product` becomes the sum over the leaves below. A split takes over its
    # feature's term from the earlier one, so each leaf is left with that of its last.
    shap_values = np.zeros(columns.shape)
    for node in range(nodes - 1, 0, -1):
        before, column, low, high = earlier[node], feature[parent[node]], left[node], right[node]
        for at, t in enumerate(points):
            if low < 0:
                for case in range(count):
                    product[node, at, case] *= values[node]
            else:
                for case in range(count):
                    product[node, at, case] = product[low, at, case] + product[high, at, case]
            # A term is (follows - share) / factor. Where the case does not follow, that is
            # -1 / (1 - t) for any share, so only the difference from it counts.
            new = weights[at] / (1 - t) / (share[node] * (1 - t) + t)
            old = weights[at] / (1 - t) / (share[before] * (1 - t) + t)
            for case in range(count):
                term = follows[node, case] * new - follows[before, case] * old
                shap_values[column, case] += term * product[node, at, case]
    return shap_values
