"""How reports name and print things."""

from typing import Any

import numpy as np

PROTOCOL_NAMES = {
    "internal": "Cross-validation",
    "cross_center": "Across centres",
    "holdout": "Hold-out",
    "external": "External validation",
}
FLAT_MAP = " Its Grad-CAM map is flat: no region speaks for that class."


def number(value: float, digits: int = 3) -> str:
    return "undefined" if np.isnan(value) else f"{value:.{digits}f}".replace("-", "−")


def probability(value: float) -> str:
    """In whole percent, but never 0% or 100%: no model is certain."""
    if np.isnan(value):
        return ""
    text = f"{value:.0%}"
    return {"0%": "<1%", "100%": ">99%"}.get(text, text)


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


def cases(rows: Any) -> str:
    return f"{rows['sample_id'].nunique():,} cases of {rows['patient_id'].nunique():,} patients"
