"""Groups: patients who must stay on one side of every split, because they share a picture."""

from collections.abc import Iterable

import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from dentflow.common.errors import quoted
from dentflow.common.words import counted

_SIDE = ["sample_id", "patient_id", "label", "image", "key"]
_LARGE_GROUP_SHARE, _LARGE_GROUP_PATIENTS = 0.1, 20


def join_patients(patients: pd.Series, links: Iterable[tuple[str, str]]) -> pd.Series:
    """Name each row's group after the first of its linked patients."""
    sets = DisjointSet(patients.unique())
    for first, second in links:
        sets.merge(first, second)
    names = {
        patient: first
        for members in sets.subsets()
        for first in [min(members)]
        for patient in members
    }
    return patients.map(names)


def duplicate_pairs(samples: pd.DataFrame, altered: pd.DataFrame) -> pd.DataFrame:
    """Pairs of samples with equal content, and those whose keys `altered` lists as copies."""
    sides = samples[_SIDE]
    first = sides.drop_duplicates("key")
    other = sides.add_prefix("other_")
    exact = first.merge(other, left_on="key", right_on="other_key").assign(
        agreement=1.0, exact=True
    )
    # One file may be listed with several masks.
    same_file = (exact["image"] == exact["other_image"]) & (exact["image"] != "")
    same_patient = exact["patient_id"] == exact["other_patient_id"]
    exact = exact[(exact["sample_id"] != exact["other_sample_id"]) & ~(same_file & same_patient)]
    near = altered.merge(first).merge(first.add_prefix("other_")).assign(exact=False)
    # One patient's crops of neighbouring teeth overlap, which does no harm.
    near = near[near["patient_id"] != near["other_patient_id"]]
    pairs = pd.concat([exact, near], ignore_index=True).drop(columns=["image", "other_image"])
    return pairs.assign(conflict=pairs["label"] != pairs["other_label"])


def radiograph_pairs(samples: pd.DataFrame, altered: pd.DataFrame) -> pd.DataFrame:
    """Likewise for cases that were cut out. Each radiograph's first case stands for all of it."""
    first = samples.drop_duplicates(["radiograph", "patient_id"])
    wholes = first.assign(image=first["radiograph"], key=first["radiograph_key"], label="")
    crops = duplicate_pairs(samples, altered[:0])
    source = samples.set_index("sample_id")["radiograph_key"]
    are_apart = crops["sample_id"].map(source) != crops["other_sample_id"].map(source)
    pairs = [duplicate_pairs(wholes, altered), crops[are_apart | crops["conflict"]]]
    return pd.concat(pairs, ignore_index=True)


def group_patients(samples: pd.DataFrame, pairs: pd.DataFrame) -> tuple[pd.Series, list[str]]:
    """Return each row's group, and notes for the report."""
    patients = samples["patient_id"]
    groups = join_patients(
        patients, zip(pairs["patient_id"], pairs["other_patient_id"], strict=True)
    )
    notes = []
    if len(pairs):
        notes.append(
            f"{counted(len(pairs), 'pair', 'pairs')} of cases are copies of each other. Joining "
            f"their patients turns {patients.nunique()} patient IDs into {groups.nunique()} "
            "independent groups."
        )
    if conflicts := [
        f"{p.sample_id} and {p.other_sample_id}" for p in pairs[pairs["conflict"]].itertuples()
    ]:
        notes.append(
            f"The labels conflict in {len(conflicts)} of those pairs: {quoted(conflicts)}."
        )
    sizes = patients.groupby(groups).nunique()
    if sizes.max() > max(_LARGE_GROUP_PATIENTS, _LARGE_GROUP_SHARE * sizes.sum()):
        notes.append(
            f"Copies join {sizes.max()} patient IDs into the one group {sizes.idxmax()!r}. "
            "Look at its pairs: a placeholder picture may stand in for missing ones."
        )
    return groups, notes
