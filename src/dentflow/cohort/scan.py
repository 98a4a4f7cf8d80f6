"""A manifest from a folder for each class, and the record that lets it be refreshed."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from dentflow.cohort.folders import classes_from_folders, left_out
from dentflow.cohort.patients import patient_in_file
from dentflow.common.errors import InputError, check_format, refuse
from dentflow.common.files import read_json, write_json
from dentflow.common.paths import JOBS
from dentflow.common.published import LEDGER
from dentflow.images.formats import find_radiographs

# The files of a project.
CONFIG, PROFILE = "study.yaml", "slurm/config.yaml"
MANIFEST, BACKUP, RECORD = "manifest.csv", "manifest-before-{}.csv", ".manifest-scan.json"
FORMAT_VERSION = 1
COLUMNS = ["image", "patient_id", "label"]


@dataclass(frozen=True)
class Scan:
    images: str  # the folder, from the project's
    patient_pattern: str | None
    class_level: int | None

    def list_images(self, project: Path) -> tuple[pd.DataFrame, list[str]]:
        """The manifest, and notes."""
        root = Path(os.path.normpath(project / self.images))
        if not root.is_dir():
            raise InputError(f"the images' folder {root} does not exist")
        ours = _written_by_dentflow(root, project)
        images = [path for path in find_radiographs(root) if ours.isdisjoint(path.parents)]
        patients = {path: patient_in_file(path, self.patient_pattern) for path in images}
        classes, notes = classes_from_folders(root, patients, self.class_level)
        refuse(
            "these files give no patient ID; name it with --patient-pattern, "
            "as in '^([^_]+)_' for P01_tooth3.png",
            [str(path) for path in classes if not patients[path]],
        )
        notes += [
            f"Left out {path}: {why}"
            for path, why in left_out(root, patients, classes)
            if ours.isdisjoint([path, *path.parents])
        ]
        rows = [(os.path.relpath(p, project), patients[p], label) for p, label in classes.items()]
        return pd.DataFrame(rows, columns=COLUMNS), notes

    def save(self, project: Path, listed: pd.DataFrame) -> None:
        """What differs from `listed` later on is the user's edit."""
        record = {"scan": asdict(self), "listed": listed[COLUMNS].to_numpy().tolist()}
        write_json(project / RECORD, {"format": FORMAT_VERSION} | record)

    @classmethod
    def load(cls, project: Path) -> tuple[Self | None, pd.DataFrame]:
        """The last scan and what it listed, if there is a record of it."""
        if not (project / RECORD).exists():
            return None, pd.DataFrame(columns=COLUMNS)
        record = read_json(project / RECORD)
        check_format(project / RECORD, record["format"], FORMAT_VERSION)
        return cls(**record["scan"]), pd.DataFrame(record["listed"], columns=COLUMNS)


def _written_by_dentflow(root: Path, project: Path) -> set[Path]:
    """The class folders may lie in the project, beside results whose figures are no class."""
    outputs = {mark.parent for name in (JOBS.name, LEDGER) for mark in root.rglob(name)}
    files = [project / name for name in (MANIFEST, RECORD, CONFIG, PROFILE)]
    files += project.glob(BACKUP.format("*"))
    return outputs - {root} | {Path(os.path.normpath(path)) for path in files}


def describe_manifest(manifest: pd.DataFrame) -> str:
    counts = manifest["label"].value_counts().sort_index()
    return (
        f"{len(manifest)} images of {manifest['patient_id'].nunique()} patients, in the classes "
        + ", ".join(f"{name} {count}" for name, count in counts.items())
    )
