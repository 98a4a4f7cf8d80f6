"""How reports name and print things."""

from typing import Any

import numpy as np

METRIC_NAMES = {
    "macro_f1": "Macro-F1",
    "mcc": "MCC",
    "balanced_accuracy": "Balanced accuracy",
    "accuracy": "Accuracy",
    "auc": "AUC",
    "macro_pr_auc": "Macro PR-AUC",
    "brier": "Brier score",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "pr_auc": "PR-AUC",
}
PROTOCOL_NAMES = {
    "internal": "Cross-validation",
    "cross_center": "Across centres",
    "holdout": "Hold-out",
}
GLOSSARY = [
    "95% interval: the range of scores to expect from other samples of patients like these. "
    "It comes from resampling whole patients, and does not include retraining.",
    "Recall, or sensitivity: of the cases that truly have a class, the share that was found.",
    "Precision: of the cases called a class, the share that truly have it.",
    "Specificity: of the cases without a class, the share that was cleared.",
    "Macro-F1: a blend of precision and recall, averaged so that rare classes count as much as "
    "common ones. 1 is perfect.",
    "AUC: the chance that a case with the class is ranked above one without. 0.5 is a coin toss.",
    "PR-AUC: precision averaged over all levels of recall.",
    "MCC: the correlation between calls and truth. 0 is guessing, 1 is perfect.",
    "Brier score: the mean squared error of the probabilities. Lower is better.",
]


def number(value: float, digits: int = 3) -> str:
    return "undefined" if np.isnan(value) else f"{value:.{digits}f}".replace("-", "−")


def interval(row: Any, digits: int = 3) -> str:
    """A row's estimate with its limits on a second line."""
    estimate, low, high = (number(row[key], digits) for key in ("estimate", "low", "high"))
    return estimate if np.isnan(row["low"]) else f"{estimate}\n({low} to {high})"


def sentence_interval(row: Any) -> str:
    estimate, low, high = (number(row[key], 2) for key in ("estimate", "low", "high"))
    return f"{estimate} (95% interval {low} to {high})"


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else number(value)


def cases(rows: Any) -> str:
    return f"{rows['sample_id'].nunique():,} cases of {rows['patient_id'].nunique():,} patients"
