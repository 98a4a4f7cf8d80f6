"""The stored memory of where each patient was put."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

import pandas as pd

from dentflow.common.errors import InputError, check_format, quoted
from dentflow.common.files import read_json, update_json
from dentflow.splits.balance import class_counts, place_groups

FORMAT_VERSION = 1


@dataclass
class Assignments:
    """Each named partition maps patients to parts. Patients who leave the cohort are remembered."""

    partitions: dict[str, dict[str, str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def load(cls, path: Path) -> "Assignments":
        if not path.exists():
            return cls()
        try:
            stored = read_json(path)
            version, assignments = stored["format"], cls(stored["partitions"], stored["notes"])
        except (ValueError, KeyError) as error:
            raise InputError(
                f"{path} is damaged ({error}). Restore it, or raise `resplit` to split afresh."
            ) from error
        check_format(path, version, FORMAT_VERSION)
        return assignments

    def save(self, path: Path) -> None:
        update_json(path, {"format": FORMAT_VERSION, **asdict(self)})

    def assign(
        self, name: str, samples: pd.DataFrame, shares: Mapping[str, float], salt: str
    ) -> pd.Series:
        """Return each sample's part. Known patients stay; new ones are placed for balance."""
        stored = self.partitions.setdefault(name, {})
        earlier = samples["patient_id"].map(stored)
        # Where a duplicate has joined patients of two parts, the side with fewer images moves.
        votes = samples.groupby([samples["group"], earlier.rename("part")]).size()
        settled = dict(votes.sort_values(kind="stable").index)
        counts = class_counts(samples)
        parts = samples["group"].map(place_groups(counts, shares, settled, f"{salt}/{name}"))

        moved = sorted(set(samples.loc[earlier.notna() & (earlier != parts), "patient_id"]))
        if moved:
            self.notes.append(
                f"The patients {quoted(moved)} moved in the split '{name}', "
                "to join a patient with whom they share a picture."
            )
        self.partitions[name] = dict(
            sorted((stored | dict(zip(samples["patient_id"], parts, strict=True))).items())
        )
        return parts
