"""Finding regions in masks: label maps, one file a region, and 3D Slicer's named segments."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from dentflow.common.errors import InputError, quoted
from dentflow.common.tables import plain
from dentflow.images.geometry import align_mask
from dentflow.images.volume import read_scan, with_pixels

WHOLE_MASK = ""  # the name of the region when a mask has just one


def mask_values(pixels: np.ndarray) -> list[float]:
    return sorted({value for part in pixels for value in np.unique(part[part != 0]).tolist()})


def binary_pixels(pixels: np.ndarray, label: float | None = None) -> np.ndarray:
    """The given label as 0 and 1. With no label, the mask must have one non-zero value at most."""
    pixels = pixels.view(np.uint8) if pixels.dtype == bool else pixels
    top = pixels.max()
    if pixels.dtype == np.uint8 and top <= 1 and label in (None, 1):
        return pixels
    chosen = pixels == (label if label is not None else top or 1)
    if label is None and np.count_nonzero(chosen) != np.count_nonzero(pixels):
        raise InputError(
            f"the mask has several values, {quoted(mask_values(pixels))}; "
            "choose with `regions` in a config, `--region`, or `label`"
        )
    return chosen.view(np.uint8)


def binary_mask(mask: sitk.Image, label: float | None = None) -> sitk.Image:
    pixels = sitk.GetArrayViewFromImage(mask)
    chosen = binary_pixels(pixels, label)
    return mask if chosen is pixels else with_pixels(mask, chosen)


def read_regions(
    image: sitk.Image, files: Mapping[str, Path], regions: Mapping[str, Sequence[str]]
) -> dict[str, Callable[[], sitk.Image]]:
    """Return a loader of each region's binary mask, on the image's grid.

    `files` maps a region to its own file, or WHOLE_MASK to one file for all. Each of `regions`
    joins some parts: label values, segment names or the names in `files`.
    """
    parts: dict[str, Callable[[], sitk.Image]] = {}
    label_map = None
    for name, path in files.items():
        mask = read_scan(path, as_labels=True)
        if segments := _slicer_segments(mask) if name == WHOLE_MASK else {}:
            parts |= segments
        elif mask.GetNumberOfComponentsPerPixel() > 1:
            raise InputError(f"{path} has several channels, but no 3D Slicer segments")
        elif name == WHOLE_MASK and regions:
            label_map = mask
        else:
            parts[name] = partial(binary_mask, mask)

    def find(part: str) -> Callable[[], sitk.Image]:
        if part.isdecimal() and label_map is not None:
            return partial(binary_mask, label_map, int(part))
        for name, load in parts.items():
            if plain(name) == plain(part):
                return load
        values = mask_values(sitk.GetArrayViewFromImage(label_map)) if label_map else []
        offered = [*parts, *(f"{value:g}" for value in values)]
        raise InputError(f"the mask has no part {part!r}; it has {quoted(offered)}")

    def union(loaders: list[Callable[[], sitk.Image]]) -> sitk.Image:
        return reduce(sitk.Or, (align_mask(load(), image) for load in loaders))

    chosen = regions or {name: [name] for name in parts}
    return {name: partial(union, [find(part) for part in own]) for name, own in chosen.items()}


def _slicer_segments(mask: sitk.Image) -> dict[str, Callable[[], sitk.Image]]:
    """Segments that overlap are stored in layers, each with its own label values."""

    def field(prefix: str, name: str, default: int) -> int:
        key = f"{prefix}_{name}"
        return int(mask.GetMetaData(key)) if mask.HasMetaDataKey(key) else default

    def load(prefix: str, number: int) -> sitk.Image:
        layer = mask
        if mask.GetNumberOfComponentsPerPixel() > 1:
            layer = sitk.VectorIndexSelectionCast(mask, field(prefix, "Layer", number))
        return binary_mask(layer, field(prefix, "LabelValue", 1))

    segments: dict[str, Callable[[], sitk.Image]] = {}
    for key in mask.GetMetaDataKeys():
        if match := re.fullmatch(r"(Segment(\d+))_Name", key):
            name = mask.GetMetaData(key)
            if name in segments:
                raise InputError(f"two segments are called {name!r}; rename one in 3D Slicer")
            segments[name] = partial(load, match[1], int(match[2]))
    return segments
