"""A study's result tables, from its predictions alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dentflow.common.methods import Comparison, Method
from dentflow.evaluation.bootstrap import PatientBootstrap, Scores
from dentflow.evaluation.comparisons import compare
from dentflow.evaluation.flat_folds import in_flat_fold
from dentflow.evaluation.gaps import gap_table
from dentflow.evaluation.metrics import OVERALL, metric_of
from dentflow.evaluation.names import namer_for
from dentflow.evaluation.predictions import METHOD
from dentflow.evaluation.scorer import Scorer
from dentflow.evaluation.verdicts import Judge
from dentflow.splits.protocols import CENTER_CONTROL

Row = dict[str, Any]
_NO_INTERVAL = {"low": np.nan, "high": np.nan}


@dataclass(frozen=True)
class Evaluation(Scorer):
    def tables(
        self,
        predictions: pd.DataFrame,
        pairs: Sequence[Comparison] = (),
        lead: Method | None = None,
    ) -> dict[str, pd.DataFrame]:
        """The verdicts are on `lead`, by default the first headline."""
        reported = predictions[predictions["protocol"] != CENTER_CONTROL]
        runs = self.run_metrics(reported)
        metrics: list[Row] = []
        baseline: list[Row] = []
        comparisons, pooled = [], {}
        for protocol, rows in reported.groupby("protocol", sort=False):
            bootstrap, scores = self.bootstrap(rows), {}
            for method, its_rows in rows.groupby(METHOD, sort=False):
                scores[method] = self.pooled(its_rows, bootstrap)
                metrics += self._scopes(its_rows, scores[method], runs)
            usual = self.fixed(self._usual_guess(rows), bootstrap)
            baseline += self._interval_rows(usual, protocol=protocol)
            single = runs[
                (runs["protocol"] == protocol)
                & (runs["metric"] == self.target.primary_metric)
                & (runs["class"] == OVERALL)
            ]
            by_fold = single.groupby([*METHOD, "fold"])["estimate"].mean()
            comparisons.append(compare(self, pairs, scores, by_fold, rows))
            pooled[protocol] = scores
        lead = lead or tuple(reported[METHOD].iloc[reported["headline"].argmax()])
        return {
            "metrics": pd.DataFrame(metrics),
            "run_metrics": runs,
            "baseline": pd.DataFrame(baseline).drop(columns="chance"),
            "comparisons": pd.concat(comparisons, ignore_index=True),
            "gaps": gap_table(self, reported),
            "verdicts": Judge(self, lead, namer_for(reported)).table(predictions, pooled, pairs),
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

    def _scopes(self, rows: pd.DataFrame, pooled: Scores, runs: pd.DataFrame) -> Iterator[Row]:
        """One method's metrics: pooled, as a mean over folds (or else seeds), and for each fold."""
        name = rows.iloc[0][["protocol", *METHOD]].to_dict()
        flat = set(rows.loc[in_flat_fold(rows, self.target), "fold"])
        whole = {"headline": bool(rows["headline"].all()), "flat_folds": len(flat)}
        yield from self._interval_rows(pooled, **name, scope="pooled", **whole)

        its_runs = runs[(runs[list(name)] == pd.Series(name)).all(axis=1)]
        over = "fold" if rows["fold"].nunique() > 1 else "seed"
        spread = its_runs.groupby(["metric", "class", over], sort=False)["estimate"].mean()
        for (metric, label), values in spread.groupby(level=[0, 1], sort=False):
            score = pooled[metric, label]
            interval = score.over_runs(values.to_numpy(), self.level)
            yield self._row(metric, label, interval, score.chance, **name, scope="mean", **whole)

        for fold, part in rows.groupby("fold", sort=False):
            about = {"headline": part["headline"].all(), "flat_folds": int(fold in flat)}
            yield from self._interval_rows(self.fixed(part), **name, scope=fold, **about)

    def _usual_guess(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Always giving the usual answer. It describes the cohort, and is not chance."""
        cases = rows.drop_duplicates(["fold", "sample_id"]).assign(seed=0)
        return cases.assign(**self.target.guess(cases["label"]))

    def _interval_rows(self, scores: Scores, **where: Any) -> Iterator[Row]:
        for (metric, label), score in scores.items():
            yield self._row(metric, label, score.interval(self.level), score.chance, **where)

    def _row(self, metric: str, label: str, interval: Row, chance: float, **where: Any) -> Row:
        if not metric_of(self.target, metric, label).has_interval:
            interval = interval | _NO_INTERVAL
        return where | {"metric": metric, "class": label} | interval | {"chance": chance}
