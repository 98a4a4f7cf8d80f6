"""Labels that are measured numbers, with or without their unit."""

import re

import numpy as np
import pandas as pd

from dentflow.cells.findings import Findings, in_rows
from dentflow.cells.missing import MISSING_CODES, is_missing, missing_problems
from dentflow.cells.numbers import parse_numbers
from dentflow.common.errors import quoted
from dentflow.common.tables import unguarded

_FAR = 1  # beyond all other values, in their whole range
_FEWEST_TO_JUDGE = 10


def measured(labels: pd.Series, unit: str) -> pd.Series:
    """NaN where a cell is no clear number."""
    bare = labels.astype(str).map(unguarded)
    if unit:
        bare = bare.str.replace(rf"(?i)\s*{re.escape(unit)}$", "", regex=True)
    return parse_numbers(bare.to_frame())[0].iloc[:, 0]


def measurement_findings(labels: pd.Series, unit: str) -> Findings:
    values, missing = measured(labels, unit), is_missing(labels)
    findings = Findings(missing_problems(labels, missing, "the label"))
    if (labels == "").any():
        findings.problems.append(f"{in_rows(labels == '')}: the label is empty")
    if (unread := values.isna() & ~missing).any():
        findings.problems.append(
            f"{in_rows(unread)}: a continuous label must be a clear number, but these are "
            f"{quoted(labels[unread].unique())}; write them as in -1234.5"
            + (f", in {unit}" if unit else ", with any unit under `target`")
        )
    for code in (code for code in MISSING_CODES if (values == code).any()):
        if _is_out_of_place(code, values.dropna()):
            findings.problems.append(
                f"{in_rows(values == code)}: the label {code} lies far from all others, and reads "
                "as a code for a missing value; fill it in, or remove the row"
            )
    return findings


def _is_out_of_place(code: int, values: pd.Series) -> bool:
    others = values[~values.isin([each for each in MISSING_CODES if abs(each) >= abs(code)])]
    if others.nunique() < _FEWEST_TO_JUDGE:
        return False
    gap = max(others.min() - code, code - others.max())
    is_only_negative = code < 0 < others.min() and gap > np.ptp(others) / _FEWEST_TO_JUDGE
    return bool(gap > _FAR * np.ptp(others) or is_only_negative)
