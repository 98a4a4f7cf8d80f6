"""The patient bootstrap."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pandas as pd

from dentflow.evaluation.confusion import defined_mean
from dentflow.evaluation.intervals import Score
from dentflow.evaluation.metrics import (
    MetricValues,
    chance_levels,
    compute_metrics,
    metric_of,
    metric_units,
    patients_behind,
)
from dentflow.targets.target import Target

Scores = dict[tuple[str, str], Score]  # by metric and class
_WEIGHTS_PER_PASS = 2_000_000


class PatientBootstrap:
    """One set of resamples of whole groups. Results from one instance are paired."""

    def __init__(self, groups: Iterable[str], replicates: int, seed: int) -> None:
        self.groups = pd.Index(sorted(set(groups)))
        count, random = len(self.groups), np.random.default_rng(seed)
        self.copies = np.ones((count, 1 + replicates), np.uint8)
        for replicate in range(1, 1 + replicates):
            drawn = random.integers(count, size=count)
            self.copies[:, replicate] = np.bincount(drawn, minlength=count)

    def metrics(self, predictions: pd.DataFrame, target: Target) -> MetricValues:
        """Each metric's estimate, followed by its replicates; averaged over seeds."""
        return _mean([self._resampled(target, *run) for run in self._seeds(predictions, target)])

    def scores(self, predictions: pd.DataFrame, target: Target) -> Scores:
        """The metrics with all that their intervals need, for a model that is fixed."""
        runs, classes = self._seeds(predictions, target), len(target.classes)
        values = _mean([self._resampled(target, *run) for run in runs])
        chance = _mean([chance_levels(target, *run[1:]) for run in runs])
        groups, labels, predicted, scores = map(np.concatenate, zip(*runs, strict=True))
        patients = patients_behind(target, groups, labels, predicted)
        units = metric_units(target, labels, predicted, scores)
        return {
            key: Score(
                replicates,
                metric_of(target, *key).bounds(classes),
                float(patients[key]),
                chance=float(chance[key][0]) if key in chance else np.nan,
                unit=float(units[key][0]) if key in units else 1.0,
            )
            for key, replicates in values.items()
        }

    def statistic(
        self, rows: pd.DataFrame, compute: Callable[[pd.DataFrame, np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """Like a metric's values, for any function of one seed's rows and their weightings."""
        seeds = []
        for _, run in rows.groupby("seed"):
            passes = self._weightings(self.groups.get_indexer(run["group"]))
            with np.errstate(invalid="ignore", divide="ignore"):
                seeds.append(np.concatenate([compute(run, weights) for weights in passes]))
        return defined_mean(np.stack(seeds, axis=-1))

    def _weightings(self, groups: np.ndarray) -> Iterator[np.ndarray]:
        width = max(1, _WEIGHTS_PER_PASS // len(groups))
        for start in range(0, self.copies.shape[1], width):
            yield self.copies[groups, start : start + width].astype(float)

    def _seeds(self, predictions: pd.DataFrame, target: Target) -> list[tuple[np.ndarray, ...]]:
        """Each seed's groups, labels, calls and scores."""
        columns = (
            self.groups.get_indexer(predictions["group"]),
            target.encoded(predictions["label"]),
            target.encoded(predictions["predicted"]),
            np.column_stack([predictions[name] for name in target.score_columns]),
        )
        seeds = predictions["seed"].to_numpy()
        return [tuple(column[seeds == seed] for column in columns) for seed in np.unique(seeds)]

    def _resampled(
        self,
        target: Target,
        groups: np.ndarray,
        labels: np.ndarray,
        predicted: np.ndarray,
        scores: np.ndarray,
    ) -> MetricValues:
        parts = []
        for weights in self._weightings(groups):
            with np.errstate(invalid="ignore"):  # a replicate may draw none of these patients
                parts.append(compute_metrics(target, labels, predicted, scores, weights))
        return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}


def _mean(seeds: list[MetricValues]) -> MetricValues:
    if len(seeds) == 1:
        return seeds[0]
    return {
        key: defined_mean(np.stack([values[key] for values in seeds], axis=-1)) for key in seeds[0]
    }
