"""`extract`, the one way in to either engine."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Literal, get_args

import numpy as np
import SimpleITK as sitk

from dentflow.common.errors import InputError
from dentflow.common.yamlfile import read_yaml
from dentflow.images.geometry import align_mask
from dentflow.images.labels import binary_mask, binary_pixels
from dentflow.radiomics.engine import array_features, compute_features
from dentflow.radiomics.parameters import RawParameters, parse_parameters, with_defaults
from dentflow.radiomics.reference import pyradiomics_features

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
    if engine not in get_args(Engine):
        raise InputError(f"engine must be 'dentflow' or 'pyradiomics', not {engine!r}")
    image, mask = (
        part if isinstance(part, sitk.Image) else _portable(part) for part in (image, mask)
    )
    _check_shapes(image, mask, spacing)
    label = raw["setting"].get("label", label)
    parsed = parse_parameters(raw) if engine == "dentflow" else None
    if (
        parsed
        and parsed.needs_only_the_region
        and isinstance(image, np.ndarray)
        and isinstance(mask, np.ndarray)
    ):
        voxel_size = [1.0] * image.ndim if spacing is None else spacing
        return array_features(image, binary_pixels(mask, label), voxel_size, parsed)
    image, mask = _as_image(image, mask, spacing), _as_image(mask, image, spacing)
    mask = align_mask(binary_mask(mask, label), image)
    return (
        compute_features(image, mask, parsed) if parsed else pyradiomics_features(image, mask, raw)
    )


def _portable(values: np.ndarray) -> np.ndarray:
    array = np.asarray(values)
    kind = array.dtype.str[1:]
    if kind == "b1":
        return array.view(np.uint8)
    return array.astype("f4" if kind == "f2" else kind, copy=False)


def _check_shapes(image: Picture, mask: Picture, spacing: Sequence[float] | None) -> None:
    located = [part for part in (image, mask) if isinstance(part, sitk.Image)]
    if located and spacing is not None:
        raise InputError("`spacing` is for arrays; a SimpleITK image has its own")
    shape, other = (
        p.GetSize()[::-1] if isinstance(p, sitk.Image) else p.shape for p in (image, mask)
    )
    if len(shape) not in (2, 3) or any(p.GetNumberOfComponentsPerPixel() > 1 for p in located):
        raise InputError(f"the image must be 2D or 3D with one channel, but its shape is {shape}")
    if len(located) < 2 and shape != other:
        raise InputError(f"the image has the shape {shape}, but the mask {other}")
    if spacing is not None and (len(spacing) != len(shape) or min(spacing) <= 0):
        raise InputError(f"`spacing` needs {len(shape)} positive sizes, not {spacing}")


def _as_image(part: Picture, other: Picture, spacing: Sequence[float] | None) -> sitk.Image:
    """An array takes the other's geometry, since it has none of its own."""
    if isinstance(part, sitk.Image):
        return part
    converted = sitk.GetImageFromArray(part)
    if isinstance(other, sitk.Image):
        converted.CopyInformation(other)
    elif spacing is not None:
        converted.SetSpacing([float(size) for size in spacing][::-1])
    return converted
