"""People beside the model, on the cases that they read."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from dentflow.evaluation.bootstrap import PatientBootstrap
from dentflow.evaluation.flat_folds import level_flat_folds
from dentflow.evaluation.intervals import INTERVAL, Score, holm
from dentflow.evaluation.metric_sets.metric import Metric
from dentflow.evaluation.metric_sets.numbers import NUMBERS
from dentflow.evaluation.metrics import (
    OVERALL,
    metric_of,
    metrics_of,
    reported_metrics,
    spoken_name,
)
from dentflow.evaluation.predictions import METHOD, typed_table
from dentflow.evaluation.readings import SCORES
from dentflow.evaluation.screening import sensitivity_at
from dentflow.evaluation.verdicts import UNCLEAR, Judge, Verdict, place_in_words, verdict_table

MATCHED = "matched_sensitivity"  # the model's, at the reader's specificity
_CASE = ["fold", "sample_id"]
_RANK_CORRELATION = NUMBERS.overall["rank_correlation"]


@dataclass(frozen=True)
class _Contest:
    """The model's and one reader's scores on the same cases and resamples."""

    rows: pd.DataFrame  # the reader's
    scores: dict[str, tuple[Score, Score]]  # the model's and theirs, by metric; the first decides
    ranking: Score

    @property
    def method(self) -> Any:
        return tuple(self.rows[METHOD].iloc[0])

    @property
    def deciding(self) -> str:
        return next(iter(self.scores))


def reader_tables(judge: Judge, lead: pd.DataFrame, read: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """`readers` and `agreement`, and the readers' rows of `metrics` and `verdicts`."""
    level, metrics, differences, agreements = judge.scorer.level, [], [], []
    verdicts: list[Verdict] = []
    for protocol, rows in read.groupby("protocol", sort=False):
        model = lead[lead["protocol"] == protocol]
        bootstrap, by_reader = judge.scorer.bootstrap(model), dict(iter(rows.groupby("model")))
        contests = [_contest(judge, bootstrap, model, theirs) for theirs in by_reader.values()]
        verdicts += _verdicts(judge, protocol, contests)
        for contest in contests:
            where = {"protocol": protocol, **dict(zip(METHOD, contest.method, strict=True))}
            where |= {"scope": "pooled", "headline": False, "flat_folds": 0, "class": OVERALL}
            metrics += [
                where | {"metric": metric, "chance": score.chance} | score.interval(level)
                for metric, (_, score) in contest.scores.items()
                if metric != MATCHED
            ]
            sizes = len(contest.rows), contest.rows["group"].nunique()
            for metric, (ours, theirs) in contest.scores.items():
                difference = ours.minus(theirs).interval(level).values()
                names = protocol, where["model"], metric
                differences.append((*names, *sizes, ours.estimate, theirs.estimate, *difference))
        for (first, one), (second, other) in combinations({"": model, **by_reader}.items(), 2):
            if len(both := one.merge(other, on=_CASE, suffixes=("", "_other"))):
                measure, score = _agreement(judge, bootstrap, both)
                count = len(both.drop_duplicates(_CASE))
                limits = score.interval(level).values()
                agreements.append((protocol, second, first, measure, count, *limits))
    return {
        "metrics": pd.DataFrame(metrics),
        "verdicts": verdict_table(verdicts),
        "readers": typed_table(
            differences,
            ["protocol", "reader", "metric"],
            ["cases", "patients", "of_model", "of_reader", *INTERVAL],
        ),
        "agreement": typed_table(
            agreements, ["protocol", "reader", "other_reader", "measure"], ["cases", *INTERVAL]
        ),
    }


def _contest(
    judge: Judge, bootstrap: PatientBootstrap, model: pd.DataFrame, rows: pd.DataFrame
) -> _Contest:
    scorer, target = judge.scorer, judge.scorer.target
    same = model.merge(rows[[*_CASE, "predicted"]], on=_CASE, suffixes=("", "_other"))
    ours, theirs = scorer.pooled(same, bootstrap), scorer.fixed(rows, bootstrap)
    gives_scores = rows["variant"].iloc[0] == SCORES
    metrics = [name for name in metrics_of(target).of_calls if name in reported_metrics(target)]
    metrics = [target.ranking_metric] if gives_scores else metrics
    scores = {name: (ours[name, OVERALL], theirs[name, OVERALL]) for name in metrics}
    if target.has_final_threshold and not gives_scores:
        # Calls are one point, whose "AUC" would lose to any curve through it.
        def matched(run: pd.DataFrame, weights: np.ndarray) -> np.ndarray:
            truth, called = (target.encoded(run[c]) == 1 for c in ("label", "predicted_other"))
            specificity = (~truth & ~called) @ weights / (~truth @ weights)
            return sensitivity_at(
                run[target.score_columns[1]].to_numpy(), truth, weights, specificity
            )

        our_sensitivity, their_sensitivity = scores["sensitivity"]
        values = bootstrap.statistic(level_flat_folds(same, target), matched)
        scores = {MATCHED: (replace(our_sensitivity, values=values), their_sensitivity)} | scores
    return _Contest(rows, scores, theirs[scorer.ranking])


def _verdicts(judge: Judge, protocol: str, contests: list[_Contest]) -> Iterator[Verdict]:
    """With Holm's correction over the readers."""
    pairs = [contest.scores[contest.deciding] for contest in contests]
    adjusted = holm(np.array([ours.minus(theirs).p_value(0) for ours, theirs in pairs]))
    for contest, (ours, theirs), p in zip(contests, pairs, adjusted, strict=True):
        measure = "sensitivity at that reader's specificity"
        if contest.deciding != MATCHED:
            measure = spoken_name(judge.scorer.target, contest.deciding)
        pair = "reader", judge.lead, contest.method
        verdict = judge.comparison(protocol, pair, ours, theirs, p, measure)
        verdict |= {"metric": contest.deciding, "family": ""}
        if contest.ranking.interval(judge.scorer.level)["high"] < contest.ranking.chance:
            sentence = (
                f"{place_in_words(protocol)}, {judge.name(*contest.method)} did clearly worse than "
                "chance, so no comparison is made. Check whether that column runs the other way."
            )
            verdict |= {"answer": UNCLEAR, "p": np.nan, "sentence": sentence}
        yield verdict


def _agreement(judge: Judge, bootstrap: PatientBootstrap, both: pd.DataFrame) -> tuple[str, Score]:
    target = judge.scorer.target
    metrics = metrics_of(target)
    by_rank = (both[["variant", "variant_other"]] == SCORES).any(axis=None)
    metric: Metric = metrics.agreement or metric_of(target, target.primary_metric)
    metric = _RANK_CORRELATION if by_rank else metric

    def compute(run: pd.DataFrame, weights: np.ndarray) -> np.ndarray:
        if by_rank:
            risk = target.score_columns[1]
            one, other = run[risk].to_numpy(), run[f"{risk}_other"].to_numpy()
            return metric.compute(NUMBERS.tally(one, other, np.zeros((len(run), 3)), weights))
        calls, others = (target.encoded(run[name]) for name in ("predicted", "predicted_other"))
        scores = run[target.score_columns].to_numpy(float)
        return metric.compute(metrics.tally(others, calls, scores, weights))

    values = bootstrap.statistic(both, compute)
    bounds, patients = metric.bounds(len(target.classes)), both["group"].nunique()
    return metric.title, Score(values, bounds, patients, unit=values[0] if metric.unit else 1.0)
