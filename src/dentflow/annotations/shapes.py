"""A drawn box, outline or mask, and the pixels that it covers."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image, ImageDraw

from dentflow.annotations.runs import decode_runs
from dentflow.common.errors import InputError
from dentflow.images.planes import upright, upright_points

Points = list[tuple[float, float]]  # x and y, from the image's top left corner
Window = tuple[int, int, int, int]  # left, top, right, bottom
_FINER = 3
_FARTHEST = 1e6
_ROUNDING = 1e-2  # of a pixel; shares of an image are written with few digits


@dataclass(frozen=True)
class Shape:
    """Without `polygons`, `runs` or a `stencil`, it is a plain box."""

    label: str
    corners: Sequence[tuple[float, float]] = ()  # its box is the smallest around these
    polygons: Sequence[Points] = ()
    runs: Sequence[int] | str = ()  # COCO's run lengths, over the whole frame
    stencil: str = ""  # a PNG in base64, whose first pixel lies at the first corner
    frame: tuple[int, int] | None = None  # the width and height that the tool saw
    in_shares: bool = False  # of the image's sides, not in pixels

    @classmethod
    def box(cls, label: str, x: float, y: float, width: float, height: float) -> "Shape":
        return cls(label, points_of([x, y, x + width, y + height]))

    @property
    def is_outlined(self) -> bool:
        return bool(self.polygons or self.runs or self.stencil)


@dataclass(frozen=True)
class Placed:
    """A shape on its upright image. It may reach over the edge."""

    box: Window
    polygons: list[np.ndarray]
    mask: np.ndarray | None = None  # of the whole image

    def mask_in(self, window: Window) -> np.ndarray:
        left, top, right, bottom = window
        if self.mask is not None:
            return self.mask[top:bottom, left:right]
        # Pillow fills each pixel that an edge touches. On a finer grid, a pixel's centre decides.
        picture = Image.new("1", (_FINER * (right - left), _FINER * (bottom - top)))
        for polygon in self.polygons:
            ImageDraw.Draw(picture).polygon((_FINER * (polygon - (left, top))).ravel().tolist(), 1)
        return np.asarray(picture)[_FINER // 2 :: _FINER, _FINER // 2 :: _FINER]


def points_of(numbers: object) -> Points:
    """From pairs, or from x and y in turn."""
    points = np.asarray(numbers, float).reshape(-1, 2)
    if not len(points) or not (np.abs(points) < _FARTHEST).all():
        raise ValueError("its coordinates are missing, or far beyond any image")
    return [(x, y) for x, y in points.tolist()]


def label_of(name: object) -> str:
    return "" if name is None else str(name)


def with_frame(shape: Shape, width: object, height: object) -> Shape:
    """Some tools leave the size out, or write zeros."""
    across, down = (round(float(str(side or 0))) for side in (width, height))
    return replace(shape, frame=(across, down) if across and down else None)


def place(shape: Shape, size: tuple[int, int], orientation: int) -> Placed:
    """`size` is the upright image's. Only a frame of other sides shows that a tool ignored EXIF."""
    frame = shape.frame or size
    if frame == size:
        orientation = 1
    elif frame != size[::-1] or orientation < 5:
        raise InputError(
            f"it was annotated at {frame[0]}×{frame[1]} pixels, but has {size[0]}×{size[1]}; "
            "give the image that was annotated"
        )

    def moved(points: Sequence[tuple[float, float]]) -> np.ndarray:
        return upright_points(
            np.multiply(points, frame if shape.in_shares else 1), size, orientation
        )

    if shape.runs or shape.stencil:
        mask = upright(_whole_mask(shape, frame), orientation)
        return Placed(Image.fromarray(mask).getbbox() or (0, 0, 0, 0), [], mask)
    polygons = list(map(moved, shape.polygons))
    points = np.vstack(polygons) if polygons else moved(shape.corners)
    left, top = np.floor(points.min(axis=0) + _ROUNDING).astype(int).tolist()
    right, bottom = np.ceil(points.max(axis=0) - _ROUNDING).astype(int).tolist()
    return Placed((left, top, right, bottom), polygons)


def _whole_mask(shape: Shape, frame: tuple[int, int]) -> np.ndarray:
    if shape.runs:
        return decode_runs(shape.runs, *frame)
    whole, (x, y) = Image.new("L", frame), shape.corners[0]
    whole.paste(Image.open(io.BytesIO(base64.b64decode(shape.stencil))), (int(x), int(y)))
    return np.asarray(whole) > 0
