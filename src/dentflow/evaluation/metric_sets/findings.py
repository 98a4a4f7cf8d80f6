"""The metrics of several findings, each of which a case has or lacks."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from dentflow.evaluation.confusion import defined_mean, ratio
from dentflow.evaluation.metric_sets.classes import CLASS_METRICS, ByClassTally
from dentflow.evaluation.metric_sets.metric import Metric, MetricSet
from dentflow.evaluation.patients import PatientCounts, harmonic_mean


class FindingTally(ByClassTally):
    def __init__(
        self, labels: np.ndarray, predicted: np.ndarray, scores: np.ndarray, weights: np.ndarray
    ) -> None:
        super().__init__(labels, predicted, scores, weights)
        self.is_all_right = (labels == predicted).all(axis=1)

    @staticmethod
    def members(labels: np.ndarray, classes: int) -> np.ndarray:
        return labels == 1


def _mean_of(name: str, title: str, spoken: str = "") -> Metric:
    metric = CLASS_METRICS[name]
    return replace(
        metric,
        title=title,
        spoken=spoken,
        compute=lambda tally: defined_mean(tally.once(metric.compute)),
        patients=_for_the_mean(metric.patients),
    )


def _for_the_mean(
    patients: Callable[[PatientCounts], np.ndarray],
) -> Callable[[PatientCounts], float]:
    return lambda counts: harmonic_mean(patients(counts))


def _balanced_accuracy(tally: FindingTally) -> np.ndarray:
    recall, specificity = (tally.once(CLASS_METRICS[n].compute) for n in ("recall", "specificity"))
    return defined_mean((recall + specificity) / 2)


def _mean_kappa(tally: FindingTally) -> np.ndarray:
    observed, expected = (e.support + e.called - 2 * e.hits for e in (tally, tally.shuffled()))
    return defined_mean(1 - ratio(observed, expected))


FINDINGS = MetricSet(
    FindingTally,
    overall={
        # A fold learns from fewer patients than the final model. The mean over findings cancels
        # their luck, but not that loss.
        "auc": replace(_mean_of("auc", "Macro AUC", "macro AUC"), inflation_factor=1.4),
        "macro_pr_auc": _mean_of("pr_auc", "Macro PR-AUC"),
        "macro_f1": _mean_of("f1", "Macro-F1"),
        "sensitivity": _mean_of("recall", "Mean sensitivity"),
        "specificity": _mean_of("specificity", "Mean specificity"),
        "balanced_accuracy": Metric(
            "Balanced accuracy", _balanced_accuracy, _for_the_mean(lambda counts: counts.ranked)
        ),
        "accuracy": Metric(
            "All findings right", lambda tally: tally.mean(tally.is_all_right), has_chance=False
        ),
        "brier": Metric(
            "Brier score",
            lambda tally: tally.mean(np.square(tally.probabilities - tally.truth).mean(axis=1)),
            has_chance=False,
            is_error=True,
        ),
    },
    by_class=CLASS_METRICS,
    of_calls=("macro_f1", "sensitivity", "specificity", "accuracy"),
    agreement=Metric("Mean Cohen's kappa", _mean_kappa, bounds=lambda classes: (-1, 1)),
)
