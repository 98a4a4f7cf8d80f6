"""Bringing a mask onto its image's grid."""

from itertools import product

import numpy as np
import SimpleITK as sitk

from dentflow.common.errors import InputError
from dentflow.images.volume import as_3d

_SAME_GRID_VOXELS = 0.01
_OVERHANG_VOXELS = 1.5  # from the centre of the image's last voxel


def describe(image: sitk.Image) -> str:
    spacing, origin = (
        np.round(part, 4).tolist() for part in (image.GetSpacing(), image.GetOrigin())
    )
    return f"size {list(image.GetSize())}, spacing {spacing}, origin {origin}"


def align_mask(mask: sitk.Image, image: sitk.Image) -> sitk.Image:
    """Accept rounding differences, resample another grid, and refuse a mask that lies elsewhere."""
    geometries = f"The image has {describe(image)}; the mask has {describe(mask)}."
    same_size = mask.GetSize() == image.GetSize()
    if mask.GetDimension() != image.GetDimension() or (image.GetDimension() == 2 and not same_size):
        raise InputError(f"the mask does not fit its image. {geometries}")

    def in_image(corners: np.ndarray) -> np.ndarray:
        points = (mask.TransformContinuousIndexToPhysicalPoint(c.tolist()) for c in corners)
        return np.array([image.TransformPhysicalPointToContinuousIndex(p) for p in points])

    corners = np.array(list(product(*((0.0, max(side - 1, 1)) for side in mask.GetSize()))))
    # A radiograph and its mask go by pixel: their spacing is often just a printing resolution.
    by_pixel = image.GetDimension() == 2
    if by_pixel or (same_size and np.abs(in_image(corners) - corners).max() < _SAME_GRID_VOXELS):
        aligned = sitk.Image(mask)
        if not mask.IsSameImageGeometryAs(image, 0, 0):  # setting it copies the pixels
            aligned.CopyInformation(image)
        return aligned

    pixels = as_3d(sitk.GetArrayViewFromImage(mask))
    if pixels.any():
        used = [
            np.flatnonzero(pixels.any(axis=others))[[0, -1]] for others in ((0, 1), (0, 2), (1, 2))
        ]
        reached = in_image(np.array(list(product(*used)), float))
        last = np.array(image.GetSize()) - 1
        if (reached < -_OVERHANG_VOXELS).any() or (reached > last + _OVERHANG_VOXELS).any():
            raise InputError(f"the mask reaches outside its image. {geometries}")
    return sitk.Resample(mask, image, interpolator=sitk.sitkNearestNeighbor)
