"""Reading and checking a manifest, without opening its images."""

import posixpath
from pathlib import Path

import pandas as pd

from dentflow.cohort.columns import Listing, name_samples, read_listing
from dentflow.common.layout import Layout
from dentflow.common.tables import column_key

_MASK = "mask"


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
    written = rows[files].map(_portable_path)
    folder = path.parent.absolute()
    rows[files] = written.map(lambda name: str(folder / name) if name else "")
    if label_tells_rows_apart:
        written["label"] = rows["label"]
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


def _portable_path(written: str) -> str:
    return posixpath.normpath(written.replace("\\", "/")) if written else ""
