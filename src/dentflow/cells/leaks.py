"""Columns that hold the outcome in another form, and would give a perfect, worthless model."""

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from scipy.sparse.csgraph import connected_components

from dentflow.cells.findings import Findings
from dentflow.cells.missing import MISSING_CODES
from dentflow.common.errors import quoted

_FEWEST_CASES, _FEWEST_ON_A_SIDE = 10, 3
# How seldom any column of the table may match by luck. A mostly blank one must do far better.
_LUCK, _LUCK_IF_SPARSE = 0.01, 1e-6
_GRADES_FOR_EACH_CLASS, _GRADES_OF_A_SCALE = 3, 12
_CASES_FOR_EACH_CODE, _CASES_IN_A_STRETCH = 3, 5
_SHARE_CODED_AS_MISSING = 0.1
_SUSPICIOUS_AUC, _SUSPICIOUS_CORRELATION = 0.97, 0.97
_MOST_CLASSES = 50  # more are measurements


def check_leaks(values: pd.DataFrame, rows: pd.DataFrame, remedy: str) -> Findings:
    """Refuse a column whose few values tell some classes from the rest, without a single error.

    That covers any study's `positive`. A measurement that separates the classes may be real, so it
    only gets a note.
    """
    findings, labelled = Findings(), rows["label"] != ""
    values, rows = values[labelled], rows[labelled]
    classes, names = pd.factorize(rows["label"], sort=True)
    if values.empty or not 1 < len(names) <= _MOST_CLASSES:
        return findings
    patients, distinct = pd.factorize(rows["patient_id"])[0], values.nunique()
    is_coded = distinct <= max(_GRADES_OF_A_SCALE, len(rows) / _CASES_FOR_EACH_CODE)
    is_blank_in_a_class = values.isna().groupby(classes).all().any() & (distinct > 1)
    tries = int((is_coded | values.isna().any()).sum())

    def told_by(column: pd.Series) -> list[str]:
        return list(names[_classes_told(column, classes, patients, tries)])

    faults = {}
    for name in values.columns[is_coded | is_blank_in_a_class]:
        if is_coded[name] and (told := told_by(_without_codes(values[name]))):
            faults[name] = f"gives away the class {quoted(told)}"
            if len(told) == len(names):
                faults[name] = "is a copy of the label, in other values"
        elif is_blank_in_a_class[name] and told_by(values[name].isna()):
            faults[name] = "gives away the label by where it is blank"
    findings.problems += [f"column {name!r} {fault}; {remedy}" for name, fault in faults.items()]
    measured = values.drop(columns=list(faults)).select_dtypes("number")
    if suspects := _nearly_perfect(measured, rows["label"]):
        findings.notes.append(
            f"Each of the columns {quoted(suspects)} alone tells a class from the rest almost "
            "perfectly. Make sure that it was measured without knowing the outcome."
        )
    return findings


def check_measured_leaks(values: pd.DataFrame, labels: pd.Series, remedy: str) -> Findings:
    """Refuse a column that is a measured label in another unit, or rounded."""
    findings, numbers = Findings(), values.select_dtypes("number")[labels.notna()]
    numbers = numbers.loc[:, (numbers.count() >= _FEWEST_CASES) & (numbers.nunique() > 2)]
    if numbers.empty or labels.nunique() < 2:
        return findings
    suspects = []
    for name, column in numbers.items():
        pairs = pd.DataFrame({"column": column, "label": labels}).dropna()
        agreement = pairs.corr(method="spearman").iloc[0, 1]
        if abs(agreement) >= _SUSPICIOUS_CORRELATION:
            pairs["column"] *= np.sign(agreement)
            if pairs.sort_values(["label", "column"])["column"].is_monotonic_increasing:
                findings.problems.append(
                    f"column {name!r} is a copy of the label, in other values; {remedy}"
                )
            else:
                suspects.append(name)
    if suspects:
        findings.notes.append(
            f"Each of the columns {quoted(suspects)} alone follows the label almost perfectly. "
            "Make sure that it was measured without knowing the outcome."
        )
    return findings


def _without_codes(column: pd.Series) -> pd.Series:
    """A few 99s or -1s at the end of a scale are blanks."""
    if not is_numeric_dtype(column):
        return column
    coded = column.isin({column.min(), column.max()} & set(MISSING_CODES))
    is_few = 0 < coded.mean() <= _SHARE_CODED_AS_MISSING and column.nunique() > 2
    return column.mask(coded) if is_few else column


def _classes_told(
    column: pd.Series, classes: np.ndarray, patients: np.ndarray, tries: int
) -> list[int]:
    """The classes that are set apart from others by their values, and not by luck."""
    codes, levels = pd.factorize(column, sort=True)
    known = codes >= 0
    is_used = np.zeros((len(levels), classes.max() + 1), bool)
    is_used[codes[known], classes[known]] = True
    if is_used.all(axis=1).any():
        return []
    # Classes that share a value, directly or through another class, are on one side.
    count, sides = connected_components(is_used.T @ is_used, directed=False)
    # A patient's rows repeat both the label and a value such as the age, so they count once.
    cases = np.unique(np.column_stack([codes, classes, patients])[known], axis=0)
    sizes = np.bincount(cases[:, 0])
    luck = (_LUCK if known.mean() > 0.5 else _LUCK_IF_SPARSE) / tries
    told = []
    for side in range(count):
        members = np.flatnonzero(sides == side)
        inside = is_used @ (sides == side)
        if _is_beyond_luck(sizes, inside, luck) and _are_codes(levels, sizes, inside, len(sides)):
            told.append(members.tolist())
    alone = [members[0] for members in told if len(members) == 1]
    return alone or min(told, key=len, default=[])


def _is_beyond_luck(sizes: np.ndarray, inside: np.ndarray, luck: float) -> bool:
    """Whether labels drawn at random would seldom keep the cases of each value together."""
    total, members = sizes.sum(), sizes[inside].sum()
    if total < _FEWEST_CASES or min(members, total - members) < _FEWEST_ON_A_SIDE:
        return False
    share = members / total
    together = np.logaddexp(sizes * np.log(share), sizes * np.log1p(-share))
    return bool(together.sum() < np.log(luck))


def _are_codes(levels: pd.Index, sizes: np.ndarray, inside: np.ndarray, classes: int) -> bool:
    """Words and short scales are codes. So are numbers at which a class comes and goes."""
    if not is_numeric_dtype(levels) or len(levels) <= _GRADES_FOR_EACH_CLASS * classes:
        return True
    if (levels.to_numpy() % 1 != 0).any():
        return False
    stretches = np.bincount(np.cumsum(np.diff(inside, prepend=inside[0])), weights=sizes)
    # On a measurement, a class has one stretch, with the other classes below and above it.
    return len(levels) <= _GRADES_OF_A_SCALE or (stretches >= _CASES_IN_A_STRETCH).sum() > 3


def _nearly_perfect(values: pd.DataFrame, labels: pd.Series) -> list[str]:
    ranks = values.rank()
    members = ranks.notna().groupby(labels).sum()
    rest = members.sum() - members
    aucs = (ranks.groupby(labels).sum() - members * (members + 1) / 2) / (members * rest)
    is_judged = (members >= _FEWEST_CASES) & (rest >= _FEWEST_CASES)
    return list(values.columns[(is_judged & (np.maximum(aucs, 1 - aucs) >= _SUSPICIOUS_AUC)).any()])
