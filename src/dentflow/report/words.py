"""How reports name and print things."""

import re
from typing import Any

import numpy as np

from dentflow.arms.features import EMBEDDING_COLUMN
from dentflow.common.layout import CLINICAL_PREFIX, UNRELIABLE
from dentflow.common.methods import EXTERNAL

PROTOCOL_NAMES = {
    "internal": "Cross-validation",
    "cross_center": "Across centres",
    "holdout": "Hold-out",
    EXTERNAL: "External validation",
}


def number(value: float, digits: int = 3) -> str:
    return "undefined" if np.isnan(value) else f"{value:.{digits}f}".replace("-", "−")


def probability(value: float) -> str:
    """In whole percent, but never 0% or 100%: no model is certain."""
    if np.isnan(value):
        return ""
    text = f"{value:.0%}"
    return {"0%": "<1%", "100%": ">99%"}.get(text, text)


def percent(setting: float) -> str:
    """Of a number that the user chose, so with all of its digits."""
    return f"{100 * setting:g}%"


def share(value: float) -> str:
    """Of counted cases, so it reads 0% or 100% only for none or all."""
    return f"{value:.0%}" if value in (0, 1) else probability(value)


def interval(row: Any, digits: int = 3) -> str:
    """A row's estimate with its limits on a second line."""
    estimate, low, high = (number(row[key], digits) for key in ("estimate", "low", "high"))
    return estimate if np.isnan(row["low"]) else f"{estimate}\n({low} to {high})"


def p_value(value: float, equals: str = "") -> str:
    if np.isnan(value):
        return ""
    return "< 0.001" if value < 0.001 else equals + number(value)


def is_embedding(feature: str) -> bool:
    return bool(re.search(EMBEDDING_COLUMN, feature))


def feature_in_words(feature: str) -> str:
    """A radiomic feature keeps its name, which is the one that papers use."""
    if feature.startswith(CLINICAL_PREFIX):
        return f"{feature.removeprefix(CLINICAL_PREFIX)} (clinical)"
    if is_embedding(feature):
        return re.sub(r"embedding_(?=\d+$)", "learned image feature ", feature)
    return re.sub(f"{UNRELIABLE}$", "the mask failed its check", feature)


def cases(rows: Any) -> str:
    return f"{rows['sample_id'].nunique():,} cases of {rows['patient_id'].nunique():,} patients"
