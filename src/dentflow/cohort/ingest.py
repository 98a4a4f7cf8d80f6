"""A checked table of samples from a cohort's files. The workflow and `dentflow check` share it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from dentflow.cells.findings import Findings
from dentflow.cohort.annotated import SPLITS, leaked_by_export
from dentflow.cohort.cases import inspect_cases
from dentflow.cohort.columns import Listing
from dentflow.cohort.copies import NO_COPIES, find_copies
from dentflow.cohort.crops import cut_out
from dentflow.cohort.decode import decode_images
from dentflow.cohort.features import read_feature_table
from dentflow.cohort.groups import duplicate_pairs, group_patients, radiograph_pairs
from dentflow.cohort.images import list_cohort
from dentflow.cohort.manifest import SHAPE, listed_files, mask_problems
from dentflow.cohort.preview import write_preview
from dentflow.cohort.unused import check_unused
from dentflow.common.errors import refuse
from dentflow.common.layout import CLINICAL_PREFIX, Uses
from dentflow.common.paths import OVERLAYS_FOLDER, PIXELS_FOLDER, PREVIEW, THUMBNAIL, overlay_path
from dentflow.config.cohorts import Cohort
from dentflow.images.formats import is_volume
from dentflow.images.store import PixelStore
from dentflow.radiomics.recipe import Recipe, make_recipe, with_common_spacing
from dentflow.targets.kinds import ClassLabels
from dentflow.targets.labelling import Labelling, shared_layout

_LEADING_COLUMNS = ["sample_id", "image", "patient_id", "group", "label", "center"]
_NOTHING = Uses()


@dataclass(frozen=True)
class Ingested:
    samples: pd.DataFrame  # sorted by ID
    duplicates: pd.DataFrame
    notes: list[str]
    recipe: Recipe | None
    columns: list[str]  # a feature table's features
    left_out: int

    def cached_files(self, folder: Path, sizes: Sequence[int | str]) -> list[Path]:
        """The prepared copies that later jobs read."""
        paths = [overlay_path(folder / OVERLAYS_FOLDER, c) for c in self.samples.get("case", ())]
        if "fingerprint" in self.samples:
            stores = [PixelStore(folder / PIXELS_FOLDER, size) for size in [*sizes, THUMBNAIL]]
            paths += [store.path(key) for store in stores for key in self.samples["key"]]
        if "radiograph" in self.samples:
            wholes = PixelStore(folder / PIXELS_FOLDER, THUMBNAIL)
            paths += map(wholes.path, self.samples["radiograph_key"].unique())
            paths += [folder / PREVIEW, *listed_files(self.samples)]
        return paths


def ingest_cohort(
    cohort: Cohort,
    source: Path,
    folder: Path,
    uses: Uses = _NOTHING,
    threads: int = 1,
    labellings: Sequence[Labelling] = (ClassLabels(),),
) -> Ingested:
    """Refuses all faults at once. The `labellings` are those of the cohort's studies."""
    layout, values = shared_layout(labellings, cohort.layout), pd.DataFrame()
    if cohort.is_table:
        listing, values = read_feature_table(source, layout)
        listing.rows["image"] = ""
    else:
        listing = list_cohort(cohort, source, layout)
        if SHAPE in listing.rows:
            refuse(source, listing.problems)
            cut_out(listing, folder, uses.masks, threads, layout.label_separator)
            refuse(source, listing.problems)
        unused = check_unused(listing, uses)
        listing.problems[:0] = unused.problems  # they explain the repeated rows that follow
        listing.notes += unused.notes
        _open_files(listing, cohort, folder, uses.pixel_sizes, uses.masks, threads)
    listing.add(_check_labels(listing.rows, values, labellings, cohort))
    refuse(source, listing.problems)

    samples = listing.rows.sort_values("sample_id", ignore_index=True)
    is_cut, altered = "radiograph" in samples, NO_COPIES
    if cohort.find_copies and "fingerprint" in samples:
        pictures = sorted(set(samples["radiograph_key" if is_cut else "key"]))
        altered = find_copies(pictures, folder / PIXELS_FOLDER, threads)
    pairs = (radiograph_pairs if is_cut else duplicate_pairs)(samples, altered)
    samples["group"], notes = group_patients(samples, pairs)
    if SPLITS in samples:
        notes += leaked_by_export(samples)
    if is_cut:
        write_preview(samples, folder / PREVIEW)
    recipe = None
    if "case" in samples:
        recipe = make_recipe(cohort.radiomics, cohort.regions)
        recipe, more = with_common_spacing(
            recipe, cohort.radiomics.spacing, list(samples["spacing"])
        )
        notes += more
    others = [column for column in samples.columns if column not in _LEADING_COLUMNS]
    samples = samples[_LEADING_COLUMNS + others]
    return Ingested(samples, pairs, listing.notes + notes, recipe, list(values), listing.left_out)


def _check_labels(
    rows: pd.DataFrame, features: pd.DataFrame, labellings: Sequence[Labelling], cohort: Cohort
) -> Findings:
    """As each study will read them. What several of them find is said once."""
    findings, clinical = Findings(), rows.filter(regex=f"^{CLINICAL_PREFIX}")
    clinical = clinical.rename(columns=lambda name: name.removeprefix(CLINICAL_PREFIX))
    for labelling in labellings:
        if not features.empty:
            findings.add(labelling.leaks(features, rows, "remove it, or list it under `ignore`"))
        findings.add(labelling.check(rows["label"], trusted=cohort.classes))
        findings.add(labelling.leaks(clinical, rows, "move it from `clinical` to `ignore`"))
    return Findings(*(list(dict.fromkeys(each)) for each in (findings.problems, findings.notes)))


def _open_files(
    listing: Listing,
    cohort: Cohort,
    folder: Path,
    sizes: Sequence[int | str],
    measured: bool,
    threads: int,
) -> None:
    """Add what the files hold to the rows, and their faults to the problems."""
    rows = listing.rows[listing.rows["image"] != ""]
    faults: dict[int, str] = {}
    volumes = bool(len(rows)) and is_volume(Path(rows["image"].iloc[0]))
    if volumes and sizes:
        listing.problems.append("it lists volumes, but networks take 2D radiographs only")
    if not volumes:
        facts, failed = decode_images(
            list(rows["image"].unique()), folder / PIXELS_FOLDER, sizes, threads
        )
        faults |= {number: failed[path] for number, path in rows["image"].items() if path in failed}
        images = pd.DataFrame.from_dict(facts, orient="index")
        listing.rows = listing.rows.join(images, on="image")
    if measured and (lacking := mask_problems(rows)):
        listing.problems += lacking
    elif measured:
        regions = make_recipe(cohort.radiomics, cohort.regions).regions
        cases, unusable = inspect_cases(rows, regions, folder / OVERLAYS_FOLDER, threads)
        faults = unusable | faults
        listing.rows = listing.rows.join(cases[cases.columns.difference(listing.rows.columns)])
    listing.problems += [f"row {number}: {fault}" for number, fault in sorted(faults.items())]
