"""Checking each image against its masks, before any feature is computed."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import pandas as pd
import psutil
import SimpleITK as sitk

from dentflow.cohort.columns import Listing
from dentflow.cohort.index import Facts, inspect_all
from dentflow.cohort.manifest import mask_columns, mask_problems
from dentflow.common.digests import code_digest, digest
from dentflow.common.errors import InputError, refuse
from dentflow.common.files import atomic, content_hash, file_stamp
from dentflow.common.paths import overlay_path
from dentflow.images.formats import parts_of
from dentflow.images.masks import WHOLE_MASK, read_regions
from dentflow.images.outline import outline_picture
from dentflow.images.regions import bounding_box
from dentflow.images.store import content_key
from dentflow.images.volume import as_3d, read_scan

BYTES_PER_VOXEL = 12  # an image, its masks, and the copies that reading and extracting make
CHOSEN_VALUE = "chosen_value"  # an optional column: the value to take from the row's mask
_LARGE_SCAN_VOXELS = 300_000_000


def threads_that_fit(threads: int, voxels: int) -> int:
    return max(1, min(threads, psutil.virtual_memory().available // (BYTES_PER_VOXEL * voxels)))


def case_files(rows: pd.DataFrame) -> pd.Series:
    """Each row's image and masks, as one text."""
    columns = mask_columns(rows)

    def describe(row: Mapping[str, str]) -> str:
        masks = {name: row[column] for name, column in columns.items() if row[column]}
        chosen = [row[CHOSEN_VALUE]] if CHOSEN_VALUE in row else []
        return json.dumps([row["image"], masks, *chosen])

    return pd.Series([describe(row) for row in rows.to_dict("records")], rows.index)


def open_case(
    files: str, regions: Mapping[str, Sequence[str]]
) -> tuple[sitk.Image, dict[str, Callable[[], sitk.Image]]]:
    """The image that `case_files` names, and a loader of each region's mask."""
    image_path, mask_paths, *chosen = json.loads(files)
    if chosen:
        regions = {WHOLE_MASK: chosen}
    if not mask_paths:
        raise InputError("its mask is not named")
    image = read_scan(Path(image_path))
    return image, read_regions(image, {name: Path(p) for name, p in mask_paths.items()}, regions)


def inspect_cases(
    rows: pd.DataFrame, regions: Mapping[str, Sequence[str]], folder: Path, threads: int = 1
) -> tuple[pd.DataFrame, dict[int, str]]:
    """Return the facts of each good row, and the problem with each other. Draws the overlays."""

    def inspect(files: str) -> Facts:
        image, loaders = open_case(files, regions)
        masks = {name: load() for name, load in loaders.items()}
        pixels = sitk.GetArrayViewFromImage(image)
        insides = {name: as_3d(sitk.GetArrayViewFromImage(mask)) for name, mask in masks.items()}
        key, spacing = content_key(pixels), list(image.GetSpacing())
        geometry = [spacing, image.GetOrigin(), image.GetDirection()]
        case = digest([key, geometry, {name: content_key(m) for name, m in insides.items()}])
        picture = outline_picture(as_3d(pixels), list(insides.values()), [*spacing, 1][2::-1])
        with atomic(overlay_path(folder, case)) as temporary:
            picture.save(temporary, quality=90)
        return {
            "key": key,
            "case": case,
            "overlay": content_hash(overlay_path(folder, case)),
            "spacing": spacing,
            "voxels": pixels.size,
            "height": pixels.shape[-2],
            "width": pixels.shape[-1],
            "brightness": float(pixels.mean()),
            "box": bounding_box(list(insides.values())) if pixels.ndim == 2 else [],
        }

    def stamp(files: str) -> str:
        image_path, mask_paths, *_ = json.loads(files)
        paths = [
            part for path in [image_path, *mask_paths.values()] for part in parts_of(Path(path))
        ]
        return digest([list(map(file_stamp, paths)), regions, code])

    def is_complete(facts: Facts) -> bool:
        overlay = overlay_path(folder, facts["case"])
        return overlay.exists() and content_hash(overlay) == facts["overlay"]

    code, files = code_digest(Path(__file__)), case_files(rows)
    read, failed = inspect_all(
        {case: stamp(case) for case in files},
        inspect,
        is_complete,
        folder / "index.json",
        threads_that_fit(threads, _LARGE_SCAN_VOXELS),
        "Checking masks",
    )
    good = files[files.isin(list(read))]
    table = pd.DataFrame([read[case] for case in good], good.index)
    table = table.drop(columns=["stamp", "overlay"], errors="ignore")
    return table, {number: failed[case] for number, case in files.items() if case in failed}


def checked_cases(
    listing: Listing, regions: Mapping[str, Sequence[str]], folder: Path, threads: int
) -> tuple[pd.DataFrame, list[str]]:
    """Outside a study: the good rows, ready to be measured, and the problems of the others."""
    refuse(listing.path, listing.problems + mask_problems(listing.rows))
    facts, faults = inspect_cases(listing.rows, regions, folder, threads)
    rows = listing.rows.assign(files=case_files(listing.rows)).join(facts, how="inner")
    return rows, [f"row {number}: {fault}" for number, fault in faults.items()]
