"""A LabelMe file: one image's shapes, and perhaps the image itself."""

import base64
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from dentflow.annotations.export import Export
from dentflow.annotations.locate import ImageFinder, split_of
from dentflow.annotations.shapes import Shape, label_of, points_of, with_frame
from dentflow.common.errors import InputError

_CIRCLE = np.exp(2j * np.pi * np.arange(64) / 64)


def is_labelme(content: Any) -> bool:
    return isinstance(content, dict) and "shapes" in content


def add_labelme(export: Export, path: Path, content: Any, finder: ImageFinder) -> None:
    find = finder.find if content.get("imageData") else finder.required
    image = find(content.get("imagePath") or "", path, is_namesake=True) or path
    shapes = export.add_image(image, split_of(path.parent, finder.root))
    for number, entry in enumerate(content["shapes"], start=len(shapes) + 1):
        with export.reading(f"{path}, shape {number}"):
            size = content.get("imageWidth"), content.get("imageHeight")
            shapes[number] = with_frame(_shape(entry), *size)


@contextmanager
def image_file(path: Path) -> Iterator[Path]:
    """The path itself, or for a LabelMe file the image that it holds."""
    if path.suffix.lower() != ".json":
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        image = Path(folder, path.name)
        image.write_bytes(base64.b64decode(json.loads(path.read_bytes())["imageData"]))
        yield image


def _shape(entry: Any) -> Shape:
    label, points = label_of(entry["label"]), points_of(entry["points"])
    match entry.get("shape_type") or "polygon":
        case "rectangle":
            return Shape(label, points)
        case "polygon" | "rotation" | "oriented_rectangle":
            return Shape(label, polygons=[points])
        case "mask":
            return Shape(label, points, stencil=entry["mask"])
        case "circle":
            centre, rim = (complex(*point) for point in points)
            circle = centre + abs(rim - centre) * _CIRCLE
            return Shape(label, polygons=[points_of(np.c_[circle.real, circle.imag])])
        case "point" | "points" | "line" | "linestrip":  # with no area, it is left out and counted
            return Shape(label, points[:1])
        case other:
            raise InputError(f"a shape of the type {other!r} cannot be read")
