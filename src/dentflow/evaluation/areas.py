"""The areas under the ROC and precision-recall curves, for many weightings at once."""

import numpy as np
from scipy import sparse

from dentflow.evaluation.confusion import defined_mean, ratio
from dentflow.targets.calibration import POSITIVE

_TINY = np.finfo(float).eps


def auc(labels: np.ndarray, probabilities: np.ndarray) -> float:
    """The AUC alone: each class against the rest, averaged."""
    once = np.ones((len(labels), 1))
    by_class = [
        areas(scores, labels == index, once)[0][0] for index, scores in enumerate(probabilities.T)
    ]
    return float(overall_auc(np.array(by_class)))


def overall_auc(by_class: np.ndarray) -> np.ndarray:
    """Two classes have one AUC. It is the positive's, since rounding can tie values of 1 - p."""
    return by_class[..., POSITIVE] if by_class.shape[-1] == 2 else defined_mean(by_class)


def areas(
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

    true_positives = by_step(first_reached, is_positive)[:-1]
    false_from = by_step(first_reached, ~is_positive).cumsum(axis=0)
    false_above = by_step(first_passed, ~is_positive).cumsum(axis=0)[:-1]
    positives, negatives, false_from = true_positives.sum(axis=0), false_from[-1], false_from[:-1]
    outranked = (true_positives * (negatives - (false_from + false_above) / 2)).sum(axis=0)
    true_from = true_positives.cumsum(axis=0)
    precision = true_from / np.maximum(true_from + false_from, _TINY)
    average_precision = ratio((true_positives * precision).sum(axis=0), positives)
    return ratio(outranked, positives * negatives), average_precision
