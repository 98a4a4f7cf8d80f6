"""Cutting each box out of its radiograph. From there on, a case is a file like any other."""

import io
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tifffile

from dentflow.annotations.labelme import image_file
from dentflow.annotations.shapes import Window, place
from dentflow.cohort.columns import Listing
from dentflow.cohort.index import Facts, inspect_all
from dentflow.cohort.manifest import SHAPE, mask_columns
from dentflow.common.digests import code_digest, digest
from dentflow.common.errors import InputError, quoted
from dentflow.common.files import atomic, file_stamp
from dentflow.common.layout import BOX_COLUMNS, CROP_MARGIN
from dentflow.common.paths import CROPS_FOLDER, PIXELS_FOLDER, THUMBNAIL
from dentflow.images.failures import reading
from dentflow.images.fingerprint import fingerprint
from dentflow.images.pictures import orientation_of
from dentflow.images.radiograph import read_radiograph
from dentflow.images.store import PixelStore, content_key

_SMALLEST_SIDE = 2
_LEFT_OUT = {
    "thin": "have no area, such as points and lines",
    "blank": "show one grey value only",
    "repeated": "repeat another box and its label",
}


def cut_out(
    listing: Listing, folder: Path, masks: bool, threads: int, separator: str | None = None
) -> None:
    """Each row's `image` and masks become its crop's. The whole image is then its `radiograph`.

    Given a `separator`, a box that is listed with several labels is one case with all of them.
    """
    rows = listing.rows[listing.rows["image"] != ""]
    drawn = list(mask_columns(rows).values()) if masks else []
    cases: dict[str, list[dict[str, Any]]] = {}
    for case in rows[["image", SHAPE, *drawn]].assign(row=rows.index).to_dict("records"):
        cases.setdefault(case["image"], []).append(case)
    cutter, code = _Cutter(folder, drawn, masks), code_digest(Path(__file__))

    def stamp(path: str) -> str:
        files = [path, *(case[column] for case in cases[path] for column in drawn)]
        shapes = [repr(case[SHAPE]) for case in cases[path]]
        return digest([[file_stamp(Path(file)) for file in files], shapes, masks, code])

    read, failed = inspect_all(
        {path: stamp(path) for path in cases},
        partial(cutter.cut, cases),
        cutter.is_complete,
        folder / CROPS_FOLDER / "index.json",
        threads,
        "Cutting out boxes",
    )
    listing.problems += failed.values()
    crops = {
        case["row"]: {
            "radiograph": path,
            "radiograph_key": facts["key"],
            "radiograph_fingerprint": facts["fingerprint"],
            "is_turned": facts["is_turned"],
            **{column: cutter.path(name) for column, name in crop["files"].items()},
            **crop["facts"],
        }
        for path, facts in read.items()
        for case, crop in zip(cases[path], facts["crops"], strict=True)
    }
    table = pd.DataFrame.from_dict(crops, orient="index")
    rows = rows.drop(columns=[SHAPE, *table.columns], errors="ignore").join(table, how="inner")
    if crops and separator:
        box = ["radiograph", *BOX_COLUMNS]
        labels = rows.groupby(box)["label"].transform(lambda own: separator.join(sorted(set(own))))
        rows = rows.assign(label=labels).drop_duplicates(box)
    listing.rows = _without_unusable(listing, rows) if crops else rows
    listing.others = listing.others.loc[listing.rows.index]


def _without_unusable(listing: Listing, rows: pd.DataFrame) -> pd.DataFrame:
    names, box = rows["sample_id"], ["radiograph", *BOX_COLUMNS]
    outcomes = rows["outcome"].mask(rows.duplicated([*box, "label"]), "repeated")
    listing.problems += [f"{name} lies outside its image" for name in names[outcomes == "outside"]]
    for outcome, what in _LEFT_OUT.items():
        if len(some := names[outcomes == outcome]):
            listing.notes.append(f"{len(some)} boxes {what}, and are left out: {quoted(some)}.")
            listing.left_out += len(some)
    if clipped := (outcomes == "clipped").sum():
        listing.notes.append(f"{clipped} boxes reach over their image's edge, and end there.")
    if len(turned := rows.loc[rows["is_turned"], "radiograph"].unique()):
        listing.notes.append(
            f"{len(turned)} radiographs are turned by an EXIF tag. Boxes count on the upright "
            f"image, unless the annotations state the other size: {quoted(turned, 3)}."
        )
    rows = rows[outcomes.isin(["whole", "clipped"])].drop(columns="outcome")
    if rows.empty:
        listing.problems.append("none of its boxes can be cut out")
    listing.problems += [
        f"{quoted(same['sample_id'])} are one box with the labels {quoted(same['label'])}, but a "
        "case can have only one; pick or merge them with `classes`, or give the study "
        "`target: {kind: multilabel}`"
        for _, same in rows[rows.duplicated(box, keep=False)].groupby(box)
    ]
    return rows.fillna(dict.fromkeys(mask_columns(rows).values(), ""))


class _Cutter:
    def __init__(self, folder: Path, drawn: list[str], outlines: bool) -> None:
        self.folder, self.drawn, self.outlines = folder.absolute() / CROPS_FOLDER, drawn, outlines
        self.thumbnails = PixelStore(folder / PIXELS_FOLDER, THUMBNAIL)

    def path(self, name: str) -> str:
        return str(self.folder / name)

    def is_complete(self, facts: Facts) -> bool:
        return self.thumbnails.checksum(facts["key"]) == facts["thumbnail"] and all(
            file_stamp(self.folder / name) == stamp for name, stamp in facts["written"].items()
        )

    def cut(self, cases: Mapping[str, list[dict[str, Any]]], path: str) -> Facts:
        with reading(Path(path)), image_file(Path(path)) as file:
            pixels, orientation = read_radiograph(file, refuse_blank=True), orientation_of(file)
            crops = [self._crop(pixels, orientation, case) for case in cases[path]]
        key, names = content_key(pixels), [n for crop in crops for n in crop["files"].values()]
        return {
            "key": key,
            "thumbnail": self.thumbnails.add(key, pixels),
            "fingerprint": fingerprint(self.thumbnails.load(key)),
            "is_turned": orientation != 1,
            "crops": crops,
            "written": {name: file_stamp(self.folder / name) for name in names},
        }

    def _crop(self, pixels: np.ndarray, orientation: int, case: dict[str, Any]) -> Facts:
        height, width = pixels.shape
        placed = place(case[SHAPE], (width, height), orientation)
        left, top, right, bottom = box = _inside(placed.box, width, height)
        sides = right - left, bottom - top
        facts: Facts = dict(zip(BOX_COLUMNS, (left, top, *sides), strict=True))
        beside, above = (round(CROP_MARGIN * side) for side in sides)
        window = _inside(
            (left - beside, top - above, right + beside, bottom + above), width, height
        )
        part = np.s_[window[1] : window[3], window[0] : window[2]]
        if min(sides) < _SMALLEST_SIDE:
            is_outside = min(sides) == 0 and min(np.diff(np.reshape(placed.box, (2, 2)).T)) > 1
            return {"files": {}, "facts": facts | {"outcome": "outside" if is_outside else "thin"}}
        if pixels[part].min() == pixels[part].max():
            return {"files": {}, "facts": facts | {"outcome": "blank"}}

        masks = {c: _drawn_mask(case[c], pixels.shape)[part] for c in self.drawn if case[c]}
        if self.outlines and case[SHAPE].is_outlined:
            masks["mask"] = placed.mask_in(window).astype(np.uint8)
        key = content_key(pixels[part])
        files = {"image": self._write(key, pixels[part])}
        files |= {c: self._write(f"{key}-{content_key(m)[:16]}", m) for c, m in masks.items()}
        outcome = "whole" if box == placed.box else "clipped"
        return {"files": files, "facts": facts | {"outcome": outcome}}

    def _write(self, stem: str, pixels: np.ndarray) -> str:
        """A file that is right already is left alone, so that it is not decoded again."""
        path, content = self.folder / f"{stem}.tif", io.BytesIO()
        tifffile.imwrite(content, pixels, photometric="minisblack", metadata=None)
        if not path.exists() or path.read_bytes() != content.getvalue():
            with atomic(path) as temporary:
                temporary.write_bytes(content.getbuffer())
        return path.name


def _inside(window: Window, width: int, height: int) -> Window:
    left, top, right, bottom = np.clip(window, 0, (width, height, width, height)).tolist()
    return left, top, right, bottom


def _drawn_mask(path: str, shape: tuple[int, ...]) -> np.ndarray:
    mask = read_radiograph(path, as_labels=True)
    if mask.shape != shape:
        raise InputError(f"its mask {path} has another size")
    return mask
