"""Every metric, computed for many weightings of the samples at once.

A bootstrap replicate is a weighting, so one pass gives the estimate and its whole interval.
"""

import numpy as np
from scipy import sparse

from dentflow.evaluation.confusion import (
    POSITIVE,
    confusion,
    defined_mean,
    f1_per_class,
    hits,
    macro_f1,
    ratio,
)
from dentflow.evaluation.task import Task

OVERALL = ""  # the class of a metric that covers all classes
MetricValues = dict[tuple[str, str], np.ndarray]
_SMALLEST_PROBABILITY = np.finfo(float).eps


def compute_metrics(
    task: Task,
    labels: np.ndarray,
    predicted: np.ndarray,
    probabilities: np.ndarray,
    weights: np.ndarray,
) -> MetricValues:
    """Map (metric, class) to a value for each column of `weights`; NaN where undefined."""
    count = len(task.classes)
    matrix = confusion(labels, predicted, count, weights.T)
    support, called, total = matrix.sum(axis=2), matrix.sum(axis=1), weights.sum(axis=0)
    others = total[:, None] - support
    areas = [_areas(probabilities[:, index], labels == index, weights) for index in range(count)]
    per_class = {
        "support": support,
        "precision": ratio(hits(matrix), called),
        "recall": ratio(hits(matrix), support),
        "specificity": ratio(others - called + hits(matrix), others),
        "f1": f1_per_class(matrix),
        "auc": np.stack([roc for roc, _ in areas], axis=1),
        "pr_auc": np.stack([precision for _, precision in areas], axis=1),
    }
    truth = np.eye(count)[labels]
    squared_error = ((probabilities - truth) ** 2).sum(axis=1) / (2 if count == 2 else 1)
    surprise = -np.log((probabilities * truth).sum(axis=1).clip(_SMALLEST_PROBABILITY))
    overall = {
        "macro_f1": macro_f1(matrix),
        "mcc": _matthews(matrix),
        "balanced_accuracy": defined_mean(per_class["recall"]),
        "accuracy": hits(matrix).sum(axis=1) / total,
        "auc": defined_mean(per_class["auc"]),
        "macro_pr_auc": defined_mean(per_class["pr_auc"]),
        "brier": squared_error @ weights / total,
        "log_loss": surprise @ weights / total,
    }
    if task.binary:
        overall["sensitivity"] = per_class["recall"][:, POSITIVE]
        for name in ("specificity", "precision", "f1"):
            overall[name] = per_class[name][:, POSITIVE]
    return {(name, OVERALL): values for name, values in overall.items()} | {
        (name, label): values[:, index]
        for name, values in per_class.items()
        for index, label in enumerate(task.classes)
    }


def auc(labels: np.ndarray, probabilities: np.ndarray) -> float:
    """The AUC alone: each class against the rest, averaged."""
    once = np.ones((len(labels), 1))
    areas = [_areas(own, labels == index, once)[0][0] for index, own in enumerate(probabilities.T)]
    return float(defined_mean(np.array(areas)))


def _matthews(matrix: np.ndarray) -> np.ndarray:
    support, called = matrix.sum(axis=2), matrix.sum(axis=1)
    total = support.sum(axis=1)
    covariance = hits(matrix).sum(axis=1) * total - (support * called).sum(axis=1)
    spread = (total**2 - (support**2).sum(axis=1)) * (total**2 - (called**2).sum(axis=1))
    return np.nan_to_num(ratio(covariance, np.sqrt(spread)))  # by convention 0 for a constant


def _areas(
    scores: np.ndarray, is_positive: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The area under the ROC curve, and average precision.

    Both curves only step at a positive's score, so samples are summed into those steps first.
    """
    steps = np.unique(-scores[is_positive])
    first_reached = np.searchsorted(steps, -scores, side="left")
    first_passed = np.searchsorted(steps, -scores, side="right")

    def by_step(step: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        (rows,) = np.nonzero(chosen)
        shape = (len(steps) + 1, len(scores))
        return sparse.csr_array((np.ones(len(rows)), (step[rows], rows)), shape) @ weights

    found = by_step(first_reached, is_positive)[:-1]
    false_from = by_step(first_reached, ~is_positive).cumsum(axis=0)
    false_above = by_step(first_passed, ~is_positive).cumsum(axis=0)[:-1]
    positives, negatives, false_from = found.sum(axis=0), false_from[-1], false_from[:-1]
    outranked = (found * (negatives - (false_from + false_above) / 2)).sum(axis=0)
    true_from = found.cumsum(axis=0)
    precision = true_from / np.maximum(true_from + false_from, _SMALLEST_PROBABILITY)
    average_precision = ratio((found * precision).sum(axis=0), positives)
    return ratio(outranked, positives * negatives), average_precision
