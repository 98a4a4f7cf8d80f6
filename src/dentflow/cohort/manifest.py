"""Reading and checking a manifest, without opening its images."""

import posixpath
from pathlib import Path

import pandas as pd

from dentflow.annotations.shapes import Shape
from dentflow.cells.findings import in_rows
from dentflow.cells.numbers import parse_numbers
from dentflow.cohort.columns import Listing, name_samples, read_listing
from dentflow.common.errors import InputError, quoted
from dentflow.common.layout import BOX_ROLES, Layout
from dentflow.common.tables import column_key, find_column
from dentflow.images.formats import is_volume

_MASK = "mask"
SHAPE = "shape"  # a column of boxes that are yet to be cut out


def read_manifest(path: Path, layout: Layout, label_tells_rows_apart: bool = False) -> Listing:
    """Paths become absolute. A region with a file of its own has a column `mask_<region>`."""
    listing = read_listing(path, layout, required=["image"], optional=[_MASK])
    rows = listing.rows
    for column, values in listing.others.items():
        name = column_key(str(column))
        if name.startswith(f"{_MASK}_") and _MASK not in rows:
            rows[name] = values.astype(str)
            listing.others = listing.others.drop(columns=column, errors="ignore")
    files = ["image", *mask_columns(rows).values()]
    written = rows[files].map(portable_path)
    folder = path.parent.absolute()
    rows[files] = written.map(lambda name: str(folder / name) if name else "")
    if label_tells_rows_apart:
        written["label"] = rows["label"]
    if layout.cuts_boxes and len(boxes := _take_boxes(listing, layout)):
        written["box"] = boxes
        if (rows["patient_id"] == "").all():
            rows["patient_id"] = written["image"]
    # One image may be listed once for each of its lesions.
    shared = written["image"].duplicated(keep=False)
    name_samples(listing, written["image"].where(~shared, written.agg(" | ".join, axis=1)))
    return listing


def mask_columns(rows: pd.DataFrame) -> dict[str, str]:
    """Each mask column, by the name of its region. Plain `mask` has the empty name."""
    parts = {column: column.partition("_") for column in rows.columns}
    return {region: column for column, (first, _, region) in parts.items() if first == _MASK}


def mask_problems(rows: pd.DataFrame) -> list[str]:
    needed = "radiomics needs a column `mask`, or `mask_<region>` for each region"
    return [] if mask_columns(rows) else [needed]


def listed_files(rows: pd.DataFrame) -> list[Path]:
    names = rows[["image", *mask_columns(rows).values()]].to_numpy().ravel()
    return [Path(name) for name in names if name]


def _take_boxes(listing: Listing, layout: Layout) -> pd.Series:
    """Move radiographs' boxes from the other columns into the rows. Returns them as text."""
    headers = [layout.columns.get(role, role) for role in BOX_ROLES]
    columns = [column for name in headers if (column := find_column(listing.others, name))]
    if len(columns) < len(headers) and not layout.columns.keys().isdisjoint(BOX_ROLES):
        raise InputError(f"{listing.path} needs the four box columns {quoted(headers)}")
    text, rows = listing.others[columns], listing.rows
    is_boxed = len(columns) == len(headers) and (text != "").any(axis=None)
    if not is_boxed or is_volume(Path(rows["image"].iloc[0])):
        return pd.Series()
    numbers = parse_numbers(text)[0]
    if (faulty := numbers.isna().any(axis=1) | (numbers.iloc[:, 2:] <= 0).any(axis=1)).any():
        listing.problems.append(
            f"{in_rows(faulty)}: a box needs numbers in {quoted(columns)}, with sides above 0"
        )
    elif numbers.max(axis=None) <= 1:
        listing.problems.append(f"{quoted(columns)} are shares of the image; give them in pixels")
    boxes = numbers.fillna(0).to_numpy(float).tolist()
    rows[SHAPE] = [Shape.box("", *box) for box in boxes]
    listing.others = listing.others.drop(columns=columns)
    return pd.Series([",".join(f"{value:g}" for value in box) for box in boxes], rows.index)


def portable_path(written: str) -> str:
    return posixpath.normpath(written.replace("\\", "/")) if written else ""
