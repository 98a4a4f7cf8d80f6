"""What an external cohort shares with the cohort that a model learned from."""

from pathlib import Path

import pandas as pd

from dentflow.cohort.copies import copies_from
from dentflow.cohort.features import telling_keys
from dentflow.common.tables import column_key
from dentflow.evaluation.external import COPY, SAME_PATIENT

_PICTURES = ["key", "radiograph_key"]


def overlap(external: pd.DataFrame, own: pd.DataFrame, originals: pd.Series) -> pd.DataFrame:
    """Each external case, with why it is left out. `originals` names each copy's own sample.

    Two clinics may both number their patients from 1. So an equal ID counts as the same patient
    only once a copy shows that the cohorts share their IDs.
    """
    cases = external[["sample_id", "patient_id"]].assign(
        copy_of=external["sample_id"].map(originals).astype("str").fillna(""),
        shares_id=external["patient_id"].isin(own["patient_id"]),
    )
    is_copy = cases["copy_of"] != ""
    their_patients = cases["copy_of"].map(own.set_index("sample_id")["patient_id"])
    is_known = is_copy | (cases["shares_id"] & (their_patients == cases["patient_id"]).any())
    of_known_patient = external["group"].isin(external.loc[is_known, "group"])
    reason = of_known_patient.map({True: SAME_PATIENT, False: ""})
    return cases.assign(left_out=reason.mask(is_copy, COPY))


def copied_pictures(
    external: pd.DataFrame,
    own: pd.DataFrame,
    folders: tuple[Path, Path] | None,
    threads: int = 1,
) -> pd.Series:
    """Identical ones; and given both cohorts' pixel folders, altered ones."""
    are_both_cut = "radiograph_key" in external and "radiograph_key" in own
    columns = ["radiograph_key"] if are_both_cut else _PICTURES
    new, known = (
        each.set_index("sample_id").filter(columns).stack().droplevel(1) for each in (external, own)
    )
    same = {key: key for key in known}
    if folders:
        unlike = dict.fromkeys(new[~new.isin(known)], folders[0])
        same |= copies_from(unlike, dict.fromkeys(known, folders[1]), threads)
    return _originals(new.map(same), known)


def copied_rows(external: pd.DataFrame, own: pd.DataFrame) -> pd.Series:
    """Of two tables of features, indexed by sample: rows that agree in all the shared columns."""
    new, known = (table.rename(columns=column_key) for table in (external, own))
    shared = sorted(set(new) & set(known))
    # A spreadsheet keeps fewer digits than a program writes.
    keys = (
        telling_keys(table[shared].map(lambda value: float(f"{value:.6g}")))
        for table in (new, known)
    )
    return _originals(*keys)


def _originals(new: pd.Series, known: pd.Series) -> pd.Series:
    """Both give samples' keys."""
    samples = dict(zip(known, known.index, strict=True))
    return new.map(samples).dropna().groupby(level=0).first()
