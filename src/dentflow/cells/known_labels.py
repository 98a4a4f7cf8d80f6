"""The labels of new cases, in the spelling of the classes that a model knows."""

from collections.abc import Sequence

import pandas as pd

from dentflow.cells.findings import Findings, in_rows
from dentflow.cells.label_checks import check_labels, missing_labels, misspelt
from dentflow.cells.spelling import likeness
from dentflow.common.errors import quoted
from dentflow.common.tables import plain, unguarded


def as_known_classes(
    labels: pd.Series, classes: list[str], cohort_classes: Sequence[str], findings: Findings
) -> pd.Series:
    """After the checks that labels for training get. All are blank if none says anything.

    A model that sets one class against the rest needs the `cohort_classes` that it was trained on
    to know the rest. Without them, any label that passes the checks is among the rest, with a note.
    """
    known = {_key(name): name for name in classes}
    is_against_rest = classes[0] == f"not {classes[-1]}"
    if is_against_rest:
        known = {_key(name): classes[0] for name in cohort_classes} | known
    mapped = labels.map(_key).map(known)
    missing = missing_labels(labels)
    if missing.all() and mapped.isna().all():
        return pd.Series("", labels.index)

    findings.add(check_labels(labels, trusted=set(labels[mapped.notna()])))
    strangers = sorted(set(labels[mapped.isna() & ~missing]))
    may_be_the_rest = is_against_rest and not cohort_classes and (mapped == classes[-1]).any()
    if may_be_the_rest and strangers:
        # However often it occurs, a label that is close to the positive class is not the rest.
        typos = [misspelt(labels, n, classes[-1]) for n in strangers if likeness(n, classes[-1])]
        findings.problems += [typo for typo in typos if typo not in findings.problems]
        findings.notes.append(f"The labels {quoted(strangers, 30)} count as {classes[0]!r}.")
        mapped = mapped.fillna(classes[0])
    elif strangers:
        names = dict.fromkeys([*classes, *cohort_classes])
        remedy = f"; write {classes[0]!r} for another negative class" if is_against_rest else ""
        findings.problems.append(
            f"{in_rows(labels.isin(strangers))}: the labels {quoted(strangers)} are none of the "
            f"model's classes {quoted(names)}{remedy}"
        )
    return mapped


def _key(label: str) -> str:
    return plain(unguarded(label))  # a stored class may have kept a CSV's apostrophe
