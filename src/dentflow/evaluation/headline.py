"""Marking the headline rows, by a rule that never looks at a test score."""

from collections.abc import Sequence

import pandas as pd

from dentflow.evaluation.predictions import METHOD


def validation_score(history: pd.DataFrame) -> str:
    """The column by which networks chose their epoch. Higher is better."""
    (column,) = history.filter(regex="^validation_(?!loss)")
    return column


def mark_headline(
    predictions: pd.DataFrame, named: Sequence[Sequence[str]], history: pd.DataFrame | None = None
) -> pd.Series:
    """The named methods; or, given histories, each centre's best on its validation patients."""
    methods = pd.MultiIndex.from_frame(predictions[METHOD])
    marked = pd.Series(methods.isin([tuple(method) for method in named]), predictions.index)
    if history is not None:
        kept = history[history["kept"] & (history["protocol"] == "cross_center")]
        for fold, runs in kept.groupby("fold"):
            best = runs.groupby("model", sort=False)[validation_score(history)].mean().idxmax()
            there = (predictions["protocol"] == "cross_center") & (predictions["fold"] == fold)
            marked[there] = predictions.loc[there, "model"] == best
    return marked
