"""Starting a project: a config, a Slurm profile and, from a folder per class, a manifest."""

import os
import re
from pathlib import Path

import pandas as pd

from dentflow.common.errors import InputError, refuse
from dentflow.common.files import write_text
from dentflow.common.results import write_csv
from dentflow.images.formats import find_radiographs, is_dicom
from dentflow.pipeline.bundle import ROOT

CONFIG, MANIFEST = "study.yaml", "manifest.csv"
_PROFILE = Path("slurm") / "config.yaml"


def init_project(folder: Path, images: Path | None, patient_pattern: str | None) -> list[Path]:
    """Return the files written. None that exists is replaced."""
    if (folder / CONFIG).exists():
        raise InputError(f"{folder / CONFIG} exists already; choose another folder")
    if images and (folder / MANIFEST).exists():
        raise InputError(f"{folder / MANIFEST} exists already; leave out --images to use it")
    written = []
    if not (folder / MANIFEST).exists() and (images or _class_images(folder)):
        write_csv(_manifest(images or folder, folder, patient_pattern), folder / MANIFEST)
        written.append(folder / MANIFEST)
    template = "own-images.yaml" if (folder / MANIFEST).exists() else "phantoms.yaml"
    for source, target in (
        (ROOT / "resources" / "init" / template, CONFIG),
        (ROOT / _PROFILE, _PROFILE),
    ):
        if not (folder / target).exists():
            write_text(folder / target, source.read_text(encoding="utf-8"))
            written.append(folder / target)
    return written


def _class_images(folder: Path) -> list[Path]:
    return [path for path in find_radiographs(folder) if path.parent != folder]


def _manifest(images: Path, folder: Path, pattern: str | None) -> pd.DataFrame:
    paths = _class_images(images)
    if not paths:
        raise InputError(f"{images} has no radiographs in a folder for each class")
    try:
        expression = re.compile(pattern) if pattern else None
    except re.error as error:
        raise InputError(f"--patient-pattern is no regular expression: {error}") from None
    patients = [_patient(path, expression) for path in paths]
    refuse(
        "these files give no patient ID; name it with --patient-pattern, "
        "as in '^([^_]+)_' for P01_tooth3.png",
        [str(path) for path, patient in zip(paths, patients, strict=True) if not patient],
    )
    return pd.DataFrame(
        {
            "image": [os.path.relpath(path, folder) for path in paths],
            "patient_id": patients,
            "label": [path.relative_to(images).parts[0] for path in paths],
        }
    )


def _patient(path: Path, expression: re.Pattern[str] | None) -> str:
    if expression:
        match = expression.search(path.name)
        return match[min(1, expression.groups)] if match else ""
    if not is_dicom(path):
        return ""
    import pydicom

    return str(pydicom.dcmread(path, force=True, specific_tags=["PatientID"]).get("PatientID", ""))
