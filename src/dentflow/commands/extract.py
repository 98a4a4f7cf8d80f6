"""`dentflow extract`: the features of a manifest's cases, with no study around them."""

import logging
from dataclasses import asdict, replace
from pathlib import Path

import pandas as pd

from dentflow.cohort.batch import is_batch_file, read_batch_file
from dentflow.cohort.cases import checked_cases
from dentflow.cohort.feature_columns import radiomic_columns
from dentflow.cohort.manifest import read_manifest
from dentflow.cohort.measure import extract_cases
from dentflow.common.errors import InputError, refuse
from dentflow.common.results import write_csv, write_table
from dentflow.config.cohorts import Cohort
from dentflow.radiomics.outcomes import join_features, outcome_notes
from dentflow.radiomics.recipe import make_recipe, with_common_spacing
from dentflow.selection.stability import feature_iccs

log = logging.getLogger(__name__)


def extract_manifest(cohort: Cohort, output: Path, icc: bool = False, threads: int = 1) -> None:
    """Write the good cases, then refuse the bad ones by name. A second run redoes only those."""
    manifest, settings = cohort.manifest, cohort.radiomics
    assert manifest
    if output.suffix != ".parquet" or output.resolve() == manifest.resolve():
        raise InputError(
            f"the output must be a .parquet file other than the manifest, not {output}"
        )
    layout = replace(cohort.layout, each_row_is_a_patient=True, labelled=False)
    listing = read_manifest(manifest, layout)
    if not cohort.regions and is_batch_file(listing, layout):
        log.info("As in a PyRadiomics batch file, the column Label picks each mask's value.")
        listing = read_batch_file(manifest, layout)
    work, recipe = output.with_name(f"{output.stem}-cases"), make_recipe(settings, cohort.regions)
    rows, problems = checked_cases(listing, recipe.regions, work / "overlays", threads)
    if rows.empty:
        refuse(manifest, problems)
    recipe, notes = with_common_spacing(recipe, settings.spacing, list(rows["spacing"]))
    features, failed = extract_cases(
        rows.to_dict("records"), recipe, work / "cache", False, threads
    )
    problems += failed
    if features.empty:
        refuse(manifest, problems)
    features = join_features([features])
    given = [c for c in ("patient_id", "label", "center", "fold") if (rows[c] != "").all()]
    rows["diagnostics_overlay"] = f"{work.name}/overlays/" + rows["case"] + ".jpg"
    table = rows[["sample_id", *given, "diagnostics_overlay"]].merge(features)
    write_table(table, output, asdict(recipe))
    for note in [*notes, *outcome_notes(features), f"Wrote {len(table)} cases to {output}"]:
        log.info(note)
    if icc:
        changed, _ = extract_cases(rows.to_dict("records"), recipe, work / "cache", True, threads)
        numbers = radiomic_columns(features)
        iccs: pd.Series = feature_iccs(numbers, changed.set_index("sample_id"))
        write_csv(iccs.reset_index(), output.with_name(f"{output.stem}-icc.csv"))
    refuse(f"{manifest}: these cases are not in {output}", problems)
