"""How reports name and print things."""

from typing import Any

import numpy as np

PROTOCOL_NAMES = {
    "internal": "Cross-validation",
    "cross_center": "Across centres",
    "holdout": "Hold-out",
}
FLAT_MAP = " Its Grad-CAM map is flat: no region speaks for that class."


def number(value: float, digits: int = 3) -> str:
    return "undefined" if np.isnan(value) else f"{value:.{digits}f}".replace("-", "−")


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
