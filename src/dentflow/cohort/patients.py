"""Patient IDs. A patient under two IDs could be on both sides of a split."""

import re
from pathlib import Path

import pandas as pd

from dentflow.cells.categories import under_commonest
from dentflow.cells.findings import Findings, in_rows
from dentflow.cells.missing import is_missing, missing_problems
from dentflow.common.errors import quoted
from dentflow.common.tables import plain
from dentflow.images.formats import is_dicom

_ROUNDED = r"\d[.,]\d{1,5}E\+\d\d"  # a long number, as a spreadsheet shows and saves it


def patient_ids(written: pd.Series, column: str, findings: Findings) -> pd.Series:
    """IDs stay text. Those that differ only by case, spacing or a trailing `.0` become one."""
    lowered = written.map(plain)
    is_na, is_initials = lowered == "na", lowered.str.fullmatch("[a-z]{2,3}")
    may_be_a_patient = is_initials if is_initials.mean() > 0.5 else is_na
    missing = (is_missing(written) | (lowered == "none")) & ~may_be_a_patient
    findings.problems += missing_problems(written, missing, column)
    if is_na.sum() > 1:
        findings.notes.append(f"The patient ID 'NA' in {in_rows(is_na)} counts as one patient.")
    if (rounded := written.str.fullmatch(_ROUNDED)).any():
        findings.problems.append(
            f"{in_rows(rounded)}: {column} is a number that a spreadsheet has rounded, as "
            f"{written[rounded].iloc[0]!r}; format the column as text, and enter the IDs again"
        )

    keys = lowered.str.replace(r"^(\d+)[.,]0+$", r"\1", regex=True)
    patients = under_commonest(written, keys)
    if (changed := patients != written).any():
        pairs = sorted({f"{a} = {b}" for a, b in zip(written, patients, strict=True) if a != b})
        findings.notes.append(
            f"{patients[changed].nunique()} patients have their ID in several spellings, which "
            f"count as one: {quoted(pairs)}."
        )
    findings.notes += _similar_ids(patients)
    return patients


def patient_in_file(path: Path, pattern: str | None) -> str:
    """By the pattern's first group in the file's name, or without one by DICOM's PatientID."""
    if pattern:
        match = re.search(pattern, path.name)
        return (match[min(1, match.re.groups)] or "") if match else ""
    if not path.is_file() or not is_dicom(path):
        return ""
    import pydicom

    return str(pydicom.dcmread(path, force=True, specific_tags=["PatientID"]).get("PatientID", ""))


def _similar_ids(patients: pd.Series) -> list[str]:
    alike: dict[str, list[str]] = {}
    for patient in sorted(set(patients)):
        bare = re.sub(r"(?<!\d)0+(?=\d)|(?<=[^\W\d])[ _-]|(?<=\d)\.0+$", "", plain(patient))
        alike.setdefault(bare, []).append(patient)
    return [
        f"The patient IDs {quoted(same)} differ only by padding or separators. They count as "
        "different patients; correct the table if they are one."
        for same in alike.values()
        if len(same) > 1
    ]
