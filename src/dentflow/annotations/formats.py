"""Telling which format a file or folder of annotations is in."""

import json
from pathlib import Path
from xml.etree import ElementTree

from dentflow.annotations.coco import add_coco, is_coco
from dentflow.annotations.export import Export
from dentflow.annotations.labelme import add_labelme, is_labelme
from dentflow.annotations.locate import ImageFinder
from dentflow.annotations.voc import add_voc
from dentflow.annotations.yolo import read_yolo
from dentflow.common.errors import InputError
from dentflow.images.formats import visible_files

_YOLO_SUFFIXES, _OTHER_SUFFIXES = (".yaml", ".yml"), (".json", ".xml")
_YOLO_NAMES = ("data.yaml", "dataset.yaml")


def is_annotation_file(path: Path) -> bool:
    return path.suffix.lower() in (*_YOLO_SUFFIXES, *_OTHER_SUFFIXES)


def read_export(path: Path) -> Export:
    """A folder may hold a YOLO export, or any number of COCO, LabelMe and VOC files."""
    if not (export := find_export(path)):
        raise InputError(
            f"{path} is neither a YOLO data.yaml, a COCO file, nor a folder of LabelMe or Pascal "
            "VOC files"
            if path.exists()
            else f"{path} does not exist"
        )
    return export


def find_export(path: Path) -> Export | None:
    path = path.resolve()
    for candidate in (path, *(path / name for name in _YOLO_NAMES)):
        if candidate.suffix.lower() in _YOLO_SUFFIXES and candidate.is_file():
            return read_yolo(candidate)
    finder = ImageFinder(path if path.is_dir() else path.parent)
    export = Export(finder.root)
    for file in visible_files(path) if path.is_dir() else [path]:
        if file.suffix.lower() in _OTHER_SUFFIXES and file.exists():
            export.files.append(file)
            with export.reading(file):
                _add_file(export, file, finder)
    return export if export.shapes or export.problems else None


def _add_file(export: Export, path: Path, finder: ImageFinder) -> None:
    if path.suffix.lower() == ".xml":
        if (tree := ElementTree.parse(path).getroot()).tag == "annotation":
            add_voc(export, path, tree, finder)
    elif is_coco(content := json.loads(path.read_bytes())):
        add_coco(export, path, content, finder)
    elif is_labelme(content):
        add_labelme(export, path, content, finder)
