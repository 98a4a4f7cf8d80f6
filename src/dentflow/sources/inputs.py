"""What `predict` is given: image files, folders of them, annotations, or one table."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from dentflow.annotations.export import Export
from dentflow.annotations.formats import find_export, is_annotation_file, read_export
from dentflow.arms.saved import SavedModel
from dentflow.cohort.annotated import list_annotated
from dentflow.cohort.columns import Listing
from dentflow.cohort.manifest import SHAPE, read_manifest
from dentflow.cohort.unused import check_unused
from dentflow.common.errors import InputError, quoted, refuse
from dentflow.common.layout import BOX_ROLES, Layout, Uses
from dentflow.common.tables import TABLE_SUFFIXES, find_column, plain, read_user_table
from dentflow.images.formats import find_radiographs
from dentflow.sources.labels import labels_by_class, with_model_labels
from dentflow.sources.source import Request

log = logging.getLogger(__name__)


def is_table(path: Path) -> bool:
    return path.name.lower().endswith(TABLE_SUFFIXES)


def layout_for(
    saved: SavedModel, inputs: Sequence[Path], columns: Mapping[str, str], labels: bool
) -> Layout:
    """A table may have the columns that the model was trained with, or dentflow's own names."""
    remembered, flags = {}, []
    if (saved.columns or saved.label_columns) and is_table(inputs[0]):
        expected = [*saved.columns, *saved.columns.values(), *saved.label_columns]
        table, _ = read_user_table(inputs[0], expected)
        present = filter(None, (find_column(table, name) for name in saved.label_columns))
        if labels and "label" not in columns and any((table[c] != "").any() for c in present):
            flags = saved.label_columns
        remembered = {
            role: name for role, name in saved.columns.items() if find_column(table, name)
        }
    if not remembered.keys() >= saved.columns.keys() & set(BOX_ROLES):
        remembered = {role: name for role, name in remembered.items() if role not in BOX_ROLES}
    return Layout(
        remembered | dict(columns),
        each_row_is_a_patient=True,
        labelled=False,
        skips_labels=not labels,
        label_columns=flags,
        classes=labels_by_class(saved) if saved.merged_labels else {},
        cuts_boxes=saved.cuts_boxes,
        patient_pattern=saved.patient_pattern,
    )


def list_cases(request: Request, layout: Layout, needed: str = "") -> Listing:
    """With any boxes cut out. `needed` describes the input, where images alone will not do."""
    saved, inputs = request.saved, request.inputs
    needs_masks = bool(saved.recipe) and saved.masks is None  # a fusion model draws its own
    if len(inputs) > 1 and any(is_table(path) or is_annotation_file(path) for path in inputs):
        raise InputError("give one manifest or file of annotations, or else images and folders")
    if is_table(inputs[0]):
        listing = read_manifest(inputs[0], layout)
    elif not layout.clinical and (export := _export_among(request)):
        listing = _list_annotated(request, export, layout)
    elif needed:
        raise InputError(f"this {saved.kind} model takes one input: {needed}")
    else:
        listing = _list_images(request)
    if SHAPE in listing.rows:
        from dentflow.cohort.crops import cut_out  # whole images need no TIFF library

        refuse(listing.path, listing.problems)
        cut_out(listing, request.work, needs_masks, request.threads, layout.label_separator)
    if not needed:
        listing.add(check_unused(listing, Uses(whole_images_only=True)))
    return with_model_labels(listing, request.fit.target, saved.cohort_classes)


def _export_among(request: Request) -> Export | None:
    """Label files may lie beside ready crops too, so a folder counts only for a model of boxes."""
    path, *others = request.inputs
    if is_annotation_file(path):
        return read_export(path)
    is_folder_of_boxes = path.is_dir() and not others and request.saved.was_cut
    return find_export(path) if is_folder_of_boxes else None


def _list_annotated(request: Request, export: Export, layout: Layout) -> Listing:
    labels = {plain(shape.label) for shapes in export.shapes.values() for shape in shapes.values()}
    if not layout.skips_labels and labels and labels.isdisjoint(_known_labels(request.saved)):
        log.warning(f"The labels {quoted(sorted(labels))} are not the model's, and are not used.")
        layout = replace(layout, skips_labels=True)
    return list_annotated(export, request.inputs[0], layout)


def _list_images(request: Request) -> Listing:
    """If each lies in a folder that is named as one of the model's classes, that is its label."""
    known, labels = _known_labels(request.saved), {}
    for path in request.inputs:
        for image in find_radiographs(path) if path.is_dir() else [path]:
            folders = image.relative_to(path).parent.parts if path.is_dir() else ()
            classes = {known[plain(name)] for name in folders if plain(name) in known}
            labels[str(image)] = classes.pop() if len(classes) == 1 else ""
    if not labels:
        raise InputError(f"there is no radiograph in {quoted(request.inputs)}")
    names, notes = list(labels), []
    rows = pd.DataFrame({"image": names, "sample_id": names, "patient_id": names, "label": ""})
    unlabelled = [name for name in names if not labels[name]]
    if not request.layout.skips_labels and not unlabelled:
        rows["label"] = list(labels.values())
    elif not request.layout.skips_labels and any(labels.values()):
        notes = [f"The folders give no labels, as these are in no class: {quoted(unlabelled, 3)}."]
    rows = rows.assign(synthetic=False, center="", fold="", sex="", age=float("nan"))
    return Listing(request.inputs[0], rows, rows[[]], [], notes)


def _known_labels(saved: SavedModel) -> dict[str, str]:
    by_class = labels_by_class(saved)
    return {plain(label): name for name, labels in by_class.items() for label in labels}
