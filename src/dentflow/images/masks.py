"""Finding regions in masks: label maps, one file a region, and named segments."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from pathlib import Path

import SimpleITK as sitk

from dentflow.common.errors import InputError, quoted
from dentflow.common.tables import plain
from dentflow.images.formats import is_dicom
from dentflow.images.geometry import align_mask
from dentflow.images.labels import binary_mask, mask_values, read_labels
from dentflow.images.segments import Loader, Segment, slicer_segments

WHOLE_MASK = ""  # the name of the region when a mask has just one
_WHITE_ON_BLACK = ([255], [65535])


@dataclass(frozen=True)
class MaskFile:
    """Either named segments or a label map."""

    segments: list[Segment]
    label_map: sitk.Image | None = None
    names_its_regions: bool = True

    def values(self) -> list[float]:
        if self.label_map is None:
            return [segment.number for segment in self.segments if segment.number is not None]
        return mask_values(sitk.GetArrayViewFromImage(self.label_map))


def read_regions(
    image: sitk.Image, files: Mapping[str, Path], regions: Mapping[str, Sequence[str]]
) -> dict[str, Callable[[], sitk.Image]]:
    """Return a loader of each region's binary mask, on the image's grid.

    `files` maps a region to its own file, or WHOLE_MASK to one file for all. Each of `regions`
    joins some parts: label values, segment names or numbers, or the names in `files`. A region
    called WHOLE_MASK is PyRadiomics' `label`: the value to take from each file.
    """
    masks = {name: open_mask(path) for name, path in files.items()}
    if WHOLE_MASK in regions:
        label = int(regions[WHOLE_MASK][0])
        parts = {name: [_labelled(mask, label)] for name, mask in masks.items()}
    else:
        mask = masks.get(WHOLE_MASK) or MaskFile(
            [Segment(name, None, _only_region(mask, name)) for name, mask in masks.items()]
        )
        parts = _chosen_parts(mask, regions) if regions else _all_parts(mask)

    def union(loaders: list[Loader]) -> sitk.Image:
        return reduce(sitk.Or, (align_mask(load(image), image) for load in loaders))

    return {name: partial(union, loaders) for name, loaders in parts.items()}


def open_mask(path: Path) -> MaskFile:
    if path.is_dir() or (path.is_file() and is_dicom(path)):
        from dentflow.images.dicom.segmentation import dicom_segments

        if segments := dicom_segments(path):
            return MaskFile(segments, names_its_regions=len(segments) > 1)
    mask = read_labels(path)
    if segments := slicer_segments(mask):
        return MaskFile(segments)
    if mask.GetNumberOfComponentsPerPixel() > 1:
        raise InputError(f"{path} has several channels, but no 3D Slicer segments")
    return MaskFile([], mask, names_its_regions=False)


def _from_label_map(label_map: sitk.Image, label: int | None, _image: sitk.Image) -> sitk.Image:
    return binary_mask(label_map, label)


def _all_parts(mask: MaskFile) -> dict[str, list[Loader]]:
    if mask.names_its_regions:
        return {segment.name: [segment.load] for segment in mask.segments}
    return {WHOLE_MASK: [_only_region(mask, WHOLE_MASK)]}


def _only_region(mask: MaskFile, name: str) -> Loader:
    if mask.label_map is not None:
        return partial(_from_label_map, mask.label_map, None)
    return mask.segments[0].load if len(mask.segments) == 1 else _part(mask, name)


def _chosen_parts(mask: MaskFile, regions: Mapping[str, Sequence[str]]) -> dict[str, list[Loader]]:
    """A case may lack a region. But a black-and-white mask that has none of them is a mistake."""
    wanted = [part for parts in regions.values() for part in parts]
    loaders = {name: [_part(mask, part) for part in parts] for name, parts in regions.items()}
    if mask.label_map is not None:
        top = sitk.GetArrayViewFromImage(mask.label_map).max()
        if [top] in _WHITE_ON_BLACK and f"{top:g}" not in wanted and mask.values() == [top]:
            raise InputError(f"the regions ask for {quoted(wanted)}, but the mask has only {top:g}")
    return loaders


def _part(mask: MaskFile, part: str) -> Loader:
    """A name goes before a number, since teeth are named by numbers."""
    for segment in mask.segments:
        if plain(segment.name) == plain(part):
            return segment.load
    if part.isdecimal() and (mask.label_map is not None or int(part) in mask.values()):
        return _numbered(mask, int(part))
    offered = [segment.name for segment in mask.segments] or [f"{v:g}" for v in mask.values()]
    raise InputError(f"the mask has no part {part!r}; it has {quoted(offered)}")


def _numbered(mask: MaskFile, number: int) -> Loader:
    if mask.label_map is not None:
        return partial(_from_label_map, mask.label_map, number)
    segments = [segment for segment in mask.segments if segment.number == number]
    if len(segments) > 1:
        names = quoted(segment.name for segment in segments)
        raise InputError(f"the segments {names} all have the value {number}; choose by name")
    return segments[0].load


def _labelled(mask: MaskFile, label: int) -> Loader:
    values = mask.values()
    if label in values or not values:
        return _numbered(mask, label)
    if label == 1 and values in _WHITE_ON_BLACK:
        return _numbered(mask, int(values[0]))
    if any(segment.name == str(label) for segment in mask.segments):
        return _part(mask, str(label))
    offered = quoted(f"{value:g}" for value in values)
    raise InputError(f"the mask has no label {label}; its values are {offered}")
