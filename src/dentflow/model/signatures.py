"""Applying a `signature` model to scans with masks, or to a table of features."""

import tempfile
from dataclasses import replace
from pathlib import Path

import pandas as pd

from dentflow.classifiers.classifier import Classifier
from dentflow.cohort.cases import checked_cases, overlay_path
from dentflow.cohort.columns import Listing, read_listing
from dentflow.cohort.features import name_rows
from dentflow.cohort.manifest import read_manifest
from dentflow.cohort.measure import extract_cases
from dentflow.cohort.numbers import not_numbers, parse_numbers
from dentflow.common.errors import InputError, quoted, refuse
from dentflow.common.layout import CLINICAL_PREFIX, Layout
from dentflow.common.tables import column_key, plain
from dentflow.model.inputs import is_table, with_model_labels
from dentflow.model.saved import CLASSIFIER_FILE, SavedModel
from dentflow.model.scored import Scored
from dentflow.radiomics.outcomes import join_features, outcome_notes
from dentflow.radiomics.recipe import Recipe
from dentflow.report.page import data_address
from dentflow.studies.columns import clinical_columns


def score_signature(
    saved: SavedModel, folder: Path, inputs: list[Path], layout: Layout, threads: int
) -> Scored:
    if len(inputs) > 1 or not is_table(inputs[0]):
        needed = "a manifest of scans with their masks" if saved.recipe else "a table of features"
        raise InputError(f"this signature model takes one input: {needed}")
    classifier = Classifier.load(folder / CLASSIFIER_FILE)
    preparation = classifier.preparation
    clinical = [c for c in preparation.columns if c.startswith(CLINICAL_PREFIX)]
    names = [column.removeprefix(CLINICAL_PREFIX) for column in clinical]
    categorical = [column.removeprefix(CLINICAL_PREFIX) for column in preparation.levels]
    layout = replace(
        layout,
        clinical=names,
        categorical=categorical,
        numeric=[n for n in names if n not in categorical],
        levels=dict(zip(categorical, preparation.levels.values(), strict=True)),
    )
    radiomic = [column for column in preparation.columns if column not in clinical]
    if saved.recipe:
        listing = with_model_labels(read_manifest(inputs[0], layout), saved.classes)
        rows, features, pictures = _measure(listing, Recipe(**saved.recipe), threads)
        notes = outcome_notes(features)
        features = features.set_index("sample_id").reindex(columns=radiomic)
    else:
        listing = with_model_labels(read_listing(inputs[0], layout), saved.classes)
        rows, features = _read_features(listing, radiomic, saved.table_columns)
        pictures, notes = [], []
    table = clinical_columns(rows).join(features[radiomic])
    for column, levels in preparation.levels.items():
        spelt = table[column].dropna().map(plain).map({plain(level): level for level in levels})
        if unknown := sorted(set(table.loc[spelt.index[spelt.isna()], column])):
            raise InputError(
                f"{column.removeprefix(CLINICAL_PREFIX)} is {quoted(unknown)}; the model knows "
                f"{quoted(levels)}"
            )
        table[column] = spelt
    rows = rows.assign(
        seen_in_training=rows["key"].isin(saved.seen),
        values_filled_in=table.isna().sum(axis=1).to_numpy(),
    )
    if not preparation.columns:
        notes.append(
            "This model's selection was empty, so it gives every case the same probability."
        )
    return Scored(
        rows.reset_index(drop=True),
        classifier.logits(table),
        preparation(table),
        classifier,
        table,
        pictures,
        notes,
    )


def _measure(
    listing: Listing, recipe: Recipe, threads: int
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        rows, problems = checked_cases(listing, recipe.regions, work, threads)
        refuse(listing.path, problems)
        features, failed = extract_cases(rows.to_dict("records"), recipe, work, threads=threads)
        refuse(listing.path, failed)
        pictures = [
            data_address(overlay_path(work, case).read_bytes(), "jpeg") for case in rows["case"]
        ]
    return rows, join_features([features]), pictures


def _read_features(
    listing: Listing, needed: list[str], trained_with: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    text = listing.others.loc[:, ~listing.others.columns.duplicated()]
    spelling = {column_key(name): name for name in trained_with}
    text = text.rename(columns=lambda c: c if c in trained_with else spelling.get(column_key(c), c))
    # A row is recognised as a training case by all of its values, not just those that are used.
    labelled = (listing.rows["label"] != "").all()
    if missing := [
        column for column in (trained_with if labelled else needed) if column not in text
    ]:
        raise InputError(f"{listing.path} has no column {quoted(missing)}")
    values, unread = parse_numbers(text)
    for column in needed:
        listing.problems += not_numbers(text[column], unread[column])
    values = values.reindex(columns=trained_with)
    name_rows(listing, values)
    refuse(listing.path, listing.problems)
    return listing.rows, values.set_axis(listing.rows["sample_id"])
