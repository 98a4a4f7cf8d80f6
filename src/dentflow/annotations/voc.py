"""A Pascal VOC file: one image's boxes."""

from pathlib import Path
from xml.etree.ElementTree import Element

from dentflow.annotations.export import Export
from dentflow.annotations.locate import ImageFinder, split_of
from dentflow.annotations.shapes import Shape, points_of, with_frame


def add_voc(export: Export, path: Path, content: Element, finder: ImageFinder) -> None:
    image = finder.required(content.findtext("filename", "").strip(), path, is_namesake=True)
    shapes = export.add_image(image, split_of(path.parent, finder.root))
    size = content.findtext("size/width"), content.findtext("size/height")
    for number, entry in enumerate(content.findall("object"), start=len(shapes) + 1):
        with export.reading(f"{path}, object {number}"):
            box = {side.tag: side.text or "" for side in entry.findall("bndbox/*")}
            left, top, right, bottom = (float(box[s]) for s in ("xmin", "ymin", "xmax", "ymax"))
            corners = points_of([left - 1, top - 1, right, bottom])  # its pixels count from 1
            shapes[number] = with_frame(Shape(entry.findtext("name", "").strip(), corners), *size)
