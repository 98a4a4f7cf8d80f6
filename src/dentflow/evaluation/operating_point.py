"""The saved model's threshold, and what it will find and clear among new patients."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

from dentflow.evaluation.flat_folds import level_flat_folds
from dentflow.evaluation.intervals import Interval
from dentflow.evaluation.metrics import OVERALL
from dentflow.evaluation.recalibration import log_odds
from dentflow.evaluation.scorer import Scorer
from dentflow.targets.calibration import POSITIVE

_REFITS = 200  # of the threshold, to learn how much it flatters the patients that it was set on


@dataclass(frozen=True)
class OperatingPoint:
    threshold: float
    sensitivity: Interval
    specificity: Interval


def operating_point(
    scorer: Scorer,
    out_of_fold: pd.DataFrame,
    calibration_patients: int,
    target_sensitivity: float | None = None,
) -> OperatingPoint | None:
    """From the headline's cross-validated rows. None for a target that has no threshold.

    `calibration_patients` is how many the saved model's own calibration was fitted on. The fewer,
    the further its probabilities may lie from those that the threshold was set on.
    """
    target = scorer.target
    if not target.has_final_threshold:
        return None
    out_of_fold = level_flat_folds(out_of_fold, target)
    probabilities = out_of_fold[target.probability_columns].to_numpy()
    labels, risks = target.encoded(out_of_fold["label"]), probabilities[:, POSITIVE]
    threshold = target.final_threshold(probabilities, labels, target_sensitivity)

    bootstrap, flattery = scorer.bootstrap(out_of_fold), []
    for copies in bootstrap.copies[bootstrap.groups.get_indexer(out_of_fold["group"]), :_REFITS].T:
        drawn = np.arange(len(labels)).repeat(copies)
        if np.ptp(labels[drawn]):
            cut = target.final_threshold(probabilities[drawn], labels[drawn], target_sensitivity)
            flattery.append(_rates(risks[drawn], labels[drawn], cut) - _rates(risks, labels, cut))
    apparent = _rates(risks, labels, threshold)
    expected = (apparent - np.mean(flattery, axis=0)).clip(0, 1)

    reach = ndtri((1 + scorer.level) / 2) * _drift(risks, threshold, calibration_patients)
    cuts = expit(log_odds(np.array(threshold)) + np.array([-reach, reach]))
    moved = np.column_stack([_rates(risks, labels, cut) for cut in cuts])

    calls = np.array(target.classes)[(risks >= threshold).astype(int)]
    scores, intervals = scorer.fixed(out_of_fold.assign(predicted=calls), bootstrap), {}
    for label, metric in enumerate(["specificity", "sensitivity"]):
        score = scores[metric, OVERALL]
        values = score.values - score.estimate + expected[label]
        score = replace(score, values=values)
        intervals[metric] = _with_drift(score.interval(scorer.level), apparent[label], moved[label])
    return OperatingPoint(threshold, **intervals)


def _rates(risks: np.ndarray, labels: np.ndarray, cut: float | None) -> np.ndarray:
    """Specificity and sensitivity."""
    return np.bincount(labels, (risks >= cut) == labels) / np.bincount(labels)


def _drift(risks: np.ndarray, threshold: float, patients: int) -> float:
    """The standard error, in log-odds at the threshold, of a calibration on so many patients."""
    odds, information = log_odds(risks), (risks * (1 - risks)).clip(np.finfo(float).eps)
    if not np.ptp(odds):
        return np.inf
    centre = np.average(odds, weights=information)
    spread = np.average((odds - centre) ** 2, weights=information)
    leverage = 1 + (log_odds(np.array(threshold)) - centre) ** 2 / spread
    return float(np.sqrt(leverage / (patients * information.mean())))


def _with_drift(interval: Interval, apparent: float, moved: np.ndarray) -> Interval:
    """The two errors are independent, so on each side they add in squares."""
    estimate, low, high = interval.values()
    low = estimate - np.hypot(estimate - low, apparent - moved.min())
    high = estimate + np.hypot(high - estimate, moved.max() - apparent)
    low, high = np.clip([min(low, moved.min()), max(high, moved.max())], 0, 1)
    return {"estimate": estimate, "low": float(low), "high": float(high)}
