"""The cases of an export: one for each box or outline."""

import os
import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from dentflow.annotations.export import Export
from dentflow.cohort.columns import Listing, listing_of
from dentflow.cohort.manifest import SHAPE
from dentflow.cohort.patients import patient_in_file
from dentflow.common.errors import InputError, quoted, refuse
from dentflow.common.layout import Layout
from dentflow.common.tables import find_column, read_user_table

SPLITS = "export_splits"
# Roboflow names each augmented copy after its original, with a hash.
_COPY_SUFFIX = r"\.rf\.[0-9a-zA-Z]+\.\w+$"


def list_annotated(export: Export, path: Path, layout: Layout) -> Listing:
    """The rows are named like `images/a.png#3`, the third shape of that image."""
    refuse(path, export.problems)
    annotated = {image: shapes for image, shapes in export.shapes.items() if shapes}
    if not annotated:
        raise InputError(f"{path} has no box on any of its {len(export.shapes)} images")
    names = {image: Path(os.path.relpath(image, export.root)).as_posix() for image in export.shapes}
    notes = list(export.notes)
    if bare := [name for image, name in names.items() if image not in annotated]:
        notes.append(f"{len(bare)} images have no box, and so give no case: {quoted(bare)}.")
    images = _about_images({image: names[image] for image in annotated}, layout)
    cases = pd.DataFrame(
        [
            (f"{names[image]}#{number}", image, shape.label, shape)
            for image, shapes in annotated.items()
            for number, shape in shapes.items()
        ],
        columns=["sample_id", "image", "label", SHAPE],
    ).set_index("sample_id", drop=False)
    cases.index.name = None
    table = cases.drop(columns=SHAPE).join(images, on="image").astype(str)
    own = {role: role for role in ("sample_id", "image", "label", "patient_id")}
    ignored = [name for name in layout.ignore if name != "mask"]  # which means the outlines
    layout = replace(layout.with_columns(own), ignore=ignored)
    listing = listing_of(table, path, layout, ["image"], notes=notes)
    listing.others = listing.others.drop(columns="label", errors="ignore")
    listing.rows[SHAPE] = cases[SHAPE]
    listing.rows["is_outlined"] = cases[SHAPE].map(lambda shape: shape.is_outlined)
    listing.rows[SPLITS] = cases["image"].map(lambda image: " ".join(sorted(export.splits[image])))
    return listing


def leaked_by_export(samples: pd.DataFrame) -> list[str]:
    splits = samples[SPLITS].str.split().explode().dropna()
    if splits.nunique() < 2:
        return []
    counts = splits.groupby(samples["group"]).nunique()
    return [
        f"The export's own split ({quoted(sorted(set(splits)))}) is not used. It has "
        f"{(counts > 1).sum()} of {len(counts)} patients on more than one side, counting copies."
    ]


def _about_images(names: dict[Path, str], layout: Layout) -> pd.DataFrame:
    """Each image's patient, and what else a table of patients says."""
    if layout.patients:
        return _from_table(names, Path(layout.patients), layout)
    patients = {image: _patient(image, name, layout) for image, name in names.items()}
    unknown = [name for image, name in names.items() if not patients[image]]
    if layout.patient_pattern:
        refuse(f"the patient_pattern {layout.patient_pattern!r} finds no patient in", unknown)
    elif unknown:
        raise InputError(
            f"nothing tells whose radiographs {quoted(unknown, 3)} are. Set `patient_pattern`, as "
            "in '^([^_]+)_' for P01_2019.png; or `patients`, a table with the columns image and "
            "patient_id; or, if no patient has two radiographs, `each_image_is_a_patient: true`"
        )
    return pd.DataFrame({"patient_id": patients})


def _patient(image: Path, name: str, layout: Layout) -> str:
    if not layout.each_row_is_a_patient:
        return patient_in_file(image, layout.patient_pattern)
    by_pattern = layout.patient_pattern and patient_in_file(image, layout.patient_pattern)
    return by_pattern or _original(image, name)


def _original(image: Path, name: str) -> str:
    stem, is_copy = re.subn(_COPY_SUFFIX, "", image.name)
    return stem if is_copy else name


def _from_table(names: dict[Path, str], path: Path, layout: Layout) -> pd.DataFrame:
    """A row may name its image by its path, its name, or its name without the suffix."""
    headers = {role: layout.columns.get(role, role) for role in ("image", "patient_id")}
    table, _ = read_user_table(path, headers.values(), headers.values())
    columns = {find_column(table, header): role for role, header in headers.items()}
    if None in columns:
        raise InputError(f"{path} needs the columns {quoted(headers.values())}")
    table = table.rename(columns=columns).drop_duplicates()
    rows: dict[str, list[int]] = {}
    for number, written in zip(table.index, table.pop("image"), strict=True):
        parts = written.replace("\\", "/").casefold().split("/")
        for start in range(len(parts)):
            rows.setdefault("/".join(parts[start:]), []).append(number)
    chosen, problems = {}, []
    for image, name in names.items():
        original = re.sub(r"_(jpe?g|png|bmp|tiff?)$", r".\1", _original(image, image.name))
        spellings = (name, image.name, image.stem, original, Path(original).stem)
        numbers = next(filter(None, (rows.get(each.casefold()) for each in spellings)), [])
        if len(numbers) == 1:
            chosen[image] = numbers[0]
        else:
            problems.append(f"{name} is in {f'the rows {numbers}' if numbers else 'no row'}")
    refuse(path, problems)
    clashing = [find_column(table, role) for role in ("label", "sample_id")]
    table = table.drop(columns=list(filter(None, clashing)))
    return table.loc[list(chosen.values())].set_axis(list(chosen))
