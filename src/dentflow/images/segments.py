"""Named segments, and how 3D Slicer stores them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import SimpleITK as sitk

from dentflow.common.errors import InputError
from dentflow.images.grid import LOCATED, noted
from dentflow.images.labels import binary_mask

Loader = Callable[[sitk.Image], sitk.Image]  # from the image to a binary mask that is drawn on it


@dataclass(frozen=True)
class Segment:
    name: str
    number: int | None  # its label value, or its number in a DICOM SEG
    load: Loader


def slicer_segments(mask: sitk.Image) -> list[Segment]:
    """Segments that overlap are stored in layers, each with its own label values."""

    def load(layer_number: int, value: int, image: sitk.Image) -> sitk.Image:
        layer = mask
        if mask.GetNumberOfComponentsPerPixel() > 1:
            layer = sitk.VectorIndexSelectionCast(mask, layer_number)
        segment = binary_mask(layer, value)
        if offset := noted(mask, "Segmentation_ReferenceImageExtentOffset"):
            segment = _uncropped(segment, [int(index) for index in offset.split()], image)
            segment[LOCATED] = "yes"
        return segment

    segments: list[Segment] = []
    for key in mask.GetMetaDataKeys():
        if match := re.fullmatch(r"(Segment(\d+))_Name", key):
            name = mask.GetMetaData(key)
            if any(segment.name == name for segment in segments):
                raise InputError(f"two segments are called {name!r}; rename one in 3D Slicer")
            layer = int(noted(mask, f"{match[1]}_Layer") or match[2])
            value = int(noted(mask, f"{match[1]}_LabelValue") or 1)
            segments.append(Segment(name, value, partial(load, layer, value)))
    return segments


def _uncropped(segment: sitk.Image, offset: list[int], image: sitk.Image) -> sitk.Image:
    """A radiograph's mask goes by pixel, so one that Slicer has cropped gets its margins back."""
    if image.GetDimension() == 3 or segment.GetDepth() != 1:
        return segment
    before = offset[:2]
    after = [image.GetSize()[axis] - segment.GetSize()[axis] - before[axis] for axis in (0, 1)]
    if min(*before, *after) < 0:
        return segment
    return sitk.ConstantPad(segment, [*before, 0], [*after, 0])
