"""The labels most likely to be wrong, by models that never saw them. Nothing is relabelled."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from dentflow.targets.target import Target

Doubts = tuple[Any, np.ndarray]  # each case's suggested label, and the score against its own


def _class(rows: pd.DataFrame, target: Target) -> Doubts:
    """The probability of all other classes."""
    probabilities, labels = rows[target.score_columns].to_numpy(), target.encoded(rows["label"])
    suggested = np.array(target.classes)[probabilities.argmax(axis=1)]
    return suggested, 1 - probabilities[np.arange(len(rows)), labels]


def _grade(rows: pd.DataFrame, target: Target) -> Doubts:
    """The probability of a lower grade or of a higher one, whichever is greater."""
    probabilities, labels = rows[target.score_columns].to_numpy(), target.encoded(rows["label"])
    steps = np.arange(len(target.classes)) - labels[:, None]
    lower, higher = ((probabilities * side).sum(axis=1) for side in (steps < 0, steps > 0))
    median = (probabilities.cumsum(axis=1) >= 0.5).argmax(axis=1)
    return np.array(target.classes)[median], np.maximum(lower, higher)


def _findings(rows: pd.DataFrame, target: Any) -> Doubts:
    """The highest probability that one finding is the other way."""
    probabilities = rows[target.score_columns].to_numpy()
    doubt = np.abs(target.encoded(rows["label"]) - probabilities).max(axis=1)
    return target.joined(probabilities > 0.5), doubt


def _number(rows: pd.DataFrame, target: Target) -> Doubts:
    """The error, in units of the way from the estimate to the end of the case's interval."""
    estimate, low, high = rows[target.score_columns].to_numpy().T
    error = rows["label"].to_numpy() - estimate
    reach = np.where(error > 0, high - estimate, estimate - low).clip(np.finfo(float).eps)
    return np.where(abs(error) > reach, estimate, rows["label"]), abs(error) / reach


_DOUBTS: dict[str, Callable[[pd.DataFrame, Any], Doubts]] = {
    "classes": _class,
    "grades": _grade,
    "findings": _findings,
    "numbers": _number,
}


def suspect_labels(lead: pd.DataFrame, target: Target) -> pd.DataFrame:
    """Of one protocol's rows, the cases where another label is likelier; the likeliest first."""
    by_case = lead.groupby(["sample_id", "patient_id", "label"], as_index=False)
    rows = by_case[target.score_columns].mean()  # over seeds
    suggested, score = _DOUBTS[target.scoring](rows, target)
    table = rows[["sample_id", "patient_id", "label"]].assign(suggested=suggested, score=score)
    doubted = table[table["suggested"] != table["label"]]
    return doubted.sort_values("score", ascending=False, kind="stable", ignore_index=True)
