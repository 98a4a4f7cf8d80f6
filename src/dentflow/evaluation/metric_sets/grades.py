"""The metrics of ordered grades."""

from dataclasses import replace
from operator import attrgetter
from typing import Self

import numpy as np

from dentflow.evaluation.areas import areas
from dentflow.evaluation.confusion import confusion, defined_mean, ratio
from dentflow.evaluation.metric_sets.classes import CLASS_METRICS, OVERALL_METRICS, ClassTally
from dentflow.evaluation.metric_sets.metric import Metric, MetricSet
from dentflow.evaluation.patients import PatientCounts, harmonic_mean


class GradeTally(ClassTally):
    """Its areas set each grade and all higher ones against the lower. The lowest has none."""

    def __init__(
        self, labels: np.ndarray, predicted: np.ndarray, scores: np.ndarray, weights: np.ndarray
    ) -> None:
        places = np.arange(scores.shape[1])
        self.steps = np.abs(places[:, None] - places)
        self.reached, self.chance_of_reaching = labels[:, None] >= places, _from_the_top(scores)
        self.matrix = confusion(labels, predicted, len(places), weights.T)
        super().__init__(labels, predicted, scores, weights)

    def _areas(self) -> list[tuple[np.ndarray, np.ndarray]]:
        cuts = zip(self.chance_of_reaching.T, self.reached.T, strict=True)
        return [areas(chances, reached, self.weights) for chances, reached in cuts]

    def shuffled(self) -> Self:
        expected = super().shuffled()
        expected.matrix = (self.support / self.total[:, None])[:, :, None] * self.called[:, None, :]
        return expected

    def mean_over_cells(self, costs: np.ndarray) -> np.ndarray:
        return (self.matrix * costs).sum(axis=(1, 2)) / self.total


def _from_the_top(values: np.ndarray) -> np.ndarray:
    return values[..., ::-1].cumsum(axis=-1)[..., ::-1]


def _weighted_kappa(tally: GradeTally) -> np.ndarray:
    observed, by_chance = (
        each.mean_over_cells(tally.steps**2) for each in (tally, tally.shuffled())
    )
    return 1 - ratio(observed, by_chance)


def _ranked_probability_score(tally: GradeTally) -> np.ndarray:
    return tally.mean(np.square(tally.chance_of_reaching - tally.reached)[:, 1:].mean(axis=1))


def _across_cuts(counts: PatientCounts) -> np.ndarray:
    above = _from_the_top(counts.with_class)
    below = above[0] - above
    return np.minimum(3 * above * below / above[0], counts.total)


GRADES = MetricSet(
    GradeTally,
    overall={
        "weighted_kappa": Metric(
            "Weighted kappa",
            _weighted_kappa,
            bounds=lambda grades: (-1, 1),
            spoken="weighted kappa",
            inflation_factor=1.2,
        ),
        "accuracy": replace(OVERALL_METRICS["accuracy"], title="Exact grade"),
        "within_one": Metric(
            "Within one grade", lambda tally: tally.mean_over_cells(tally.steps <= 1)
        ),
        "mae": Metric(
            "Mean error in grades",
            lambda tally: tally.mean_over_cells(tally.steps),
            bounds=lambda grades: (0, grades - 1),
            is_error=True,
        ),
        "auc": Metric(
            "Mean AUC of the cuts",
            lambda tally: defined_mean(tally.auc),
            lambda counts: harmonic_mean(_across_cuts(counts)),
            inflation_factor=1.4,
        ),
        "macro_f1": OVERALL_METRICS["macro_f1"],
        "ranked_probability_score": Metric(
            "Ranked probability score", _ranked_probability_score, has_chance=False, is_error=True
        ),
    },
    by_class={
        **{name: CLASS_METRICS[name] for name in ("support", "precision", "recall", "f1")},
        "auc": Metric("AUC, this grade or higher", attrgetter("auc"), _across_cuts),
        "observed_to_expected": CLASS_METRICS["observed_to_expected"],
    },
    of_calls=("weighted_kappa", "accuracy", "within_one"),
)
