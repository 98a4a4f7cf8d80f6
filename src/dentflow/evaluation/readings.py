"""People's calls or scores, as rows of the predictions table."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from dentflow.cells.findings import Findings
from dentflow.cells.lists import NO_ITEM
from dentflow.cells.missing import is_missing
from dentflow.cells.numbers import parse_numbers
from dentflow.cells.spelling import NO, YES
from dentflow.common.errors import refuse
from dentflow.common.layout import READER_PREFIX
from dentflow.common.methods import READER
from dentflow.common.tables import plain
from dentflow.targets.target import Target

CALLS, SCORES = "calls", "scores"  # a reader's variant
_GRADE = r"(\d+) ?([a-d]?)"  # as BI-RADS 4a
_SCALES = "; for a binary study, a reader may also give yes and no, numbers, or grades such as 4a"


def readings(samples: pd.DataFrame, target: Target, cohort_classes: Sequence[str]) -> pd.DataFrame:
    """A row for each case that each reader read. A blank means that they did not."""
    tables = []
    for column in samples.filter(regex=f"^{READER_PREFIX}"):
        name, cells = column.removeprefix(READER_PREFIX), samples.set_index("sample_id")[column]
        if len(cells := _answered(cells, target)):
            rows = _read(name, cells, target, cohort_classes)
            tables.append(rows.assign(model=name, arm=READER, headline=False, reading=cells))
    return pd.concat(tables).rename_axis("sample_id").reset_index() if tables else pd.DataFrame()


def with_readings(rows: pd.DataFrame, read: pd.DataFrame) -> pd.DataFrame:
    """Adds the readings of the cases that were tested, under each one's protocol and fold."""
    if read.empty:
        return rows
    tested = rows[rows["headline"]].drop_duplicates(["protocol", "sample_id"])
    theirs = tested[["protocol", "fold", "seed", "sample_id"]].merge(read)
    return pd.concat([rows, theirs], ignore_index=True)


def _answered(cells: pd.Series, target: Target) -> pd.Series:
    """Among findings, a blank says that there is none, unless the column has a word for that."""
    answered = cells[~is_missing(cells)]
    if target.objective == "findings" and len(answered) and (target.labels(answered) != "").all():
        return cells[(cells == "") | ~is_missing(cells)].replace("", NO_ITEM)
    return answered


def _read(
    name: str, cells: pd.Series, target: Target, cohort_classes: Sequence[str]
) -> pd.DataFrame:
    findings = Findings()
    calls = target.recognised(cells, cohort_classes, findings)
    if not findings.problems:
        return _of_calls(target.labels(calls), target)
    scores = _as_scores(cells) if target.has_final_threshold else None
    if scores is None:
        hint = _SCALES if target.has_final_threshold else ""
        refuse(f"the reader {name!r} must use the study's labels{hint}", findings.problems)
    assert scores is not None
    negative, positive = target.classes
    if scores.isin([0, 1]).all() or scores.nunique() == 2:
        is_called = scores == (1 if scores.isin([0, 1]).all() else scores.max())
        return _of_calls(is_called.map({True: positive, False: negative}), target)
    if not scores.between(0, 1).all():
        scores = (scores.rank(method="dense") - 0.5) / scores.nunique()
    columns = dict(zip(target.score_columns, (1 - scores, scores), strict=True))
    return pd.DataFrame({"variant": SCORES, "predicted": "", **columns})


def _of_calls(calls: pd.Series, target: Target) -> pd.DataFrame:
    """A call is a prediction without any doubt."""
    codes, distinct = pd.factorize(calls)
    certain = pd.DataFrame(target.guess(pd.Series([call])) for call in distinct)
    return certain.iloc[codes].set_axis(calls.index).assign(variant=CALLS)


def _as_scores(cells: pd.Series) -> pd.Series | None:
    """Higher speaks for the positive class."""
    words = cells.map(plain)
    if words.isin(YES | NO).all():
        return words.isin(YES).astype(float)
    numbers = parse_numbers(cells.str.removesuffix("%").str.strip().to_frame())[0].iloc[:, 0]
    if numbers.notna().all():
        return numbers
    grades = words.map(_grade)
    return grades if grades.notna().all() else None


def _grade(word: str) -> float:
    match = re.fullmatch(_GRADE, word)
    return int(match[1]) + " abcd".index(match[2] or " ") / 10 if match else np.nan
