"""The record of which patients' scores have been seen. It follows the patients, not a name."""

from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from dentflow.common.digests import digest
from dentflow.common.errors import InputError, check_format
from dentflow.common.files import read_json, write_json

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Look:
    """One protocol's scores. The same settings on the same cases are the same look, whatever the
    version of the code."""

    name: str
    study: str
    protocol: str
    classes: list[str]
    headline: list[str]
    tested: list[str]  # each case by its content, and each patient by cohort and ID
    planned_together: list[str] = field(default_factory=list)  # these were not chosen by its scores
    time: str = ""

    def shares_patients(self, other: "Look") -> bool:
        return not set(self.tested).isdisjoint(other.tested)


def looks_of(
    study: str,
    design: Any,
    headline: Iterable[str],
    classes: list[str],
    cohort: str,
    samples: pd.DataFrame,
    splits: pd.DataFrame,
) -> list[Look]:
    """`design` is all the settings that shape a score. `samples` has the study's labels."""
    looks = []
    cases = splits.merge(samples[["sample_id", "patient_id", "key", "label"]])
    for protocol, rows in cases.groupby("protocol", sort=False):
        roles = sorted(rows[["fold", "role", "key", "label"]].to_numpy().tolist())
        tested = rows[rows["role"] == "test"]
        names = sorted({*tested["key"], *(f"{cohort}/" + tested["patient_id"])})
        name = digest([design, protocol, roles])
        looks.append(Look(name, study, protocol, classes, list(headline), names))
    return looks


def record_looks(folder: Path, looks: Iterable[Look], together: Collection[str] = ()) -> list[Path]:
    """A file for each look, since runs on several machines cannot safely append to one."""
    paths, now = [], datetime.now(UTC).isoformat(timespec="milliseconds")
    for look in looks:
        paths.append(folder / f"{look.name}.json")
        if not paths[-1].exists():
            names = sorted({*look.planned_together, *together})
            stored = replace(look, planned_together=names, time=look.time or now)
            write_json(paths[-1], {"format": FORMAT_VERSION, **asdict(stored)})
    return paths


def read_looks(folder: Path) -> list[Look]:
    looks = []
    for path in folder.glob("[!.]*.json"):
        try:
            stored = read_json(path)
            version = stored.pop("format")
        except (ValueError, KeyError) as error:
            raise InputError(f"{path} is damaged ({error}); restore it") from None
        check_format(path, version, FORMAT_VERSION)
        looks.append(Look(**stored))
    return looks


def other_looks(current: list[Look], recorded: Iterable[Look]) -> dict[str, Any]:
    """What was seen besides a study's `current` looks, as far as it bears on their claims."""
    recorded, lead = sorted(recorded, key=lambda look: look.time), current[0]
    at_holdout = [
        {"time": other.time, "study": other.study, "protocol": other.protocol}
        for look in current
        if look.protocol == "holdout"
        for other in recorded
        if look.name not in (other.name, *other.planned_together) and look.shares_patients(other)
    ]
    same_question = [
        other for other in recorded if other.classes == lead.classes and lead.shares_patients(other)
    ]
    # The headline was named in advance if it was among the first that were scored.
    named = {lead.name, *(other.name for other in same_question if other.headline == lead.headline)}
    first = next(iter(same_question), lead)
    in_advance = not named.isdisjoint([first.name, *first.planned_together])
    return {"holdout": at_holdout, "first_headline": None if in_advance else first.headline}
