"""Every classifier that a study can name. To add one, write its function and list it below.

Libraries are imported on use, since the config and `predict` read this module too.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from dentflow.classifiers.models import Boosted, Forest, Kernel, Linear, Model

Grid = Mapping[str, Sequence[Any]]
Candidates = Iterator[tuple[dict[str, Any], Model]]
_BINS, _BINS_IF_WIDE, _WIDE = 64, 16, 256
_BACKGROUND_CASES = 20


@dataclass(frozen=True)
class Cases:
    features: np.ndarray
    labels: np.ndarray
    weights: np.ndarray


def _points(grid: Grid) -> Iterator[dict[str, Any]]:
    return (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))


def _random_forest(cases: Cases, grid: Grid, seed: int) -> Candidates:
    from dentflow.classifiers.random_forest import grow_forest

    # A smaller forest is the first trees of the largest, and a shallower one is their tops.
    most, deepest = max(grid["trees"]), max(depth or np.inf for depth in grid["depth"])
    grown = list(grow_forest(cases.features, cases.labels, cases.weights, most, deepest, seed))
    for depth in grid["depth"]:
        tops = [tree.top(depth) for tree in grown]
        for trees in grid["trees"]:
            yield {"depth": depth, "trees": trees}, Forest.of(tops[:trees])


def _xgboost(cases: Cases, grid: Grid, seed: int) -> Candidates:
    import xgboost

    # Each node scans every bin of every feature. Among many features, coarse cuts do as well.
    bins = _BINS_IF_WIDE if cases.features.shape[1] > _WIDE else _BINS
    matrix = xgboost.QuantileDMatrix(
        cases.features, cases.labels, weight=cases.weights, max_bin=bins, nthread=1
    )
    classes = int(cases.labels.max()) + 1
    fixed: dict[str, Any] = {"max_bin": bins, "nthread": 1, "seed": seed}
    fixed["objective"] = "binary:logistic"
    if classes > 2:
        fixed |= {"objective": "multi:softprob", "num_class": classes}
    for point in _points({name: values for name, values in grid.items() if name != "trees"}):
        tried = {"max_depth": point["depth"], "learning_rate": point["learning_rate"]}
        tried["min_child_weight"] = point["min_child_weight"]
        booster = xgboost.train(fixed | tried, matrix, max(grid["trees"]))
        for trees in grid["trees"]:
            stored = np.frombuffer(booster[:trees].save_raw("ubj"), np.uint8)
            yield point | {"trees": trees}, Boosted(stored)


def _logistic_regression(cases: Cases, grid: Grid, seed: int) -> Candidates:
    from sklearn.linear_model import LogisticRegression

    for point in _points(grid):
        fitted = LogisticRegression(C=point["C"], max_iter=1000)
        fitted.fit(cases.features, cases.labels, cases.weights)
        weights, bias = fitted.coef_.T, fitted.intercept_
        if len(bias) == 1:
            weights, bias = np.c_[0 * weights, weights], np.r_[0, bias]
        yield point, Linear(weights, bias, cases.features.mean(axis=0))


def _svm(cases: Cases, grid: Grid, seed: int) -> Candidates:
    from sklearn.svm import SVC

    gamma = float(1 / (cases.features.shape[1] * (cases.features.var() or 1)))
    background = np.random.default_rng(seed).permutation(cases.features)[:_BACKGROUND_CASES]
    for point in _points(grid):
        fitted = SVC(C=point["C"], gamma=gamma).fit(cases.features, cases.labels, cases.weights)
        parts = fitted.support_vectors_, fitted.dual_coef_[0], float(fitted.intercept_[0])
        yield point, Kernel(*parts, gamma, background)


@dataclass(frozen=True)
class Learner:
    fit: Callable[[Cases, Grid, int], Candidates]
    grid: Grid
    binary_only: bool = False


LEARNERS = {
    "random_forest": Learner(_random_forest, {"trees": [200, 500], "depth": [10, None]}),
    "xgboost": Learner(
        _xgboost,
        {"learning_rate": [0.05, 0.2], "depth": [3, 6], "min_child_weight": [1, 5], "trees": [100]},
    ),
    "logistic_regression": Learner(_logistic_regression, {"C": [1]}),
    "svm": Learner(_svm, {"C": [1]}, binary_only=True),
}


def fit_candidates(name: str, cases: Cases, grid: Grid, seed: int) -> list[tuple[Any, Model]]:
    """A model for each point of the grid. With no features, each knows only the class shares."""
    if cases.features.shape[1]:
        return list(LEARNERS[name].fit(cases, grid, seed))
    totals = np.bincount(cases.labels, cases.weights)
    prior = Linear(np.zeros((0, len(totals))), np.log(totals / totals.sum()), np.zeros(0))
    return [({}, prior) for _ in _points(grid)]
