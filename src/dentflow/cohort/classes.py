"""Merging labels into classes, and leaving out the rest."""

from collections.abc import Mapping, Sequence

import pandas as pd

from dentflow.cells.categories import tidy_categories
from dentflow.cells.findings import Findings
from dentflow.cells.missing import is_missing
from dentflow.common.errors import quoted
from dentflow.common.tables import plain


def in_classes(
    labels: pd.Series, classes: Mapping[str, Sequence[str]], findings: Findings, needs_all: bool
) -> pd.Series:
    """The class of each row that stays."""
    labels = tidy_categories(labels)
    names = _class_of_each_label(classes)
    merged = labels.map(plain).map(names)
    if len(rest := labels[merged.isna()].value_counts().sort_index()):
        counts = ", ".join(f"{label!r} {count}" for label, count in rest.items())
        findings.notes.append(f"`classes` leaves out {rest.sum()} cases: {counts}.")
    if not needs_all:
        return merged.dropna()
    if empty := [name for name in classes if not (merged == name).any()]:
        findings.problems.append(
            f"no case belongs to {quoted(empty)} of `classes`; the labels are "
            f"{quoted(sorted(set(labels)), 40)}"
        )
    elif absent := sorted(names.keys() - set(labels.map(plain))):
        findings.notes.append(f"No case has the labels {quoted(absent)}, which `classes` lists.")
    return merged.dropna()


def merged_if_labels(cells: pd.Series, classes: Mapping[str, Sequence[str]]) -> pd.Series:
    """A reader's calls, as classes. Scores on another scale stay as they are."""
    names = {plain(name): name for name in classes} | _class_of_each_label(classes)
    merged = cells.map(plain).map(names)
    return merged.fillna(cells).astype(str) if is_missing(cells[merged.isna()]).all() else cells


def _class_of_each_label(classes: Mapping[str, Sequence[str]]) -> dict[str, str]:
    return {plain(label): name for name, members in classes.items() for label in members}
