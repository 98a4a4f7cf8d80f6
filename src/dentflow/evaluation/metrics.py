"""A target's metrics. Each then has intervals, and a column in the report."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dentflow.evaluation.metric_sets.classes import CLASSES
from dentflow.evaluation.metric_sets.findings import FINDINGS
from dentflow.evaluation.metric_sets.grades import GRADES
from dentflow.evaluation.metric_sets.metric import Metric, MetricSet
from dentflow.evaluation.metric_sets.numbers import NUMBERS
from dentflow.evaluation.patients import PatientCounts
from dentflow.targets.target import Target

OVERALL = ""  # the class of a metric that covers all classes
MetricValues = dict[tuple[str, str], np.ndarray]
_SETS = {"classes": CLASSES, "grades": GRADES, "numbers": NUMBERS, "findings": FINDINGS}


def metrics_of(target: Target) -> MetricSet:
    return _SETS[target.scoring]


def overall_metrics(target: Target) -> list[str]:
    return [name for name in metrics_of(target).overall if name not in target.undefined_metrics]


def reported_metrics(target: Target) -> list[str]:
    return [name for name in overall_metrics(target) if name not in target.unreported_metrics]


def metric_of(target: Target, name: str, label: str = OVERALL) -> Metric:
    metrics = metrics_of(target)
    return (metrics.overall if label == OVERALL else metrics.by_class)[name]


def spoken_name(target: Target, name: str) -> str:
    metric = metric_of(target, name)
    return metric.spoken or metric.title


def direction(target: Target) -> int:
    """1 if a higher primary metric is better, and -1 if a lower one is."""
    return -1 if metric_of(target, target.primary_metric).is_error else 1


def compute_metrics(
    target: Target,
    labels: np.ndarray,
    predicted: np.ndarray,
    scores: np.ndarray,
    weights: np.ndarray,
) -> MetricValues:
    """Map (metric, class) to a value for each column of `weights`; NaN where undefined.

    Labels and calls are encoded, and `scores` are the target's score columns.
    """
    tally = metrics_of(target).tally(labels, predicted, scores, weights)
    return _each_metric(target, lambda metric: tally.once(metric.compute).T)


def chance_levels(
    target: Target, labels: np.ndarray, predicted: np.ndarray, scores: np.ndarray
) -> MetricValues:
    """What these predictions would score if they were shuffled, for the metrics that can say."""
    once = np.ones((len(labels), 1))
    tally = metrics_of(target).tally(labels, predicted, scores, once).shuffled()
    return _each_metric(
        target, lambda metric: metric.compute(tally).T if metric.has_chance else None
    )


def metric_units(
    target: Target, labels: np.ndarray, predicted: np.ndarray, scores: np.ndarray
) -> MetricValues:
    """For the metrics that are in the label's unit, or have no other natural step."""
    metrics = metrics_of(target)
    if not any(metric.unit for metric in metrics.overall.values()):
        return {}
    tally = metrics.tally(labels, predicted, scores, np.ones((len(labels), 1)))
    return _each_metric(target, lambda metric: metric.unit(tally) if metric.unit else None)


def patients_behind(
    target: Target, patients: np.ndarray, labels: np.ndarray, predicted: np.ndarray
) -> dict[tuple[str, str], float]:
    members, classes = metrics_of(target).tally.members, len(target.classes)
    counts = PatientCounts(patients, members(labels, classes), members(predicted, classes))
    return _each_metric(target, lambda metric: metric.patients(counts))


def _each_metric(target: Target, measure: Callable[[Metric], Any]) -> dict[tuple[str, str], Any]:
    """For a class metric, `measure` gives an entry for each class. None leaves a metric out."""
    metrics = metrics_of(target)
    measured = {(name, OVERALL): measure(metrics.overall[name]) for name in overall_metrics(target)}
    for name, metric in metrics.by_class.items():
        if (by_class := measure(metric)) is not None:
            keys = [(name, label) for label in target.classes]
            measured |= dict(zip(keys, by_class, strict=True))
    return {key: value for key, value in measured.items() if value is not None}
