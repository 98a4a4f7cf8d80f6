"""`extract`, the one way in to either engine."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np
import SimpleITK as sitk

from dentflow.errors import InputError
from dentflow.images.geometry import align_mask
from dentflow.images.masks import binary_mask
from dentflow.radiomics.engine import compute_features
from dentflow.radiomics.parameters import RawParameters, parse_parameters, with_defaults
from dentflow.radiomics.reference import pyradiomics_features
from dentflow.radiomics.region import bounding_box
from dentflow.yamlfile import read_yaml

Picture = np.ndarray | sitk.Image
Engine = Literal["dentflow", "pyradiomics"]


def extract(
    image: Picture,
    mask: Picture,
    *,
    spacing: Sequence[float] | None = None,
    bin_width: float = 25,
    classes: Iterable[str] | None = None,
    bin_count: int | None = None,
    label: int | None = None,
    parameters: RawParameters | str | PathLike[str] | None = None,
    engine: Engine = "dentflow",
) -> dict[str, float]:
    """Return the features of one region of a 2D or 3D image, under PyRadiomics' names.

    `spacing` is the voxel size along each axis of the array, so (z, y, x) for a volume; SimpleITK
    images bring their own. `label` picks the region from a mask with several. `parameters` is a
    PyRadiomics parameter file or its content; what it sets wins over the other arguments.
    Raises `UnusableMask` for a region that is empty or too small, and `InputError` for bad input.
    """
    raw = read_yaml(Path(parameters)) if isinstance(parameters, str | PathLike) else parameters
    raw = with_defaults(raw or {}, bin_width, bin_count, classes)
    if engine == "dentflow" and parse_parameters(raw).needs_only_the_region:
        image, mask = _cropped(image, mask)
    image, mask = _as_images(image, mask, spacing)
    mask = align_mask(binary_mask(mask, raw["setting"].get("label", label)), image)
    if engine == "pyradiomics":
        return pyradiomics_features(image, mask, raw)
    if engine != "dentflow":
        raise InputError(f"engine must be 'dentflow' or 'pyradiomics', not {engine!r}")
    return compute_features(image, mask, parse_parameters(raw))


def _cropped(image: Picture, mask: Picture) -> tuple[Picture, Picture]:
    """Volumes cut to the mask's box, so that a whole field of view is never copied."""
    if isinstance(image, np.ndarray) and isinstance(mask, np.ndarray) and image.ndim == 3:
        box = bounding_box(mask) if image.shape == mask.shape else ()
        return image[box], mask[box]
    return image, mask


def _as_images(
    image: Picture, mask: Picture, spacing: Sequence[float] | None
) -> tuple[sitk.Image, sitk.Image]:
    """An array takes the other's geometry, since it has none of its own."""
    template = next((part for part in (image, mask) if isinstance(part, sitk.Image)), None)
    if template is not None and spacing is not None:
        raise InputError("`spacing` is for arrays; a SimpleITK image has its own")
    shapes = [
        p.GetSize()[::-1] if isinstance(p, sitk.Image) else np.shape(p) for p in (image, mask)
    ]
    if len(shapes[0]) not in (2, 3) or (template and template.GetNumberOfComponentsPerPixel() > 1):
        raise InputError(
            f"the image must be 2D or 3D with one channel, but its shape is {shapes[0]}"
        )
    if spacing is not None and (len(spacing) != len(shapes[0]) or min(spacing) <= 0):
        raise InputError(f"`spacing` needs {len(shapes[0])} positive sizes, not {spacing}")

    def convert(part: Picture) -> sitk.Image:
        if isinstance(part, sitk.Image):
            return part
        if shapes[0] != shapes[1]:
            raise InputError(f"the image has the shape {shapes[0]}, but the mask {shapes[1]}")
        array = np.asarray(part)
        portable = {"b1": np.uint8, "f2": np.float32}.get(array.dtype.str[1:], array.dtype.str[1:])
        converted = sitk.GetImageFromArray(array.astype(portable, copy=False))
        if template is not None:
            converted.CopyInformation(template)
        elif spacing is not None:
            converted.SetSpacing([float(size) for size in spacing][::-1])
        return converted

    return convert(image), convert(mask)
