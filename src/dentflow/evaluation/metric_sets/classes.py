"""The metrics of one class among several."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from operator import attrgetter
from typing import Self

import numpy as np

from dentflow.evaluation.areas import areas, overall_auc
from dentflow.evaluation.confusion import defined_mean, ratio
from dentflow.evaluation.intervals import UNBOUNDED
from dentflow.evaluation.metric_sets.metric import Metric, MetricSet, Tally
from dentflow.evaluation.patients import harmonic_mean
from dentflow.evaluation.recalibration import calibration_intercept, calibration_slope
from dentflow.targets.calibration import CALIBRATION_METRICS, POSITIVE

_SMALLEST_PROBABILITY = np.finfo(float).eps


class ByClassTally(Tally):
    """Counts and areas of each class against the rest."""

    def __init__(
        self, labels: np.ndarray, predicted: np.ndarray, scores: np.ndarray, weights: np.ndarray
    ) -> None:
        super().__init__(labels, predicted, scores, weights)
        has, is_called = (self.members(each, scores.shape[1]) for each in (labels, predicted))
        self.probabilities, self.truth = scores, has.astype(float)
        self.hits, self.support, self.called = (
            weights.T @ each.astype(float) for each in (has & is_called, has, is_called)
        )
        self.auc, self.pr_auc = np.stack(self._areas(), axis=-1)

    def _areas(self) -> list[tuple[np.ndarray, np.ndarray]]:
        classes = zip(self.probabilities.T, self.truth.T == 1, strict=True)
        return [areas(scores, has, self.weights) for scores, has in classes]

    def shuffled(self) -> Self:
        expected, shares = copy(self), self.support / self.total[:, None]
        expected.hits = shares * self.called
        expected.auc = np.where(np.isnan(self.auc), np.nan, 0.5)
        expected.pr_auc = np.where(np.isnan(self.pr_auc), np.nan, shares)
        expected._computed = {}
        return expected


class ClassTally(ByClassTally):
    """Each case has exactly one class."""

    @staticmethod
    def members(labels: np.ndarray, classes: int) -> np.ndarray:
        return labels[:, None] == np.arange(classes)


def _precision(tally: ByClassTally) -> np.ndarray:
    return ratio(tally.hits, tally.called)


def _recall(tally: ByClassTally) -> np.ndarray:
    return ratio(tally.hits, tally.support)


def _specificity(tally: ByClassTally) -> np.ndarray:
    others = tally.total[:, None] - tally.support
    return ratio(others - tally.called + tally.hits, others)


def _f1(tally: ByClassTally) -> np.ndarray:
    return ratio(2 * tally.hits, tally.support + tally.called)


def _matthews(tally: ByClassTally) -> np.ndarray:
    support, called, total = tally.support, tally.called, tally.total
    covariance = tally.hits.sum(axis=1) * total - (support * called).sum(axis=1)
    spread = (total**2 - (support**2).sum(axis=1)) * (total**2 - (called**2).sum(axis=1))
    return np.nan_to_num(ratio(covariance, np.sqrt(spread)))  # by convention 0 for a constant


def _kappa(tally: ByClassTally) -> np.ndarray:
    observed, expected = (each.hits.sum(axis=1) for each in (tally, tally.shuffled()))
    return ratio(observed - expected, tally.total - expected)


def _worst_brier(classes: int) -> int:
    """With two classes, only one's error is counted."""
    return 1 if classes == 2 else 2


def _brier(tally: ByClassTally) -> np.ndarray:
    squared_error = ((tally.probabilities - tally.truth) ** 2).sum(axis=1)
    return tally.mean(squared_error * _worst_brier(tally.truth.shape[1]) / 2)


def _log_loss(tally: ByClassTally) -> np.ndarray:
    of_truth = (tally.probabilities * tally.truth).sum(axis=1)
    return tally.mean(-np.log(of_truth.clip(_SMALLEST_PROBABILITY)))


def _observed_to_expected(tally: ByClassTally) -> np.ndarray:
    return ratio(tally.support, tally.weights.T @ tally.probabilities)


def _each_class(compute: Callable[..., np.ndarray]) -> Callable[[ByClassTally], np.ndarray]:
    def against_the_rest(tally: ByClassTally) -> np.ndarray:
        classes = zip(tally.probabilities.T, tally.truth.T == 1, strict=True)
        return np.column_stack([compute(*one, tally.weights) for one in classes])

    return against_the_rest


def _overall_auc(tally: ByClassTally) -> np.ndarray:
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
    "support": Metric(
        "Cases", lambda tally: tally.support, _with_class, has_chance=False, has_interval=False
    ),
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
    "macro_f1": Metric("Macro-F1", lambda tally: defined_mean(_f1(tally)), _balanced),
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
CLASSES = MetricSet(
    ClassTally,
    OVERALL_METRICS,
    CLASS_METRICS,
    of_calls=("macro_f1", "sensitivity", "specificity", "accuracy", "mcc"),
    agreement=Metric("Cohen's kappa", _kappa, bounds=lambda classes: (-1, 1)),
)
