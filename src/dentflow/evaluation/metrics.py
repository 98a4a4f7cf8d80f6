"""Every metric. To add one, list it below: it then has intervals, and a column in the report.

Each is computed for many weightings of the samples at once. A bootstrap replicate is a weighting,
so one pass gives the estimate and its whole interval.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dentflow.evaluation.areas import areas
from dentflow.evaluation.confusion import (
    confusion,
    defined_mean,
    f1_per_class,
    hits,
    macro_f1,
    ratio,
)
from dentflow.targets.calibration import POSITIVE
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
        self.probabilities, self._weights = probabilities, weights
        self.truth = np.eye(count)[labels]
        self.matrix = confusion(labels, predicted, count, weights.T)
        self.hits = hits(self.matrix)
        self.support, self.called = self.matrix.sum(axis=2), self.matrix.sum(axis=1)
        self.total = self.support.sum(axis=1)
        by_class = [areas(probabilities[:, own], labels == own, weights) for own in range(count)]
        self.auc, self.pr_auc = np.stack(by_class, axis=-1)

    def mean(self, per_sample: np.ndarray) -> np.ndarray:
        return per_sample @ self._weights / self.total


@dataclass(frozen=True)
class Metric:
    title: str
    compute: Callable[[Tally], np.ndarray]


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


def _brier(tally: Tally) -> np.ndarray:
    squared_error = ((tally.probabilities - tally.truth) ** 2).sum(axis=1)
    return tally.mean(squared_error / (2 if tally.truth.shape[1] == 2 else 1))


def _log_loss(tally: Tally) -> np.ndarray:
    of_truth = (tally.probabilities * tally.truth).sum(axis=1)
    return tally.mean(-np.log(of_truth.clip(_SMALLEST_PROBABILITY)))


def _of_positive(title: str, per_class: Callable[[Tally], np.ndarray]) -> Metric:
    return Metric(title, lambda tally: per_class(tally)[:, POSITIVE])


OVERALL_METRICS = {
    "macro_f1": Metric("Macro-F1", lambda tally: macro_f1(tally.matrix)),
    "auc": Metric("AUC", lambda tally: defined_mean(tally.auc)),
    "sensitivity": _of_positive("Sensitivity", _recall),
    "specificity": _of_positive("Specificity", _specificity),
    "precision": _of_positive("Precision", _precision),
    "f1": _of_positive("F1", _f1),
    "macro_pr_auc": Metric("Macro PR-AUC", lambda tally: defined_mean(tally.pr_auc)),
    "balanced_accuracy": Metric("Balanced accuracy", lambda tally: defined_mean(_recall(tally))),
    "accuracy": Metric("Accuracy", lambda tally: tally.hits.sum(axis=1) / tally.total),
    "mcc": Metric("MCC", _matthews),
    "brier": Metric("Brier score", _brier),
    "log_loss": Metric("Log loss", _log_loss),
}
CLASS_METRICS = {
    "support": Metric("Cases", lambda tally: tally.support),
    "precision": Metric("Precision", _precision),
    "recall": Metric("Recall", _recall),
    "specificity": Metric("Specificity", _specificity),
    "f1": Metric("F1", _f1),
    "pr_auc": Metric("PR-AUC", lambda tally: tally.pr_auc),
    "auc": Metric("AUC", lambda tally: tally.auc),
}
METRIC_NAMES = {name: metric.title for name, metric in (CLASS_METRICS | OVERALL_METRICS).items()}
REPORTED_BY_CLASS = ("precision", "recall", "f1", "pr_auc", "auc")


def overall_metrics(target: Target) -> list[str]:
    return [name for name in OVERALL_METRICS if name not in target.undefined_metrics]


def reported_metrics(target: Target) -> list[str]:
    return [name for name in overall_metrics(target) if name not in target.unreported_metrics]


def compute_metrics(
    target: Target,
    labels: np.ndarray,
    predicted: np.ndarray,
    probabilities: np.ndarray,
    weights: np.ndarray,
) -> MetricValues:
    """Map (metric, class) to a value for each column of `weights`; NaN where undefined."""
    tally = Tally(labels, predicted, probabilities, weights)
    overall = {
        (name, OVERALL): OVERALL_METRICS[name].compute(tally) for name in overall_metrics(target)
    }
    return overall | {
        (name, label): values
        for name, metric in CLASS_METRICS.items()
        for label, values in zip(target.classes, metric.compute(tally).T, strict=True)
    }
