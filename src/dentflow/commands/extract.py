"""`dentflow extract`: the features of a manifest's cases, with no study around them."""

import logging
import tempfile
from dataclasses import asdict, replace
from pathlib import Path

from dentflow.cohort.batch import is_batch_file, read_batch_file
from dentflow.cohort.cases import checked_cases
from dentflow.cohort.feature_columns import radiomic_columns
from dentflow.cohort.manifest import read_manifest
from dentflow.cohort.measure import extract_cases
from dentflow.common.errors import InputError, refuse
from dentflow.common.files import content_hash
from dentflow.common.published import LEDGER, PublishedFolder
from dentflow.common.results import is_our_table, write_csv, write_table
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
    layout = replace(cohort.layout, each_row_is_a_patient=True, labelled=False, cuts_boxes=False)
    listing = read_manifest(manifest, layout)
    if not cohort.regions and is_batch_file(listing, layout):
        log.info("As in a PyRadiomics batch file, the column Label picks each mask's value.")
        listing = read_batch_file(manifest, layout)
    work, recipe = output.with_name(f"{output.stem}-cases"), make_recipe(settings, cohort.regions)
    published = _published(output, work)
    published.refuse_foreign([output.name, _icc_name(output)] if icc else [output.name])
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
    with tempfile.TemporaryDirectory(dir=work) as temporary:
        write_table(table, Path(temporary, output.name), asdict(recipe))
        if icc:
            changed, _ = extract_cases(
                rows.to_dict("records"), recipe, work / "cache", True, threads
            )
            iccs = feature_iccs(radiomic_columns(features), changed.set_index("sample_id"))
            write_csv(iccs.reset_index(), Path(temporary, _icc_name(output)))
        published.publish({path.name: path for path in Path(temporary).iterdir()})
    for note in [*notes, *outcome_notes(features), f"Wrote {len(table)} cases to {output}"]:
        log.info(note)
    refuse(f"{manifest}: these cases are not in {output}", problems)


def _icc_name(output: Path) -> str:
    return f"{output.stem}-icc.csv"


def _published(output: Path, work: Path) -> PublishedFolder:
    published = PublishedFolder(output.parent, work / LEDGER)
    # Without a ledger, as from version 0.2, our table is known by its metadata.
    if not published.written and output.is_file() and is_our_table(output):
        ours = [path for path in (output, output.with_name(_icc_name(output))) if path.is_file()]
        published.written = {path.name: [content_hash(path)] for path in ours}
    return published
