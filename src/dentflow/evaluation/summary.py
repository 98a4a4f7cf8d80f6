"""A study's result tables, from its predictions alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from dentflow.common.methods import Comparison
from dentflow.evaluation.bootstrap import (
    PatientBootstrap,
    percentile_interval,
    t_interval,
)
from dentflow.evaluation.comparisons import compare
from dentflow.evaluation.metrics import OVERALL, MetricValues
from dentflow.evaluation.predictions import METHOD, of_method
from dentflow.targets.target import Target

INTERVAL = ["estimate", "low", "high"]
Row = dict[str, Any]
_shared_bootstrap = cache(PatientBootstrap)


@dataclass(frozen=True)
class Evaluation:
    target: Target
    replicates: int = 2000
    seed: int = 0

    def tables(
        self, predictions: pd.DataFrame, pairs: Sequence[Comparison] = ()
    ) -> dict[str, pd.DataFrame]:
        runs = self.run_metrics(predictions)
        metrics: list[Row] = []
        baseline: list[Row] = []
        comparisons = []
        for protocol, rows in predictions.groupby("protocol", sort=False):
            bootstrap = self._bootstrap(rows)
            pooled = {}
            for method, own in rows.groupby(METHOD, sort=False):
                pooled[method] = bootstrap.metrics(own, self.target)
                metrics += self._scopes(own, pooled[method], runs)
            majority = bootstrap.metrics(self._majority_guess(rows), self.target)
            baseline += _interval_rows(majority, protocol=protocol)
            primary = self.target.primary_metric
            single = runs[
                (runs["protocol"] == protocol)
                & (runs["metric"] == primary)
                & (runs["class"] == OVERALL)
            ]
            by_fold = single.groupby([*METHOD, "fold"])["estimate"].mean()
            replicates = {method: values[primary, OVERALL] for method, values in pooled.items()}
            comparisons.append(compare(pairs, replicates, by_fold, rows, primary))
        return {
            "metrics": pd.DataFrame(metrics),
            "run_metrics": runs,
            "baseline": pd.DataFrame(baseline),
            "comparisons": pd.concat(comparisons, ignore_index=True),
            "gaps": self._gaps(predictions),
        }

    def run_metrics(self, predictions: pd.DataFrame) -> pd.DataFrame:
        """The metrics of each single fit, without intervals."""
        key = ["protocol", *METHOD, "fold", "seed"]
        records = [
            (*run, metric, label, values[0])
            for run, rows in predictions.groupby(key, sort=False)
            for (metric, label), values in PatientBootstrap(rows["group"], 0, self.seed)
            .metrics(rows, self.target)
            .items()
        ]
        return pd.DataFrame(records, columns=[*key, "metric", "class", "estimate"])

    def _bootstrap(self, rows: pd.DataFrame) -> PatientBootstrap:
        return _shared_bootstrap(frozenset(rows["group"]), self.replicates, self.seed)

    def _scopes(
        self, rows: pd.DataFrame, pooled: MetricValues, runs: pd.DataFrame
    ) -> Iterator[Row]:
        """One method's metrics: pooled, as a mean over folds (or else seeds), and for each fold."""
        name = rows.iloc[0][["protocol", *METHOD]].to_dict()
        headline = bool(rows["headline"].all())
        yield from _interval_rows(pooled, **name, scope="pooled", headline=headline)

        own = runs[(runs[list(name)] == pd.Series(name)).all(axis=1)]
        over = "fold" if rows["fold"].nunique() > 1 else "seed"
        spread = own.groupby(["metric", "class", over], sort=False)["estimate"].mean()
        for (metric, label), values in spread.groupby(level=[0, 1], sort=False):
            where = {"scope": "mean", "headline": headline, "metric": metric, "class": label}
            yield name | where | t_interval(values.to_numpy())

        for fold, part in rows.groupby("fold", sort=False):
            values = self._bootstrap(part).metrics(part, self.target)
            yield from _interval_rows(values, **name, scope=fold, headline=part["headline"].all())

    def _majority_guess(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The best that one can do without looking: always name the commonest class."""
        guess = rows.drop_duplicates("sample_id").assign(seed=0)
        shares = guess["label"].value_counts(normalize=True).reindex(self.target.classes).fillna(0)
        columns = dict(zip(self.target.probability_columns, shares, strict=True))
        return guess.assign(predicted=shares.idxmax(), **columns)

    def _gaps(self, predictions: pd.DataFrame) -> pd.DataFrame:
        """Internal minus cross-centre: against all internal patients, and against the same ones."""
        key = (self.target.primary_metric, OVERALL)
        records = []
        tested = predictions[predictions["headline"] & (predictions["protocol"] == "cross_center")]
        for (model, arm, variant, center), external in tested.groupby(
            [*METHOD, "fold"], sort=False
        ):
            internal = of_method(predictions, "internal", (model, arm, variant))
            same = internal[internal["sample_id"].isin(external["sample_id"])]
            for patients, inside in (("all", internal), ("same", same)) if len(internal) else ():
                bootstrap = self._bootstrap(inside)
                scores = [bootstrap.metrics(side, self.target)[key] for side in (inside, external)]
                interval = percentile_interval(scores[0] - scores[1]).values()
                estimates = (score[0] for score in scores)
                records.append((arm, center, patients, key[0], *estimates, *interval))
        names, numbers = (
            ["arm", "center", "patients", "metric"],
            ["internal", "external", *INTERVAL],
        )
        table = pd.DataFrame(records, columns=names + numbers)
        return table.astype(dict.fromkeys(names, str) | dict.fromkeys(numbers, float))


def _interval_rows(values: MetricValues, **where: Any) -> Iterator[Row]:
    for (metric, label), replicates in values.items():
        interval = percentile_interval(replicates)
        if metric == "support":
            interval |= {"low": np.nan, "high": np.nan}
        yield where | {"metric": metric, "class": label} | interval
