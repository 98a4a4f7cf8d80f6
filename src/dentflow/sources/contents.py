"""What a cohort holds, as far as its table tells. A study that uses whatever is there asks this."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from dentflow.cohort.images import files_of, list_cohort
from dentflow.cohort.manifest import SHAPE, mask_columns
from dentflow.common.digests import digest
from dentflow.common.errors import InputError
from dentflow.common.files import file_stamp
from dentflow.config.cohorts import Cohort
from dentflow.images.formats import is_volume
from dentflow.jobs.plan import CohortPlan

_WHY_NOT = "since whether a case has a mask can give its label away"


@dataclass(frozen=True)
class Contents:
    radiographs: bool = False
    masks: bool = False
    unmasked: int = 0  # radiographs without a mask, where others have one


def contents_of(cohort: Cohort) -> Contents:
    if cohort.phantoms:
        are_teeth = cohort.phantoms.kind == "teeth"
        return Contents(radiographs=are_teeth, masks=not are_teeth)
    if not (source := cohort.manifest or cohort.annotations):
        return Contents()
    files = files_of(cohort) if cohort.annotations else [source]
    return _of_images(cohort.model_dump_json(), digest(list(map(file_stamp, files))))


def usable_masks(cohort: CohortPlan) -> tuple[bool, list[str]]:
    """Whether every radiograph has a region drawn on it; and a note if only some have."""
    contents, count = contents_of(cohort.settings), len(cohort.samples)
    lacking = int((cohort.samples["box"].map(len) == 0).sum()) if contents.masks else 0
    if contents.unmasked and cohort.settings.annotations:  # some boxes may have been left out
        lacking = int((~cohort.samples["is_outlined"]).sum())
    if lacking := lacking or contents.unmasked:
        return False, [
            f"The drawn masks are not used: {lacking} of {count} cases have none or an empty "
            f"one. They are all left out, {_WHY_NOT}."
        ]
    return contents.masks, []


@lru_cache(16)
def _of_images(settings: str, stamp: str) -> Contents:
    cohort = Cohort.model_validate_json(settings)
    assert cohort.source
    try:
        rows = list_cohort(cohort, cohort.source, cohort.layout).rows
    except InputError:  # reading the cohort will say so, together with all other problems
        return Contents(radiographs=True)
    if is_volume(Path(rows["image"].iloc[0])):
        return Contents(masks=True)
    masked = (rows[list(mask_columns(rows).values())] != "").any(axis=1)
    if cohort.annotations and "mask" not in cohort.ignore:
        is_point = rows[SHAPE].map(lambda shape: len(shape.corners) == 1)  # which gives no case
        masked = rows.loc[~is_point, "is_outlined"]
    return Contents(True, bool(masked.all()), int((~masked).sum()) if masked.any() else 0)
