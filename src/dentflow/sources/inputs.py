"""What `predict` is given: image files, folders of them, or one table."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from dentflow.cohort.columns import Listing
from dentflow.cohort.findings import in_rows
from dentflow.cohort.label_checks import check_labels, missing_labels, misspelt
from dentflow.cohort.manifest import read_manifest
from dentflow.cohort.spelling import likeness
from dentflow.cohort.unused import check_unused
from dentflow.common.errors import InputError, quoted
from dentflow.common.layout import Layout, Uses
from dentflow.common.tables import TABLE_SUFFIXES, plain, unguarded
from dentflow.images.formats import find_radiographs

log = logging.getLogger(__name__)


def is_table(path: Path) -> bool:
    return path.name.lower().endswith(TABLE_SUFFIXES)


def list_images(inputs: Sequence[Path], layout: Layout) -> Listing:
    if any(map(is_table, inputs)):
        if len(inputs) > 1:
            raise InputError("give one manifest, or else image files and folders")
        listing = read_manifest(inputs[0], layout)
        listing.add(check_unused(listing, Uses(whole_images_only=True)))
        return listing
    images = [
        image for path in inputs for image in (find_radiographs(path) if path.is_dir() else [path])
    ]
    if not images:
        raise InputError(f"there is no radiograph in {quoted(inputs)}")
    names = list(dict.fromkeys(map(str, images)))
    rows = pd.DataFrame(
        {"image": names, "sample_id": names, "patient_id": names, "label": "", "synthetic": False}
    )
    return Listing(inputs[0], rows, rows[[]], [], [])


def with_model_labels(
    listing: Listing, classes: list[str], cohort_classes: Sequence[str] | None = None
) -> Listing:
    """Labels in the model's spelling, after the checks that labels for training get.

    A model that sets one class against the rest needs the `cohort_classes` that it was trained on
    to know the rest. Without them, any label that passes the checks is among the rest, with a note.
    """
    listing = replace(listing, problems=list(listing.problems), notes=list(listing.notes))
    labels = listing.rows["label"]
    known = {_key(name): name for name in classes}
    is_against_rest = classes[0] == f"not {classes[-1]}"
    if is_against_rest:
        known = {_key(name): classes[0] for name in cohort_classes or ()} | known
    mapped = labels.map(_key).map(known)
    missing = missing_labels(labels)
    if missing.all() and mapped.isna().all():
        return _logged(replace(listing, rows=listing.rows.assign(label="")))

    listing.add(check_labels(labels, trusted=set(labels[mapped.notna()])))
    strangers = sorted(set(labels[mapped.isna() & ~missing]))
    may_be_the_rest = is_against_rest and not cohort_classes and (mapped == classes[-1]).any()
    if may_be_the_rest and strangers:
        # However often it occurs, a label that is close to the positive class is not the rest.
        typos = [misspelt(labels, n, classes[-1]) for n in strangers if likeness(n, classes[-1])]
        listing.problems += [typo for typo in typos if typo not in listing.problems]
        listing.notes.append(f"The labels {quoted(strangers, 30)} count as {classes[0]!r}.")
        mapped = mapped.fillna(classes[0])
    elif strangers:
        names = dict.fromkeys([*classes, *(cohort_classes or ())])
        remedy = f"; write {classes[0]!r} for another negative class" if is_against_rest else ""
        listing.problems.append(
            f"{in_rows(labels.isin(strangers))}: the labels {quoted(strangers)} are none of the "
            f"model's classes {quoted(names)}{remedy}"
        )
    return _logged(replace(listing, rows=listing.rows.assign(label=mapped)))


def _key(label: str) -> str:
    return plain(unguarded(label))  # a stored class may have kept a CSV's apostrophe


def _logged(listing: Listing) -> Listing:
    for note in listing.notes:
        log.warning(note)
    return listing
