"""A YOLO export: `data.yaml`, and a text file of boxes or polygons for each image."""

from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

from dentflow.annotations.export import Export
from dentflow.annotations.shapes import Shape, points_of
from dentflow.common.errors import InputError, quoted
from dentflow.common.yamlfile import read_yaml
from dentflow.images.formats import find_radiographs

_SPLITS = ("train", "val", "valid", "test")
_LARGEST_SHARE = 2  # a box may reach over the edge, but pixels are larger still


def read_yolo(path: Path) -> Export:
    settings, export = read_yaml(path), Export(path.parent, files=[path])
    names, absent = _class_names(path, settings), []
    for split in _SPLITS:
        listed = settings.get(split) or []
        for entry in map(str, listed if isinstance(listed, list) else [listed]):
            if not (place := _nearby(entry, path.parent, str(settings.get("path") or ""))):
                absent.append(entry)
                continue
            with export.reading(place):
                for image in _images_in(place, export):
                    export.add_image(image, split)
    if not export.shapes:
        why = f"; the folders {quoted(absent)} are absent" if absent else ""
        raise InputError("\n".join([f"{path} leads to no images{why}", *export.problems]))
    if absent:
        export.notes.append(f"{path.name} names {quoted(absent)}, which are absent.")

    for image, shapes in export.shapes.items():
        export.files.append(labels := _label_file(image))
        with export.reading(labels):
            lines = labels.read_text(encoding="utf-8-sig").splitlines() if labels.exists() else []
            for number, line in enumerate(lines, start=1):
                with export.reading(f"{labels}, line {number}"):
                    if words := line.split():
                        shapes[number] = _shape(words, names, "kpt_shape" in settings)
    folders = {labels.parent for labels in export.files[1:]}
    if strays := {stray for f in folders for stray in f.glob("*.txt")} - set(export.files):
        export.notes.append(f"These label files have no image: {quoted(sorted(strays))}.")
    return export


def _class_names(path: Path, settings: dict[str, Any]) -> dict[str, str]:
    names = settings.get("names")
    if not isinstance(names, list | dict):
        raise InputError(f"{path} has no list of class `names`")
    if str(settings.get("nc", len(names))) != str(len(names)):
        raise InputError(f"{path} says `nc: {settings['nc']}`, but has {len(names)} names")
    named = dict(enumerate(names)) if isinstance(names, list) else names
    if not all(type(name) in (str, int) for name in named.values()):
        raise InputError(f"{path}: put quotes around class names such as no, null or 1.10")
    return {str(number): str(name) for number, name in named.items()}


def _nearby(written: str, folder: Path, base: str = "") -> Path | None:
    """Exports name paths of another machine, or start with a `..` that is not meant."""
    path = PureWindowsPath(written)
    parts = [part for part in path.parts if part not in ("..", path.anchor)]
    # A last part alone, such as `images`, could be any split's.
    endings = [parts[start:] for start in range(max(1, len(parts) - 1))]
    inside = [folder.joinpath(*ending) for ending in endings]
    as_written = folder / PureWindowsPath(base).as_posix() / path.as_posix()
    return next((place for place in (inside[0], as_written, *inside) if place.exists()), None)


def _images_in(place: Path, export: Export) -> list[Path]:
    if place.is_dir():
        return find_radiographs(place)
    export.files.append(place)
    listed = filter(None, map(str.strip, place.read_text(encoding="utf-8-sig").splitlines()))
    return [_nearby(name, place.parent) or place.parent / name for name in listed]


def _label_file(image: Path) -> Path:
    """In the `labels` folder that mirrors the innermost `images`, or else beside the image."""
    beside = image.with_suffix(".txt")
    for folder in image.parents:
        if folder.name == "images" and not beside.exists():
            return folder.with_name("labels") / beside.relative_to(folder)
    return beside


def _shape(words: list[str], names: dict[str, str], has_keypoints: bool) -> Shape:
    number, *values = map(float, words)
    if f"{number:g}" not in names:
        raise InputError(
            f"the class {words[0]} has no name; if the numbers do not start at 0, write the "
            "`names` with theirs, as in {1: caries, 2: crown}"
        )
    label = names[f"{number:g}"]
    if len(values) in (4, 5) or (has_keypoints and len(values) > 5):  # a fifth is a confidence
        x, y, width, height = values = values[:4]
        shape = Shape.box(label, x - width / 2, y - height / 2, width, height)
    elif len(values) > 5:
        shape = Shape(label, polygons=[points_of(values[: len(values) // 2 * 2])])
    else:
        raise InputError("it is neither a box (class, x, y, width, height) nor a polygon")
    if max(values) > _LARGEST_SHARE:
        raise InputError("its numbers are pixels, but YOLO's are shares of the image, up to 1")
    return replace(shape, in_shares=True)
