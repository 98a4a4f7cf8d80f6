"""Starting a project: a config, a Slurm profile and, from a folder per class, a manifest."""

import os
import re
from pathlib import Path

import pandas as pd

from dentflow.cohort.folders import classes_from_folders, left_out
from dentflow.common.bundle import ROOT
from dentflow.common.errors import InputError, refuse
from dentflow.common.files import write_text
from dentflow.common.results import write_csv
from dentflow.images.formats import find_radiographs, is_dicom

CONFIG, MANIFEST = "study.yaml", "manifest.csv"
_PROFILE = Path("slurm") / "config.yaml"


def init_project(
    folder: Path, images: Path | None, patient_pattern: str | None, class_level: int | None = None
) -> list[str]:
    """Return what to tell the user. No file that exists is replaced."""
    if (folder / CONFIG).exists():
        raise InputError(f"{folder / CONFIG} exists already; choose another folder")
    if images and (folder / MANIFEST).exists():
        raise InputError(f"{folder / MANIFEST} exists already; leave out --images to use it")
    if images and not images.is_dir():
        raise InputError(f"--images: {images} is not a folder")
    template = "own-images.yaml"
    if (folder / MANIFEST).exists():
        lines = [f"The study reads {folder / MANIFEST}, which is there already."]
    elif images or patient_pattern or find_radiographs(folder):
        lines = _write_manifest(images or folder, folder, patient_pattern, class_level)
    else:
        template = "phantoms.yaml"
        lines = [
            f"{folder} holds no radiographs and no {MANIFEST}, so the study is on generated "
            "phantoms. For your own radiographs, give --images."
        ]
    for source, target in (
        (ROOT / "resources" / "init" / template, CONFIG),
        (ROOT / _PROFILE, _PROFILE),
    ):
        if not (folder / target).exists():
            write_text(folder / target, source.read_text(encoding="utf-8"))
            lines.append(f"Wrote {folder / target}")
    return lines


def _write_manifest(
    images: Path, folder: Path, pattern: str | None, class_level: int | None
) -> list[str]:
    try:
        expression = re.compile(pattern) if pattern else None
    except re.error as error:
        raise InputError(f"--patient-pattern is no regular expression: {error}") from None
    patients = {path: _patient(path, expression) for path in find_radiographs(images)}
    classes, notes = classes_from_folders(images, patients, class_level)
    refuse(
        "these files give no patient ID; name it with --patient-pattern, "
        "as in '^([^_]+)_' for P01_tooth3.png",
        [str(path) for path in classes if not patients[path]],
    )
    manifest = pd.DataFrame(
        {
            "image": [os.path.relpath(path, folder) for path in classes],
            "patient_id": [patients[path] for path in classes],
            "label": list(classes.values()),
        }
    )
    notes += [f"Left out {path}: {reason}" for path, reason in left_out(images, patients, classes)]
    write_csv(manifest, folder / MANIFEST)
    counts = manifest["label"].value_counts().sort_index()
    return [
        *notes,
        f"Wrote {folder / MANIFEST}: {len(manifest)} images of "
        f"{manifest['patient_id'].nunique()} patients, in the classes "
        + ", ".join(f"{name} {count}" for name, count in counts.items()),
    ]


def _patient(path: Path, expression: re.Pattern[str] | None) -> str:
    if expression:
        match = expression.search(path.name)
        return match[min(1, expression.groups)] if match else ""
    if not is_dicom(path):
        return ""
    import pydicom

    return str(pydicom.dcmread(path, force=True, specific_tags=["PatientID"]).get("PatientID", ""))
