"""Groups: patients who must stay on one side of every split, because they share a picture."""

from collections.abc import Iterable

import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from dentflow.errors import quoted


def join_patients(patients: pd.Series, links: Iterable[tuple[str, str]]) -> pd.Series:
    """Name each row's group after the first of its linked patients."""
    sets = DisjointSet(patients.unique())
    for first, second in links:
        sets.merge(first, second)
    names = {patient: min(members) for members in sets.subsets() for patient in members}
    return patients.map(names)


def group_identical_images(samples: pd.DataFrame) -> tuple[pd.Series, list[str]]:
    """Return each row's group, and a note on each picture that occurs more than once."""
    links, notes = [], []
    for _, same in samples[samples["key"].duplicated(keep=False)].groupby("key"):
        patients = sorted(set(same["patient_id"]))
        links += [(patients[0], other) for other in patients[1:]]
        note = f"The images {quoted(same['sample_id'])} are the same picture."
        if len(patients) > 1:
            note += f" Their patients {quoted(patients)} count as one."
        if same["label"].nunique() > 1:
            note += f" Their labels conflict: {quoted(sorted(set(same['label'])))}."
        notes.append(note)
    return join_patients(samples["patient_id"], links), notes
