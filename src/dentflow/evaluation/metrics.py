"""Every metric. To add one, list it below: it then has intervals, and a column in the report.

Each is computed for many weightings of the samples at once. A bootstrap replicate is a weighting,
so one pass gives the estimate and its whole interval.
"""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any, Self

import numpy as np

from dentflow.evaluation.areas import areas, overall_auc
from dentflow.evaluation.confusion import (
    confusion,
    defined_mean,
    f1_per_class,
    hits,
    macro_f1,
    ratio,
)
from dentflow.evaluation.intervals import UNBOUNDED, Bounds
from dentflow.evaluation.patients import PatientCounts, harmonic_mean
from dentflow.evaluation.recalibration import calibration_intercept, calibration_slope
from dentflow.targets.calibration import CALIBRATION_METRICS, POSITIVE
from dentflow.targets.target import Target

OVERALL = ""  # the class of a metric that covers all classes
MetricValues = dict[tuple[str, str], np.ndarray]
_SMALLEST_PROBABILITY = np.finfo(float).eps


class Tally:
    """What metrics are made of. `weights` has a column for each weighting; results have a row."""

    def __init__(
        self,
        labels: np.ndarray,
        predicted: np.ndarray,
        probabilities: np.ndarray,
        weights: np.ndarray,
    ) -> None:
        count = probabilities.shape[1]
        self.probabilities, self.weights = probabilities, weights
        self.truth = np.eye(count)[labels]
        self.matrix = confusion(labels, predicted, count, weights.T)
        self.hits = hits(self.matrix)
        self.support, self.called = self.matrix.sum(axis=2), self.matrix.sum(axis=1)
        self.total = self.support.sum(axis=1)
        by_class = [
            areas(probabilities[:, index], labels == index, weights) for index in range(count)
        ]
        self.auc, self.pr_auc = np.stack(by_class, axis=-1)
        self._computed: dict[Callable, np.ndarray] = {}

    def mean(self, per_sample: np.ndarray) -> np.ndarray:
        return per_sample @ self.weights / self.total

    def once(self, compute: Callable[["Tally"], np.ndarray]) -> np.ndarray:
        if compute not in self._computed:
            self._computed[compute] = compute(self)
        return self._computed[compute]

    def shuffled(self) -> Self:
        """The counts and areas to expect if the same predictions went to the cases at random."""
        expected = copy(self)
        shares = self.support / self.total[:, None]
        expected.matrix = shares[:, :, None] * self.called[:, None, :]
        expected.hits = hits(expected.matrix)
        expected.auc = np.where(np.isnan(self.auc), np.nan, 0.5)
        expected.pr_auc = np.where(np.isnan(self.pr_auc), np.nan, shares)
        expected._computed = {}
        return expected


@dataclass(frozen=True)
class Metric:
    title: str
    compute: Callable[[Tally], np.ndarray]
    patients: Callable[[PatientCounts], Any] = attrgetter("total")  # whom it rests on
    bounds: Callable[[int], Bounds] = lambda classes: (0, 1)
    has_chance: bool = True  # `Tally.shuffled` holds all that it is made of


def _precision(tally: Tally) -> np.ndarray:
    return ratio(tally.hits, tally.called)


def _recall(tally: Tally) -> np.ndarray:
    return ratio(tally.hits, tally.support)


def _specificity(tally: Tally) -> np.ndarray:
    others = tally.total[:, None] - tally.support
    return ratio(others - tally.called + tally.hits, others)


def _f1(tally: Tally) -> np.ndarray:
    return f1_per_class(tally.matrix)


def _matthews(tally: Tally) -> np.ndarray:
    support, called, total = tally.support, tally.called, tally.total
    covariance = tally.hits.sum(axis=1) * total - (support * called).sum(axis=1)
    spread = (total**2 - (support**2).sum(axis=1)) * (total**2 - (called**2).sum(axis=1))
    return np.nan_to_num(ratio(covariance, np.sqrt(spread)))  # by convention 0 for a constant


def _worst_brier(classes: int) -> int:
    """With two classes, only one's error is counted."""
    return 1 if classes == 2 else 2


def _brier(tally: Tally) -> np.ndarray:
    squared_error = ((tally.probabilities - tally.truth) ** 2).sum(axis=1)
    return tally.mean(squared_error * _worst_brier(tally.truth.shape[1]) / 2)


def _log_loss(tally: Tally) -> np.ndarray:
    of_truth = (tally.probabilities * tally.truth).sum(axis=1)
    return tally.mean(-np.log(of_truth.clip(_SMALLEST_PROBABILITY)))


def _observed_to_expected(tally: Tally) -> np.ndarray:
    return ratio(tally.support, tally.weights.T @ tally.probabilities)


def _each_class(compute: Callable[..., np.ndarray]) -> Callable[[Tally], np.ndarray]:
    def against_the_rest(tally: Tally) -> np.ndarray:
        classes = zip(tally.probabilities.T, tally.truth.T == 1, strict=True)
        return np.column_stack([compute(*one, tally.weights) for one in classes])

    return against_the_rest


def _overall_auc(tally: Tally) -> np.ndarray:
    return overall_auc(tally.auc)


def _of_positive(name: str, title: str | None = None) -> Metric:
    metric = CLASS_METRICS[name]
    return replace(
        metric,
        title=title or metric.title,
        compute=lambda tally: tally.once(metric.compute)[:, POSITIVE],
        patients=lambda counts: metric.patients(counts)[POSITIVE],
    )


_with_class, _balanced = attrgetter("with_class"), attrgetter("balanced")
CLASS_METRICS = {
    "support": Metric("Cases", lambda tally: tally.support, _with_class, has_chance=False),
    "precision": Metric("Precision", _precision, attrgetter("called")),
    "recall": Metric("Recall", _recall, _with_class),
    "specificity": Metric("Specificity", _specificity, attrgetter("with_other_class")),
    "f1": Metric("F1", _f1, attrgetter("with_class_or_call")),
    "pr_auc": Metric("PR-AUC", lambda tally: tally.pr_auc, _with_class),
    "auc": Metric("AUC", lambda tally: tally.auc, attrgetter("ranked")),
    "calibration_slope": Metric(
        "Calibration slope",
        _each_class(calibration_slope),
        _with_class,
        lambda classes: UNBOUNDED,
        has_chance=False,
    ),
    "calibration_intercept": Metric(
        "Calibration intercept",
        _each_class(calibration_intercept),
        _with_class,
        lambda classes: UNBOUNDED,
        has_chance=False,
    ),
    "observed_to_expected": Metric(
        "Observed to expected",
        _observed_to_expected,
        lambda counts: np.maximum(counts.with_class, 1),
        lambda classes: (0, np.inf),
        has_chance=False,
    ),
}
OVERALL_METRICS = {
    "macro_f1": Metric("Macro-F1", lambda tally: macro_f1(tally.matrix), _balanced),
    "auc": Metric("AUC", _overall_auc, lambda counts: harmonic_mean(counts.ranked)),
    "sensitivity": _of_positive("recall", "Sensitivity"),
    "specificity": _of_positive("specificity"),
    "precision": _of_positive("precision"),
    "f1": _of_positive("f1"),
    "macro_pr_auc": Metric("Macro PR-AUC", lambda tally: defined_mean(tally.pr_auc), _balanced),
    "balanced_accuracy": Metric(
        "Balanced accuracy", lambda tally: defined_mean(_recall(tally)), _balanced
    ),
    "accuracy": Metric("Accuracy", lambda tally: tally.hits.sum(axis=1) / tally.total),
    "mcc": Metric("MCC", _matthews, _balanced, lambda classes: (-1, 1)),
    "brier": Metric(
        "Brier score", _brier, bounds=lambda classes: (0, _worst_brier(classes)), has_chance=False
    ),
    "log_loss": Metric("Log loss", _log_loss, bounds=lambda classes: (0, np.inf), has_chance=False),
    **{name: _of_positive(name) for name in CALIBRATION_METRICS},
}
METRIC_NAMES = {name: metric.title for name, metric in (CLASS_METRICS | OVERALL_METRICS).items()}
REPORTED_BY_CLASS = ("precision", "recall", "f1", "pr_auc", "auc")


def overall_metrics(target: Target) -> list[str]:
    return [name for name in OVERALL_METRICS if name not in target.undefined_metrics]


def reported_metrics(target: Target) -> list[str]:
    return [name for name in overall_metrics(target) if name not in target.unreported_metrics]


def metric_of(name: str, label: str) -> Metric:
    return (OVERALL_METRICS if label == OVERALL else CLASS_METRICS)[name]


def compute_metrics(
    target: Target,
    labels: np.ndarray,
    predicted: np.ndarray,
    probabilities: np.ndarray,
    weights: np.ndarray,
) -> MetricValues:
    """Map (metric, class) to a value for each column of `weights`; NaN where undefined."""
    tally = Tally(labels, predicted, probabilities, weights)
    return _each_metric(target, lambda metric: tally.once(metric.compute).T)


def chance_levels(
    target: Target, labels: np.ndarray, predicted: np.ndarray, probabilities: np.ndarray
) -> MetricValues:
    """What these predictions would score if they were shuffled, for the metrics that can say."""
    tally = Tally(labels, predicted, probabilities, np.ones((len(labels), 1))).shuffled()
    return _each_metric(
        target, lambda metric: metric.compute(tally).T if metric.has_chance else None
    )


def patients_behind(target: Target, counts: PatientCounts) -> dict[tuple[str, str], float]:
    return _each_metric(target, lambda metric: metric.patients(counts))


def _each_metric(target: Target, measure: Callable[[Metric], Any]) -> dict[tuple[str, str], Any]:
    """For a class metric, `measure` gives an entry for each class. None leaves a metric out."""
    measured = {(name, OVERALL): measure(OVERALL_METRICS[name]) for name in overall_metrics(target)}
    for name, metric in CLASS_METRICS.items():
        if (by_class := measure(metric)) is not None:
            keys = [(name, label) for label in target.classes]
            measured |= dict(zip(keys, by_class, strict=True))
    return {key: value for key, value in measured.items() if value is not None}
