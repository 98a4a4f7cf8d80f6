"""Labels that would silently become a class of their own, or count as negative."""

import re
from collections.abc import Collection

import pandas as pd

from dentflow.cells.findings import Findings, in_rows
from dentflow.cells.missing import MISSING_CODES, is_missing, missing_problems
from dentflow.cells.spelling import NO, Likeness, lookalikes
from dentflow.common.errors import quoted
from dentflow.common.tables import plain

_ABSENCE = NO | {"healthy", "normal", "sound", "control", "absent", "intact"}
_ALSO_FINDINGS = ("missing", "empty", "nat", "tbc")  # a missing tooth, an empty socket
_DOUBTFUL = {*_ALSO_FINDINGS, "none", "nil", *map(str, MISSING_CODES)}
_RARE_SHARE = 1 / 3  # of what each class would have if all were even
_LIST_MARKS, _JOINING_MARKS = r"[;|]", r"[;|,+/&]| and "


def check_labels(labels: pd.Series, trusted: Collection[str] = ()) -> Findings:
    """The `trusted` labels are classes whatever they look like, as those of a saved model are."""
    findings = Findings()
    missing = missing_labels(labels) & ~labels.isin(trusted)
    findings.problems += missing_problems(labels, missing, "the label")
    labels = labels[~missing]
    for pair in lookalikes(labels):
        if pair.rarer in trusted:
            continue
        if pair.likeness is Likeness.SAME or pair.is_rare:
            findings.problems.append(misspelt(labels, pair.rarer, pair.commoner))
        else:
            findings.notes.append(
                f"The labels {pair.commoner!r} and {pair.rarer!r} look alike, and count as two "
                "classes; correct the table if they are one."
            )
    _check_lists(labels, trusted, findings)
    return findings


def negative_classes(labels: pd.Series, positive: str | None) -> list[str]:
    """For a binary study, a line that lets the user see what is set against its positive class."""
    if positive is None:
        return []
    counts = labels[labels.map(plain) != plain(positive)].value_counts().sort_index()
    listed = ", ".join(f"{name} {count}" for name, count in counts.items())
    return [f"positive: {positive}; negative: {listed}"]


def misspelt(labels: pd.Series, label: str, meant: str) -> str:
    return (
        f"{in_rows(labels == label)}: the label {label!r} looks like another spelling of "
        f"{meant!r}; correct it. If it is a class of its own, give it a more distinct name"
    )


def missing_labels(labels: pd.Series) -> pd.Series:
    """Which labels say that the class is not known."""
    missing = is_missing(labels)
    counts = labels[labels != ""].value_counts()
    rare = counts.index[counts < _RARE_SHARE * counts.mean()]
    for label in [name for name in counts.index if plain(name) in _DOUBTFUL]:
        others = [name for name in counts.index if name != label]
        if plain(label) in _ALSO_FINDINGS:
            missing[labels == label] = label in rare or not others
        elif label in rare and len(others) > 1 and _stands_for_missing(label, others):
            missing[labels == label] = True
    return missing


def _stands_for_missing(label: str, others: list[str]) -> bool:
    """Whether a rare `none` or `99` is out of place among the other classes."""
    if plain(label) in ("none", "nil"):
        is_from_python = label == "None" and not any(name[0].isupper() for name in others)
        return is_from_python or any(plain(name) in _ABSENCE for name in others)
    numbers = pd.to_numeric(pd.Series(others), errors="coerce").dropna()
    return bool((numbers >= 0).all() if int(label) < 0 else (numbers < int(label) / 2).all())


def _check_lists(labels: pd.Series, trusted: Collection[str], findings: Findings) -> None:
    """`a;b` names two findings. As a class of its own, it would count as a case without `a`."""
    names = sorted(set(labels))
    parts = {name: _parts(name) for name in names}
    single = {plain(name) for name in [*names, *trusted]}
    lists = [name for name in names if len(parts[name]) > 1 and name not in trusted]
    refused: list[str] = []
    noted: list[str] = []
    for name in lists:
        if re.search(_LIST_MARKS, name):
            overlaps = any(parts[name] & parts[other] for other in names if other != name)
            (refused if overlaps or parts[name] & single else noted).append(name)
        elif re.fullmatch(r"[\d,]+", name):  # two codes, or a decimal comma
            if parts[name] <= single:
                noted.append(name)
        elif parts[name] & single:
            (refused if parts[name] <= single else noted).append(name)
    if refused:
        findings.problems.append(
            f"{in_rows(labels.isin(refused))}: the labels {quoted(refused)} list several classes, "
            "but a case can have only one. Give each row one class, or give the study "
            "`target: {kind: multilabel}`"
        )
    if noted:
        findings.notes.append(
            f"The labels {quoted(noted)} seem to list several findings. Each counts as one class, "
            "apart from its parts."
        )


def _parts(label: str) -> set[str]:
    return {part.strip(" []'\"") for part in re.split(_JOINING_MARKS, plain(label))} - {""}
