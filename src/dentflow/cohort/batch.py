"""PyRadiomics' batch files, in which `Label` is no class but the mask's value to measure."""

from pathlib import Path

from dentflow.cohort.cases import CHOSEN_VALUE
from dentflow.cohort.columns import Listing
from dentflow.cohort.manifest import read_manifest
from dentflow.common.errors import InputError
from dentflow.common.layout import Layout
from dentflow.common.tables import read_user_table
from dentflow.images.masks import open_mask

_COLUMNS = ["Image", "Mask", "Label"]  # PyRadiomics knows no other spelling
_BINARY: tuple[list[float], ...] = ([], [1], [255])


def is_batch_file(listing: Listing, layout: Layout) -> bool:
    """With binary masks there is no value to choose, so the labels are classes."""
    rows = listing.rows
    return (
        "label" not in layout.columns
        and rows["label"].str.fullmatch(r"[1-9]\d*").all()
        and set(_COLUMNS) <= set(read_user_table(listing.path, _COLUMNS)[0].columns)
        and not all(_is_binary(Path(mask)) for mask in rows["mask"].unique() if mask)
    )


def read_batch_file(path: Path, layout: Layout) -> Listing:
    listing = read_manifest(path, layout, label_tells_rows_apart=True)
    listing.rows[CHOSEN_VALUE], listing.rows["label"] = listing.rows["label"], ""
    return listing


def _is_binary(path: Path) -> bool:
    try:
        return open_mask(path).values() in _BINARY
    except InputError:  # its row will name the fault
        return True
