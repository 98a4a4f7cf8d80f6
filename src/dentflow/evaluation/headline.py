"""Marking the headline rows, by a rule that never looks at a test score."""

import pandas as pd


def mark_headline(
    predictions: pd.DataFrame, model: str, history: pd.DataFrame | None = None
) -> pd.Series:
    """The named model; or, given training histories, each centre's best on validation patients."""
    chosen = pd.Series(model, index=predictions.index)
    if history is not None:
        kept = history[history["kept"] & (history["protocol"] == "cross_center")]
        for fold, runs in kept.groupby("fold"):
            best = runs.groupby("model", sort=False)["validation_macro_f1"].mean().idxmax()
            chosen[(predictions["protocol"] == "cross_center") & (predictions["fold"] == fold)] = (
                best
            )
    return predictions["model"] == chosen
