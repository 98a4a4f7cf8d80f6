"""Starting a project: a config, a Slurm profile and, from a folder per class, a manifest."""

import os
import re
from pathlib import Path
from textwrap import indent

import yaml

from dentflow.annotations.formats import read_export
from dentflow.cohort.patients import patient_in_file
from dentflow.cohort.scan import CONFIG, MANIFEST, PROFILE, Scan, describe_manifest
from dentflow.common.bundle import ROOT
from dentflow.common.errors import InputError, refuse
from dentflow.common.files import write_text
from dentflow.common.results import write_csv
from dentflow.images.formats import find_radiographs

_TEMPLATES = ROOT / "resources" / "init"
_MANIFEST_LINE = f"    manifest: {MANIFEST}\n"
_WAYS_TO_TELL_PATIENTS = """\
    # Say whose radiographs these are, in one of three ways:
    # patient_pattern: '^([^_]+)_'  # finds P01 in P01_2019.png
    # patients: patients.csv  # with the columns image and patient_id
    # each_image_is_a_patient: true  # only if no patient has two
"""


def init_project(
    folder: Path,
    images: Path | None,
    patient_pattern: str | None,
    class_level: int | None = None,
    annotations: Path | None = None,
    each_image_is_a_patient: bool = False,
) -> list[str]:
    """Return what to tell the user. No file that exists is replaced."""
    if (folder / CONFIG).exists():
        raise InputError(f"{folder / CONFIG} exists already; choose another folder")
    if images and (folder / MANIFEST).exists():
        raise InputError(f"{folder / MANIFEST} exists already; leave out --images to use it")
    if images and not images.is_dir():
        raise InputError(f"--images: {images} is not a folder")
    if annotations and (images or class_level):
        raise InputError("--annotations name their own images and classes; give nothing else")
    if each_image_is_a_patient and (patient_pattern or not annotations):
        raise InputError("--each-image-is-a-patient goes with --annotations, and with no pattern")
    check_pattern(patient_pattern)
    config = (_TEMPLATES / "own-images.yaml").read_text(encoding="utf-8")
    if annotations:
        cohort, lines = _annotated(folder, annotations, patient_pattern, each_image_is_a_patient)
        config = config.replace(_MANIFEST_LINE, cohort)
    elif (folder / MANIFEST).exists():
        lines = [f"The study reads {folder / MANIFEST}, which is there already."]
    elif images or patient_pattern or find_radiographs(folder):
        scan = Scan(os.path.relpath(images or folder, folder), patient_pattern, class_level)
        manifest, lines = scan.list_images(folder)
        write_csv(manifest, folder / MANIFEST)
        scan.save(folder, manifest)
        lines.append(f"Wrote {folder / MANIFEST}: {describe_manifest(manifest)}")
    else:
        config = (_TEMPLATES / "phantoms.yaml").read_text(encoding="utf-8")
        lines = [
            f"{folder} holds no radiographs and no {MANIFEST}, so the study is on generated "
            "phantoms. For your own radiographs, give --images or --annotations."
        ]
    profile = (ROOT / PROFILE).read_text(encoding="utf-8")
    for target, text in ((folder / CONFIG, config), (folder / PROFILE, profile)):
        if not target.exists():
            write_text(target, text)
            lines.append(f"Wrote {target}")
    return lines


def check_pattern(pattern: str | None) -> None:
    try:
        re.compile(pattern or "")
    except re.error as error:
        raise InputError(f"--patient-pattern is no regular expression: {error}") from None


def _annotated(
    folder: Path, annotations: Path, pattern: str | None, each_image_is_a_patient: bool
) -> tuple[str, list[str]]:
    """The cohort's lines of the config, and what to tell the user."""
    export = read_export(annotations)
    refuse(annotations, export.problems)
    labels = [shape.label for shapes in export.shapes.values() for shape in shapes.values()]
    lines = [
        *export.notes,
        f"{annotations} has {len(labels)} boxes of {len(set(labels))} classes, on "
        f"{len(export.shapes)} radiographs. `dentflow check` draws some of them.",
    ]
    keys = {
        "annotations": os.path.relpath(annotations.resolve(), folder.resolve()),
        "patient_pattern": pattern,
        "each_image_is_a_patient": each_image_is_a_patient,
    }
    given = {key: value for key, value in keys.items() if value}
    cohort = indent(yaml.safe_dump(given, sort_keys=False, allow_unicode=True), "    ")
    if len(given) == 1 and not all(patient_in_file(image, None) for image in export.shapes):
        cohort += _WAYS_TO_TELL_PATIENTS
        lines.append(f"Before it can run, say in {folder / CONFIG} whose radiographs these are.")
    return (
        cohort + "    # classes: {molar: [16, 17], incisor: [11, 12]}  # merges and picks\n",
        lines,
    )
