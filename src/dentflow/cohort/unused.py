"""What a manifest holds that no study uses. It is named, or refused if results depend on it."""

import re

import pandas as pd

from dentflow.cells.findings import Findings, in_rows
from dentflow.cohort.columns import Listing
from dentflow.cohort.manifest import mask_columns
from dentflow.common.errors import quoted
from dentflow.common.layout import CLINICAL_PREFIX, Uses
from dentflow.common.tables import column_key

_BOX_PREFIX = r"(b?box|roi|bounding_?box|crop|rect)_?"
_CORNER = (
    r"[xy]_?(min|max|[012]|c|center|centre|start|end)?|(min|max|c|center|centre)_?[xy]"
    r"|left|top|right|bottom"
)
_WHOLE_BOX = r"(b?box|bounding_?box)(es)?|roi|rect|xywh|xyxy"
_SIDE = r"w|h|width|height"
_NAMES_SHOWN = 30


def check_unused(listing: Listing, uses: Uses) -> Findings:
    findings, rows = Findings(), listing.rows
    others = listing.others.loc[:, (listing.others != "").any().to_numpy(bool)]
    boxes = _box_columns(list(others.columns))
    masks = [column for column in mask_columns(rows).values() if (rows[column] != "").any()]
    if boxes:
        findings.notes.append(
            f"The box columns {quoted(boxes)} are not used: an image is cut only to a box in "
            "the columns x, y, width and height."
        )
        if (several := _differ_within_image(rows, others[boxes])).any() and not uses.masks:
            findings.problems.append(
                f"{in_rows(several)} list one image with several boxes, but the box columns "
                f"{quoted(boxes)} are not used; give each box as x, y, width and height"
            )
    if masks and not uses.masks:
        findings.notes.append(
            f"The column {quoted(masks)} names masks, but no study here uses them."
        )
    elif masks and uses.whole_images_only:
        findings.notes.append(
            f"The column {quoted(masks)} names masks, but the networks of a benchmark or a fusion "
            "study see whole images."
        )
    several = _differ_within_image(rows, rows[["label"]]) if masks else None
    if uses.whole_images_only and several is not None and several.any():
        findings.problems.append(
            f"{in_rows(several)} give one image several labels, but a network does not use "
            f"the column {quoted(masks)} to tell them apart; save each lesion as an image of "
            "its own"
        )
    clinical = [c.removeprefix(CLINICAL_PREFIX) for c in rows if c.startswith(CLINICAL_PREFIX)]
    if clinical and not uses.clinical:
        findings.notes.append(
            f"The clinical columns {quoted(clinical)} enter no model: only an `auto` or a "
            "signature study uses them."
        )
    if rest := [column for column in others.columns if column not in boxes]:
        findings.notes.append(f"These columns are not used: {quoted(rest, _NAMES_SHOWN)}.")
    return findings


def _box_columns(columns: list[str]) -> list[str]:
    def matching(pattern: str) -> list[str]:
        return [column for column in columns if re.fullmatch(pattern, column_key(column))]

    corners, whole = matching(f"({_BOX_PREFIX})?({_CORNER})"), matching(_WHOLE_BOX)
    if len(corners) < 2:
        return whole  # a width and a height alone are the image's
    parts = {*whole, *corners, *matching(f"({_BOX_PREFIX})?({_SIDE})")}
    return [column for column in dict.fromkeys(columns) if column in parts]


def _differ_within_image(rows: pd.DataFrame, values: pd.DataFrame) -> pd.Series:
    joined = pd.Series(list(map(tuple, values.to_numpy())), values.index)
    return (joined.groupby(rows["image"]).transform("nunique") > 1) & (rows["image"] != "")
