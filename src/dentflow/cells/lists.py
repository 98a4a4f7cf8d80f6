"""Labels that list several findings in one cell."""

import re
from collections.abc import Collection

import pandas as pd

from dentflow.cells.categories import tidy_categories
from dentflow.cells.findings import Findings, in_rows
from dentflow.cells.label_checks import misspelt
from dentflow.cells.missing import is_missing
from dentflow.cells.spelling import NO, YES, Likeness, lookalikes
from dentflow.common.errors import quoted
from dentflow.common.tables import plain, unguarded

NO_ITEM = "none"
_NOTHING = (NO_ITEM, "nil", "no", "no finding", "no findings", "-", "–", "—")
_ALSO_FINDINGS = ("missing", "empty")  # a missing tooth, an empty socket
_TICKS = {"x", "✓", "✔", "present"}
_SEPARATORS = r"[;|,+/&]"


def items_of(cells: pd.Series, separator: str) -> pd.Series:
    """Each finding in one spelling, under the index of its cell."""
    items = _parts(cells, separator)
    return items[~items.map(plain).isin(_NOTHING)]


def check_lists(cells: pd.Series, separator: str, trusted: Collection[str] = ()) -> Findings:
    findings, parts, items = Findings(), _parts(cells, separator), items_of(cells, separator)
    known = set(map(plain, trusted))

    def rows_with(chosen: pd.Series) -> str:
        return in_rows(chosen.groupby(level=0, sort=False).any())

    unknown = is_missing(items) & ~items.map(plain).isin([*known, *_ALSO_FINDINGS])
    if unknown.any():
        findings.problems.append(
            f"{rows_with(unknown)}: the label is {quoted(items[unknown].unique())}, which reads as "
            "a missing value; fill it in, or remove the row. For no finding, leave it empty"
        )
    denies = parts.map(plain).isin(_NOTHING) & parts.index.isin(items.index)
    if denies.any():
        findings.problems.append(
            f"{rows_with(denies)}: the label lists a finding beside "
            f"{quoted(parts[denies].unique())}; keep only one of the two"
        )
    items = items[~unknown]
    if (joined := items.isin(_joined_otherwise(set(items), known))).any():
        findings.problems.append(
            f"{rows_with(joined)}: {quoted(items[joined].unique())} seem to list several findings, "
            f"but the `separator` is {separator!r}; use one separator, and name it under `target`"
        )
    for pair in lookalikes(items[~joined]):
        if plain(pair.rarer) not in known and (pair.likeness is Likeness.SAME or pair.is_rare):
            findings.problems.append(misspelt(items, pair.rarer, pair.commoner))
    if without := len(cells) - cells.index.isin(items.index).sum():
        findings.notes.append(
            f"{without} labels name no finding; those cases count as having none."
        )
    return findings


def lists_from_flags(flags: pd.DataFrame, separator: str, findings: Findings) -> pd.Series:
    """From a column for each finding. A blank is a no only in a column that has no other no."""
    has = {}
    for name, cells in flags.items():
        answers = tidy_categories(cells).map(plain)
        has[name], is_no = answers.isin(YES | _TICKS), answers.isin(NO | {"absent"})
        if (unclear := ~has[name] & ~is_no & ((answers != "") | is_no.any())).any():
            findings.problems.append(
                f"{in_rows(unclear)}: {name} is {quoted(cells[unclear].unique())}, which is "
                "neither yes nor no; fill it in, or remove the row"
            )
        if separator in str(name):
            findings.problems.append(f"the column {name!r} has the separator in its name")
    rows = pd.DataFrame(has).to_numpy()
    return pd.Series([separator.join(flags.columns[row]) or NO_ITEM for row in rows], flags.index)


def _parts(cells: pd.Series, separator: str) -> pd.Series:
    """Also of a list as Python prints it."""
    bare = cells.astype(str).map(unguarded).str.replace(r"^\[(.*)\]$", r"\1", regex=True)
    parts = bare.str.split(separator.strip() or separator, regex=False).explode().astype(str)
    parts = parts.str.strip().str.replace(r"""^(['"])(.*)\1$""", r"\2", regex=True)
    parts = parts[parts != ""]
    return tidy_categories(parts) if len(parts) else parts


def _joined_otherwise(names: set[str], known: set[str]) -> list[str]:
    """The names that are other names with another mark between them."""
    single = known | set(map(plain, names))
    pieces = {
        name: {plain(piece) for piece in re.split(_SEPARATORS, name)} - {""} for name in names
    }
    return [
        name
        for name in names
        if plain(name) not in known
        and len(pieces[name]) > 1
        and (pieces[name] <= single or (re.search("[;|,]", name) and pieces[name] & single))
    ]
