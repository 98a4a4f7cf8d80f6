"""Reading and checking a manifest, without opening its images."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from dentflow.errors import InputError, quoted
from dentflow.tables import column_key, find_column, plain, read_user_table

REQUIRED = ("image", "patient_id", "label")
OPTIONAL = ("center", "fold", "sample_id", "synthetic")
_OTHER_SPELLINGS = {"center": "centre"}


@dataclass(frozen=True)
class Manifest:
    """Rows under dentflow's column names, and what is wrong or worth a note in them."""

    rows: pd.DataFrame
    problems: list[str]
    notes: list[str]


def read_manifest(
    path: Path, columns: Mapping[str, str], each_row_is_a_patient: bool = False
) -> Manifest:
    required = [role for role in REQUIRED if role != "patient_id" or not each_row_is_a_patient]
    rows = _select_columns(path, columns, required)
    problems = [
        f"row {number}: {columns.get(role, role)} is empty"
        for role in rows.columns.difference(["synthetic"])
        for number in rows.index[rows[role] == ""]
    ]
    written = rows["image"].map(_portable_path)
    rows["image"] = [str(path.parent.absolute() / image) for image in written]
    if "sample_id" not in rows:
        rows["sample_id"] = written
    if "patient_id" not in rows:
        rows["patient_id"] = rows["sample_id"]
    rows = rows.reindex(columns=[*REQUIRED, *OPTIONAL], fill_value="")
    rows["synthetic"] = rows["synthetic"].map(plain).isin(["true", "yes", "1"])
    rows["fold"] = rows["fold"].str.replace(r"^(\d+)\.0+$", r"\1", regex=True)
    for role in ("label", "center", "fold"):
        rows[role] = _one_spelling(rows[role])

    repeated = rows[rows["sample_id"].duplicated(keep=False) & (rows["sample_id"] != "")]
    for sample, same in repeated.groupby("sample_id"):
        problems.append(f"rows {', '.join(map(str, same.index))} all list {sample!r}; keep one")
    return Manifest(rows, problems, _similar_ids(rows["patient_id"]))


def _select_columns(path: Path, columns: Mapping[str, str], required: list[str]) -> pd.DataFrame:
    names = {role: columns.get(role, role) for role in (*REQUIRED, *OPTIONAL)}
    table = read_user_table(path, names.values())
    found = {}
    for role, name in names.items():
        column = find_column(table, name)
        if column is None and role not in columns and role in _OTHER_SPELLINGS:
            column = find_column(table, _OTHER_SPELLINGS[role])
        # A column that the config gave another role is not also taken by its own name.
        taken = role not in columns and column_key(name) in map(column_key, columns.values())
        if column is not None and not taken:
            found[role] = table[column]
    missing = [role for role in dict.fromkeys([*required, *columns]) if role not in found]
    if missing:
        remedy = f"Name yours in the config, as in `columns: {{{missing[0]}: your_column}}`."
        if "patient_id" in missing:
            remedy += " If no patient has two rows, set `each_row_is_a_patient: true`."
        raise InputError(
            f"{path} has no column {quoted(names[role] for role in missing)}; "
            f"it has {quoted(table.columns, 30)}. {remedy}"
        )
    if table.empty:
        raise InputError(f"{path} has no rows below its header")
    return pd.DataFrame(found)


def _portable_path(written: str) -> str:
    return posixpath.normpath(written.replace("\\", "/")) if written else ""


def _one_spelling(values: pd.Series) -> pd.Series:
    """Merge values that differ only in case or spacing, under their commonest spelling."""
    tidy = values.map(lambda value: " ".join(value.split()))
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
