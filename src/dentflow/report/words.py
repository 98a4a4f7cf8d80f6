"""How reports name and print things."""

from collections.abc import Iterable
from typing import Any

import numpy as np

PROTOCOL_NAMES = {
    "internal": "Cross-validation",
    "cross_center": "Across centres",
    "holdout": "Hold-out",
}
FLAT_MAP = " Its Grad-CAM map is flat: no region speaks for that class."
GLOSSARY = [
    "Interval: the range in which the final model's score on new patients like these lies, at the "
    "stated level. It comes from resampling whole patients, and in cross-validation it is widened "
    "for the variation from training.",
    "Unclear: the data neither show an effect nor rule one out. There may be one.",
    "Recall, or sensitivity: of the cases that truly have a class, the share that was found.",
    "Precision: of the cases called a class, the share that truly have it.",
    "Specificity: of the cases without a class, the share that was cleared.",
    "Macro-F1: a blend of precision and recall, averaged so that rare classes count as much as "
    "common ones. 1 is perfect.",
    "AUC: the chance that a case with the class is ranked above one without. 0.5 is a coin toss.",
    "PR-AUC: precision averaged over all levels of recall.",
    "MCC: the correlation between calls and truth. 0 is guessing, 1 is perfect.",
    "Brier score: the mean squared error of the probabilities. Lower is better.",
    "Calibration slope, intercept, and observed to expected: 1, 0 and 1 mean that probabilities "
    "can be taken at their word. A slope under 1 means that they are too extreme.",
    "Call: with two classes, a case is called positive above a threshold that is set on training "
    "patients. For a rare class that threshold is often well under 50%.",
    "Radiomics: measures of a region's shape, brightness and texture.",
    "Embedding: the numbers that a network reduces an image to, before it decides.",
    "SHAP value: how far one feature moved one case's score from the usual.",
]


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


def listed(items: Iterable[str]) -> str:
    *first, last = list(items) or ["none"]
    return f"{', '.join(first)} and {last}" if first else last


def cases(rows: Any) -> str:
    return f"{rows['sample_id'].nunique():,} cases of {rows['patient_id'].nunique():,} patients"
