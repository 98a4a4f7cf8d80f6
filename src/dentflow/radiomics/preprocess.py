"""Normalising, resampling and cropping, on the grids that PyRadiomics uses."""

import numpy as np
import SimpleITK as sitk

from dentflow.common.errors import InputError
from dentflow.images.limits import check_voxels
from dentflow.images.volume import as_3d, with_pixels
from dentflow.radiomics.parameters import Settings
from dentflow.radiomics.region import bounding_box


def preprocess(
    image: sitk.Image, mask: sitk.Image, settings: Settings
) -> tuple[sitk.Image, sitk.Image]:
    """The mask must be binary, and lie on the image's grid."""
    if settings.normalize:
        image = sitk.Normalize(image)
        if limit := settings.removeOutliers:
            image = with_pixels(image, sitk.GetArrayViewFromImage(image).clip(-limit, limit))
        image = image * settings.normalizeScale
    if settings.resampledPixelSpacing is not None and settings.interpolator is not None:
        return _resample(image, mask, settings)
    return _crop(image, mask, settings.padDistance) if settings.preCrop else (image, mask)


def _bounds(mask: sitk.Image) -> tuple[np.ndarray, np.ndarray]:
    """The region's first index and the one past its last, in (x, y, z) order."""
    box = bounding_box(as_3d(sitk.GetArrayViewFromImage(mask)))[::-1][: mask.GetDimension()]
    return np.array([side.start for side in box]), np.array([side.stop for side in box])


def _crop(image: sitk.Image, mask: sitk.Image, margin: int) -> tuple[sitk.Image, sitk.Image]:
    window = tuple(
        slice(max(0, int(start) - margin), int(stop) + margin)
        for start, stop in zip(*_bounds(mask), strict=True)
    )
    return image[window], mask[window]


def _resample(
    image: sitk.Image, mask: sitk.Image, settings: Settings
) -> tuple[sitk.Image, sitk.Image]:
    """Onto a grid aligned with the image's first corner, but only around the region."""
    old, new = np.array(mask.GetSpacing()), np.array(settings.resampledPixelSpacing)
    if len(new) != len(old) or (new < 0).any():
        raise InputError(
            f"resampledPixelSpacing needs {len(old)} sizes of 0 or more for this image"
        )
    start, stop = _bounds(mask)
    new = np.where((new == 0) | (stop - start == 1), old, new)
    if np.allclose(old, new):
        return _crop(image, mask, settings.padDistance)
    ratio = old / new
    first = np.floor((start - 0.5) * ratio - settings.padDistance).clip(0)
    last = np.ceil((stop - 0.5) * ratio + settings.padDistance)
    last = np.minimum(last, np.ceil(np.array(mask.GetSize()) * ratio) - 1)
    grid = {
        "size": (last - first + 1).astype(int).tolist(),
        "outputOrigin": mask.TransformContinuousIndexToPhysicalPoint(
            0.5 * (new - old) / old + first / ratio
        ),
        "outputSpacing": new.tolist(),
        "outputDirection": mask.GetDirection(),
    }
    check_voxels(grid["size"], "the resampled image")
    method = settings.interpolator
    method = getattr(sitk, method) if isinstance(method, str) else method
    return (
        sitk.Resample(image, interpolator=method, **grid),
        sitk.Resample(mask, interpolator=sitk.sitkNearestNeighbor, **grid),
    )
