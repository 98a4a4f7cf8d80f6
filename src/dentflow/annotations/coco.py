"""A COCO file: images, categories, and boxes with their polygons or run-length masks."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from dentflow.annotations.export import Export
from dentflow.annotations.locate import ImageFinder, split_of
from dentflow.annotations.shapes import Shape, label_of, points_of, with_frame
from dentflow.common.errors import InputError


def is_coco(content: Any) -> bool:
    return isinstance(content, dict) and {"images", "annotations"} <= content.keys()


def add_coco(export: Export, path: Path, content: Any, finder: ImageFinder) -> None:
    names = {key: label_of(entry["name"]) for key, entry in _by_id(content, "categories").items()}
    images, shapes = _by_id(content, "images"), {}
    for key, image in images.items():
        with export.reading(path):
            found = finder.required(image["file_name"], path)
            shapes[key] = export.add_image(found, split_of(path, finder.root))
    for number, entry in enumerate(content["annotations"], start=1):
        with export.reading(f"{path}, annotation {entry.get('id', number)}"):
            key, category = str(entry["image_id"]), str(entry["category_id"])
            if key not in images or category not in names:
                lacking = f"category {category}" if key in images else f"image {key}"
                raise InputError(f"the file does not list its {lacking}")
            if key in shapes:
                shapes[key][len(shapes[key]) + 1] = _shape(entry, names[category], images[key])


def _by_id(content: Any, part: str) -> dict[str, Any]:
    entries = {str(entry["id"]): entry for entry in content[part]}
    if len(entries) < len(content[part]):
        raise InputError(f"some of its {part} share an ID")
    return entries


def _shape(entry: Any, label: str, image: Any) -> Shape:
    outline = entry.get("segmentation") or []
    if isinstance(outline, dict):
        height, width = outline["size"]
        return with_frame(Shape(label, runs=outline["counts"]), width, height)
    parts = outline if all(isinstance(part, list) for part in outline) else [outline]
    polygons = [points_of(part) for part in parts if len(part) >= 6]
    shape = Shape(label) if polygons else Shape.box(label, *map(float, entry["bbox"]))
    return with_frame(replace(shape, polygons=polygons), image.get("width"), image.get("height"))
