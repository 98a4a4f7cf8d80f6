"""The columns that manifests and feature tables share: who a row is, and its label."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from dentflow.cells.categories import merged_categories, tidy_categories
from dentflow.cells.findings import Findings
from dentflow.cells.lists import lists_from_flags
from dentflow.cells.missing import is_missing, missing_problems
from dentflow.cohort.classes import in_classes, merged_if_labels
from dentflow.cohort.clinical import ages_in_years, clinical_values
from dentflow.cohort.patients import patient_ids
from dentflow.common.errors import InputError, quoted, refuse
from dentflow.common.layout import BOX_ROLES, CLINICAL_PREFIX, READER_PREFIX, Layout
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
    left_out: int = 0  # cases that were listed, and are not among the rows

    def add(self, findings: Findings) -> None:
        self.problems += findings.problems
        self.notes += findings.notes


def read_listing(
    path: Path, layout: Layout, required: Sequence[str] = (), optional: Sequence[str] = ()
) -> Listing:
    headers, needed = _headers(layout, required, optional)
    expected, must_have = list(headers.values()), [headers[role] for role in needed]
    if not layout.label_columns:
        table, notes = read_user_table(path, expected, must_have)
        return listing_of(table, path, layout, required, optional, notes)
    must_have = [name for name in must_have if name != "label"]
    table, notes = read_user_table(path, [*expected, *layout.label_columns], must_have)
    columns, findings = _named_columns(table, layout.label_columns, path), Findings()
    flags = pd.DataFrame({name: table[column] for name, column in columns.items()})
    labels = lists_from_flags(flags, layout.label_separator or ";", findings)
    replaced = [*columns.values(), *filter(None, [find_column(table, "label")])]
    table = table.drop(columns=replaced).assign(label=labels)
    listing = listing_of(table, path, layout, required, optional, notes)
    listing.add(findings)
    return listing


def listing_of(
    table: pd.DataFrame,
    path: Path,
    layout: Layout,
    required: Sequence[str] = (),
    optional: Sequence[str] = (),
    notes: Sequence[str] = (),
) -> Listing:
    """`table` holds text."""
    (headers, needed), listed = _headers(layout, required, optional), len(table)
    columns = _find_roles(table, list(headers), needed, layout, path)
    if table.empty:
        raise InputError(f"{path} has no rows below its header")
    findings = Findings(_units_row(table, columns, needed) + _summary_rows(table), list(notes))
    if layout.classes and "label" in columns and not is_missing(table[columns["label"]]).all():
        labels = in_classes(table[columns["label"]], layout.classes, findings, layout.labelled)
        table = table.loc[labels.index].assign(**{columns["label"]: labels})
        if table.empty:
            refuse(path, findings.problems or ["none of its labels is among the model's `classes`"])
    rows = pd.DataFrame(
        {role: table[column] for role, column in columns.items()}, table.index, dtype=str
    )
    # A column that is not needed may be blank throughout, but not in part.
    may_be_blank = [*DESCRIPTION, *optional, *(["label"] if layout.raw_labels else [])]
    findings.problems += [
        f"row {number}: {headers[role]} is empty"
        for role in rows
        if role not in may_be_blank and (role in needed or (rows[role] != "").any())
        for number in rows.index[rows[role] == ""]
    ]
    rows = rows.reindex(
        columns=[*rows.columns.union(IDENTITY + DESCRIPTION, sort=False)], fill_value=""
    )
    _interpret_roles(rows, headers, findings)
    if not layout.raw_labels:
        rows["label"] = tidy_categories(rows["label"])

    clinical = _named_columns(table, [*layout.clinical, *layout.categorical], path)
    ignored = _named_columns(table, layout.ignore, path)
    rows = rows.drop(columns=[role for role in optional if columns.get(role) in ignored.values()])
    text = pd.DataFrame({name: table[column] for name, column in clinical.items()}, table.index)
    rows = rows.join(clinical_values(text, layout, findings).add_prefix(CLINICAL_PREFIX))
    readers = _named_columns(table, layout.readers, path)
    for name, column in readers.items():
        rows[READER_PREFIX + name] = merged_if_labels(table[column], layout.classes)
    others = table.drop(
        columns=[c for by_name in (columns, clinical, ignored, readers) for c in by_name.values()]
    )
    # The sex may be a clinical column too, and is then described twice.
    notes = list(dict.fromkeys(findings.notes))
    return Listing(path, rows, others, findings.problems, notes, listed - len(rows))


def _headers(
    layout: Layout, required: Sequence[str], optional: Sequence[str]
) -> tuple[dict[str, str], list[str]]:
    """The header of each role, and the roles that must be there."""
    roles, needed = [*required, *optional, *IDENTITY, *DESCRIPTION], list(required)
    if not layout.each_row_is_a_patient:
        needed.append("patient_id")
    if layout.labelled:
        needed.append("label")
    if layout.skips_labels:
        roles.remove("label")
    return {role: layout.columns.get(role, role) for role in roles}, needed


def _interpret_roles(rows: pd.DataFrame, headers: dict[str, str], findings: Findings) -> None:
    rows["patient_id"] = patient_ids(rows["patient_id"], headers["patient_id"], findings)
    for role in ("center", "fold"):
        unknown = is_missing(rows[role]) & (rows[role] != "NA")  # which may be initials
        if unknown.all():
            rows[role] = ""
        findings.problems += missing_problems(rows[role], unknown, headers[role])
    rows["center"] = merged_categories(rows["center"], headers["center"], findings)
    rows["fold"] = tidy_categories(rows["fold"])
    sexes = rows["sex"].mask(is_missing(rows["sex"]), "")
    rows["sex"] = merged_categories(sexes, headers["sex"], findings, is_sex=True)
    rows["age"] = ages_in_years(rows["age"], findings)
    rows["synthetic"] = rows["synthetic"].map(plain).isin(["true", "yes", "1"])


def _units_row(table: pd.DataFrame, columns: dict[str, str], needed: list[str]) -> list[str]:
    first = table.iloc[0]
    has_numbers = any(cell.lstrip("+-")[:1].isdigit() for cell in first)
    if has_numbers or not needed or any(first[columns[role]] for role in needed):
        return []
    return [f"row {table.index[0]} looks like a row of units or a second header; remove it"]


def _summary_rows(table: pd.DataFrame) -> list[str]:
    problems = []
    for number, cells in table.tail(_SUMMARY_ROWS).iterrows():
        first = next(filter(None, cells), "")
        if plain(first).rstrip(":") in _SUMMARY_WORDS:
            problems.append(
                f"row {number} looks like a spreadsheet's summary ({first!r}); remove it"
            )
    return problems


def name_samples(listing: Listing, default_ids: pd.Series) -> None:
    """Fill in the IDs that the table leaves out, and check all of them."""
    rows = listing.rows
    if (rows["sample_id"] == "").all():
        rows["sample_id"] = default_ids
    if (rows["patient_id"] == "").all():
        rows["patient_id"] = rows["sample_id"]
    repeated = rows[rows["sample_id"].duplicated(keep=False) & (rows["sample_id"] != "")]
    for sample, same in repeated.groupby("sample_id"):
        numbers = ", ".join(map(str, same.index))
        listing.problems.append(f"rows {numbers} all list {sample!r}; keep one")


def _find_roles(
    table: pd.DataFrame, roles: list[str], required: list[str], layout: Layout, path: Path
) -> dict[str, str]:
    columns_by_role, renamed = {}, layout.columns
    for role in roles:
        name = renamed.get(role, role)
        column = find_column(table, name)
        if column is None and role not in renamed and role in _OTHER_SPELLINGS:
            column = find_column(table, _OTHER_SPELLINGS[role])
        # A column that the config gave another role is not also taken by its own name.
        taken = role not in renamed and column_key(name) in map(column_key, renamed.values())
        if column is not None and not taken:
            columns_by_role[role] = column
    expected = [role for role in renamed if role in roles or role not in ("label", *BOX_ROLES)]
    missing = [
        role for role in dict.fromkeys([*required, *expected]) if role not in columns_by_role
    ]
    if missing:
        remedy = f"Name yours in the config, as in `columns: {{{missing[0]}: your_column}}`."
        if "patient_id" in missing:
            remedy += " If no patient has two rows, set `each_row_is_a_patient: true`."
        raise InputError(
            f"{path} has no column {quoted(renamed.get(role, role) for role in missing)}; "
            f"it has {quoted(table.columns, 30)}. {remedy}"
        )
    return columns_by_role


def _named_columns(table: pd.DataFrame, names: Iterable[str], path: Path) -> dict[str, str]:
    matches = {name: find_column(table, name) for name in names}
    if missing := [name for name, column in matches.items() if column is None]:
        raise InputError(f"{path} has no column {quoted(missing)}")
    return {name: column for name, column in matches.items() if column is not None}
