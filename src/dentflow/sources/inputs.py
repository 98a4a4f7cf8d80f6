"""What `predict` is given: image files, folders of them, or one table."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from dentflow.cohort.columns import Listing
from dentflow.cohort.manifest import read_manifest
from dentflow.common.errors import InputError, quoted
from dentflow.common.layout import Layout
from dentflow.common.tables import TABLE_SUFFIXES, plain
from dentflow.images.formats import find_radiographs


def is_table(path: Path) -> bool:
    return path.name.lower().endswith(TABLE_SUFFIXES)


def list_images(inputs: Sequence[Path], layout: Layout) -> Listing:
    if any(map(is_table, inputs)):
        if len(inputs) > 1:
            raise InputError("give one manifest, or else image files and folders")
        return read_manifest(inputs[0], layout)
    found = [
        image for path in inputs for image in (find_radiographs(path) if path.is_dir() else [path])
    ]
    if not found:
        raise InputError(f"there is no radiograph in {quoted(inputs)}")
    names = list(dict.fromkeys(map(str, found)))
    rows = pd.DataFrame(
        {"image": names, "sample_id": names, "patient_id": names, "label": "", "synthetic": False}
    )
    return Listing(inputs[0], rows, rows[[]], [], [])


def with_model_labels(listing: Listing, classes: list[str]) -> Listing:
    """Labels in the model's spelling. Where it sets one class against the rest, so are they."""
    known, labels = {plain(name): name for name in classes}, listing.rows["label"]
    if (labels == "").all():
        return listing
    mapped = labels.map(plain).map(known)
    if classes[0] == f"not {classes[-1]}" and (mapped == classes[-1]).any():
        mapped = mapped.fillna(classes[0])
    problems = list(listing.problems)
    if unknown := sorted(set(labels[mapped.isna()]) - {""}):
        problems.append(
            f"the labels {quoted(unknown)} are none of the model's classes {quoted(classes)}"
        )
    return replace(listing, rows=listing.rows.assign(label=mapped), problems=problems)
