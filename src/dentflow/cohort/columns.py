"""The columns that manifests and feature tables share: who a row is, and its label."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from dentflow.cohort.numbers import BLANKS, parse_numbers
from dentflow.common.errors import InputError, quoted
from dentflow.common.layout import CLINICAL_PREFIX, Layout
from dentflow.common.tables import column_key, find_column, plain, read_user_table

IDENTITY = ("patient_id", "label", "center", "fold", "sample_id")
DESCRIPTION = ("synthetic", "sex", "age")
_SUMMARY_ROWS, _SUMMARY_WORDS = 5, {"total", "grand total", "sum", "mean", "average", "median"}
_OTHER_SPELLINGS = {"center": "centre", "sex": "gender"}


@dataclass
class Listing:
    """Rows under dentflow's column names, the user's other columns, and what is wrong or odd."""

    path: Path
    rows: pd.DataFrame
    others: pd.DataFrame
    problems: list[str]
    notes: list[str]


def read_listing(
    path: Path, layout: Layout, required: Sequence[str] = (), optional: Sequence[str] = ()
) -> Listing:
    roles = [*required, *optional, *IDENTITY, *DESCRIPTION]
    table = read_user_table(path, [layout.columns.get(role, role) for role in roles])
    needed = [*required, *["patient_id"] * (not layout.each_row_is_a_patient)]
    needed += ["label"] * layout.labelled
    found = _find_roles(table, roles, needed, layout, path)
    if table.empty:
        raise InputError(f"{path} has no rows below its header")
    rows = pd.DataFrame(
        {role: table[column] for role, column in found.items()}, table.index, dtype=str
    )
    # A column that is not needed may be blank throughout, but not in part.
    used_roles = [role for role in rows if role in needed or (rows[role] != "").any()]
    problems = [
        f"row {number}: {layout.columns.get(role, role)} is empty"
        for role in used_roles
        if role not in (*DESCRIPTION, *optional)
        for number in rows.index[rows[role] == ""]
    ]
    rows = rows.reindex(
        columns=[*rows.columns.union(IDENTITY + DESCRIPTION, sort=False)], fill_value=""
    )
    rows["synthetic"] = rows["synthetic"].map(plain).isin(["true", "yes", "1"])
    rows["age"], unread = (part["age"] for part in parse_numbers(rows[["age"]]))
    notes = [f"The age is no number in rows {quoted(rows.index[unread])}; it counts as unknown."]
    problems += [
        f"row {number} looks like a spreadsheet's summary ({cell!r}); remove it"
        for number, cell in table.iloc[-_SUMMARY_ROWS:, 0].items()
        if plain(cell).rstrip(":") in _SUMMARY_WORDS
    ]
    for role in ("label", "center", "fold", "sex"):
        rows[role] = _categories(rows[role])

    clinical = _named_columns(table, [*layout.clinical, *layout.categorical], path)
    ignored = _named_columns(table, layout.ignore, path)
    values = _clinical_values(table, clinical, layout, problems)
    used = [*found.values(), *clinical.values(), *ignored.values()]
    rows = rows.join(values.add_prefix(CLINICAL_PREFIX))
    return Listing(path, rows, table.drop(columns=used), problems, notes if unread.any() else [])


def name_samples(listing: Listing, default_ids: pd.Series) -> None:
    """Fill in the IDs that the table leaves out, and check all of them."""
    rows = listing.rows
    if (rows["sample_id"] == "").all():
        rows["sample_id"] = default_ids
    if (rows["patient_id"] == "").all():
        rows["patient_id"] = rows["sample_id"]
    else:
        listing.notes += _similar_ids(rows["patient_id"])
    repeated = rows[rows["sample_id"].duplicated(keep=False) & (rows["sample_id"] != "")]
    for sample, same in repeated.groupby("sample_id"):
        numbers = ", ".join(map(str, same.index))
        listing.problems.append(f"rows {numbers} all list {sample!r}; keep one")


def _find_roles(
    table: pd.DataFrame, roles: list[str], required: list[str], layout: Layout, path: Path
) -> dict[str, str]:
    found, renamed = {}, layout.columns
    for role in roles:
        name = renamed.get(role, role)
        column = find_column(table, name)
        if column is None and role not in renamed and role in _OTHER_SPELLINGS:
            column = find_column(table, _OTHER_SPELLINGS[role])
        # A column that the config gave another role is not also taken by its own name.
        taken = role not in renamed and column_key(name) in map(column_key, renamed.values())
        if column is not None and not taken:
            found[role] = column
    missing = [role for role in dict.fromkeys([*required, *renamed]) if role not in found]
    if missing:
        remedy = f"Name yours in the config, as in `columns: {{{missing[0]}: your_column}}`."
        if "patient_id" in missing:
            remedy += " If no patient has two rows, set `each_row_is_a_patient: true`."
        raise InputError(
            f"{path} has no column {quoted(renamed.get(role, role) for role in missing)}; "
            f"it has {quoted(table.columns, 30)}. {remedy}"
        )
    return found


def _named_columns(table: pd.DataFrame, names: Iterable[str], path: Path) -> dict[str, str]:
    found = {name: find_column(table, name) for name in names}
    if missing := [name for name, column in found.items() if column is None]:
        raise InputError(f"{path} has no column {quoted(missing)}")
    return {name: column for name, column in found.items() if column is not None}


def _clinical_values(
    table: pd.DataFrame, columns: dict[str, str], layout: Layout, problems: list[str]
) -> pd.DataFrame:
    """Numbers, except where a column is text, is declared categorical, or holds just 0 and 1."""
    text = pd.DataFrame({name: table[column] for name, column in columns.items()}, table.index)
    values, unread = parse_numbers(text)
    for name in columns:
        numbers = values[name].dropna()
        looks_coded = numbers.isin([0, 1]).all() or len(numbers) < unread[name].sum()
        if name in layout.categorical or (looks_coded and name not in layout.numeric):
            values[name] = _categories(text[name].astype(str)).mask(
                text[name].map(plain).isin(BLANKS - {"none"})
            )
        else:
            problems += not_numbers(text[name], unread[name])
    return values


def not_numbers(text: pd.Series, unread: pd.Series) -> list[str]:
    return [
        f"row {number}: {text.name} is {cell!r}, which is not clearly a number; "
        "write it as in 1234.5, or leave it blank"
        for number, cell in text[unread].items()
    ]


def _categories(values: pd.Series) -> pd.Series:
    """Merge values that differ only in case or spacing, under their commonest spelling."""
    tidy = values.map(lambda value: re.sub(r"^(\d+)[.,]0+$", r"\1", " ".join(value.split())))
    return tidy.groupby(tidy.map(plain)).transform(lambda same: same.mode().iloc[0])


def _similar_ids(patients: pd.Series) -> list[str]:
    alike: dict[str, list[str]] = {}
    for patient in sorted(set(patients)):
        alike.setdefault(re.sub(r"(?<!\d)0+(?=\d)", "", plain(patient)), []).append(patient)
    return [
        f"The patient IDs {quoted(same)} differ only by padding or case. They count as different "
        "patients; correct the manifest if they are one."
        for same in alike.values()
        if len(same) > 1
    ]
