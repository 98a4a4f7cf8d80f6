"""Bringing a mask onto its image's grid."""

import json
from itertools import product

import numpy as np
import SimpleITK as sitk

from dentflow.common.errors import InputError
from dentflow.images.grid import (
    LOCATED,
    SHEARED_SIZE,
    UNPLACED,
    UNSIZED,
    axes_of,
    corners_of,
    noted,
    skew_of,
)
from dentflow.images.volume import as_3d, with_pixels

_SAME_GRID_VOXELS = 0.01
_SAME_BOX_VOXELS = 0.5
_OVERHANG_VOXELS = 1.5  # from the centre of the image's last voxel
_ROUNDING = 1e-3


def describe(image: sitk.Image) -> str:
    spacing, origin = (
        np.round(part, 4).tolist() for part in (image.GetSpacing(), image.GetOrigin())
    )
    return f"size {list(image.GetSize())}, spacing {spacing}, origin {origin}"


def align_mask(mask: sitk.Image, image: sitk.Image) -> sitk.Image:
    """Accept rounding differences, resample another grid, and refuse a mask that lies elsewhere."""
    # A radiograph and its mask go by pixel: their spacing is often just a printing resolution.
    if 2 in (mask.GetDimension(), image.GetDimension()):
        pixels, shape = sitk.GetArrayViewFromImage(mask), image.GetSize()[::-1]
        if pixels.shape == shape:
            return _by_index(mask, image)
        if (1, *pixels.shape) == shape or pixels.shape == (1, *shape):
            return with_pixels(image, pixels.reshape(shape))
        raise _misfit("the mask does not fit its image", mask, image)
    if mask.GetSize() == image.GetSize() and _has_the_same_voxels(mask, image):
        return _by_index(mask, image)
    if problem := _doubt_about_place(mask, image):
        raise _misfit(problem, mask, image)
    if _reaches_outside(mask, image):
        raise _misfit("the mask reaches outside its image", mask, image)
    return sitk.Resample(mask, image, interpolator=sitk.sitkNearestNeighbor)


def _misfit(problem: str, mask: sitk.Image, image: sitk.Image) -> InputError:
    return InputError(f"{problem}. The image has {describe(image)}; the mask has {describe(mask)}.")


def _by_index(mask: sitk.Image, image: sitk.Image) -> sitk.Image:
    aligned = sitk.Image(mask)
    if not mask.IsSameImageGeometryAs(image, 0, 0):  # setting it copies the pixels
        aligned.CopyInformation(image)
    return aligned


def _in_image(indices: np.ndarray, mask: sitk.Image, image: sitk.Image) -> np.ndarray:
    points = (mask.TransformContinuousIndexToPhysicalPoint(index.tolist()) for index in indices)
    return np.array([image.TransformPhysicalPointToContinuousIndex(point) for point in points])


def _has_the_same_voxels(mask: sitk.Image, image: sitk.Image) -> bool:
    """For a mask of the image's size: whether each of its voxels is the image's of that index."""
    corners = corners_of(mask.GetSize())
    if np.abs(_in_image(corners, mask, image) - corners).max() < _SAME_GRID_VOXELS:
        return True
    if noted(image, UNPLACED) and np.allclose(axes_of(mask), axes_of(image), atol=_ROUNDING):
        return True
    return _is_bare_array(mask) and not _fills_the_same_box(mask, image)


def _starts_at_zero(mask: sitk.Image) -> bool:
    """As when no origin or direction was set. In NIfTI, the first two axes then point back."""
    direction = np.reshape(mask.GetDirection(), (3, 3))
    is_default = any(np.array_equal(direction, np.diag([sign, sign, 1])) for sign in (1, -1))
    return is_default and not any(mask.GetOrigin()) and not noted(mask, LOCATED)


def _is_bare_array(mask: sitk.Image) -> bool:
    return bool(noted(mask, UNSIZED)) or (mask.GetSpacing() == (1, 1, 1) and _starts_at_zero(mask))


def _fills_the_same_box(mask: sitk.Image, image: sitk.Image) -> bool:
    """True also if its axes are flipped or in another order."""
    reached = _in_image(corners_of(mask.GetSize()), mask, image)
    distances = np.abs(reached[:, None] - corners_of(image.GetSize())).max(axis=2)
    return bool(distances.min(axis=1).max() < _SAME_BOX_VOXELS)


def _doubt_about_place(mask: sitk.Image, image: sitk.Image) -> str | None:
    """Why resampling in physical space might measure the wrong place."""
    if noted(mask, UNSIZED):
        return "the mask states no voxel size, and has another size than its image"
    if _fills_the_same_box(mask, image):
        return None
    if noted(image, UNPLACED):
        return "the image states no positions, so its mask must have its size and spacing"
    if noted(mask, LOCATED):
        return None
    is_square = skew_of(axes_of(mask)) < _ROUNDING
    if is_square and noted(image, SHEARED_SIZE) == json.dumps(mask.GetSize()):
        return "the image's slices are tilted, and the mask was drawn as if they were not"
    same_spacing = np.allclose(mask.GetSpacing(), image.GetSpacing(), rtol=_ROUNDING)
    if mask.GetSize() == image.GetSize() and (not same_spacing or _starts_at_zero(mask)):
        return "the mask has its image's size but not its geometry; copy that from the image"
    if _is_bare_array(mask):
        transposed = sorted(mask.GetSize()) == sorted(image.GetSize())
        too_large = not same_spacing and _lies_outside(corners_of(mask.GetSize()), mask, image)
        if transposed or too_large:
            return "the mask was saved without geometry, and has another size than its image"
    return None


def _reaches_outside(mask: sitk.Image, image: sitk.Image) -> bool:
    pixels = as_3d(sitk.GetArrayViewFromImage(mask))
    if not pixels.any():
        return False
    used = [np.flatnonzero(pixels.any(axis=others))[[0, -1]] for others in ((0, 1), (0, 2), (1, 2))]
    return _lies_outside(np.array(list(product(*used)), float), mask, image)


def _lies_outside(indices: np.ndarray, mask: sitk.Image, image: sitk.Image) -> bool:
    reached, last = _in_image(indices, mask, image), np.array(image.GetSize()) - 1
    return bool((reached < -_OVERHANG_VOXELS).any() or (reached > last + _OVERHANG_VOXELS).any())
