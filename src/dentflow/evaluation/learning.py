"""The learning curve: the score on the same test patients, by how many were learned from."""

import pandas as pd

from dentflow.evaluation.intervals import INTERVAL
from dentflow.evaluation.predictions import typed_table
from dentflow.evaluation.verdicts import Judge, verdict_table
from dentflow.splits.protocols import learning_divisor

_HALF = "itself on half of the training patients", "", ""


def learning_tables(
    judge: Judge, lead: pd.DataFrame, smaller: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """`lead` holds the internal folds' rows, and `smaller` those of the curve's own fits."""
    scorer, records, verdicts = judge.scorer, [], []
    if len(smaller):
        whole = lead[lead["seed"].isin(smaller["seed"])]
        sizes = dict(iter(smaller.groupby(smaller["fold"].map(learning_divisor))))
        scores = {
            divisor: scorer.pooled(rows.assign(protocol="internal"))[scorer.primary]
            for divisor, rows in ({1: whole} | sizes).items()
        }
        everyone, folds = whole["group"].nunique(), whole["fold"].nunique()
        trained = everyone * (folds - 1) / folds
        records = [
            (
                scorer.target.primary_metric,
                1 / n,
                trained // n,
                *score.interval(scorer.level).values(),
            )
            for n, score in reversed(scores.items())
        ]
        p, pair = scores[1].minus(scores[2]).p_value(0), ("half_the_patients", judge.lead, _HALF)
        verdicts = [judge.comparison("internal", pair, scores[1], scores[2], p) | {"family": ""}]
    curve = typed_table(records, ["metric"], ["share", "patients", *INTERVAL])
    return {"learning_curve": curve, "verdicts": verdict_table(verdicts)}
