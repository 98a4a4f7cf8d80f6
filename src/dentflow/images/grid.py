"""Voxel grids: placing pixels in the patient, and squaring a grid that is sheared."""

import json
from itertools import product

import numpy as np
import SimpleITK as sitk

from dentflow.images.limits import check_voxels

# What readers note in an image's metadata, for aligning its masks.
UNPLACED = "dentflow_unplaced"  # the file gives a voxel size, but no position or orientation
UNSIZED = "dentflow_unsized"  # the file gives no voxel size
LOCATED = "dentflow_located"  # its place is stated for certain, whatever the numbers look like
SHEARED_SIZE = "dentflow_sheared_size"  # the size before it was resampled onto a square grid
FRAME_OF_REFERENCE = "dentflow_frame_of_reference"

_ROUNDING = 1e-4
_HARMLESS_SHEAR_VOXELS = 0.5
_WHOLE_VOXEL_TOLERANCE = 0.05


def noted(image: sitk.Image, key: str) -> str:
    return image.GetMetaData(key) if image.HasMetaDataKey(key) else ""


def with_notes(image: sitk.Image, source: sitk.Image) -> sitk.Image:
    for key in (UNPLACED, UNSIZED, LOCATED, SHEARED_SIZE, FRAME_OF_REFERENCE):
        if source.HasMetaDataKey(key):
            image[key] = source.GetMetaData(key)
    return image


def axes_of(image: sitk.Image) -> np.ndarray:
    """Its columns are the steps from a voxel to its neighbours, in mm."""
    return np.reshape(image.GetDirection(), (image.GetDimension(), -1)) * image.GetSpacing()


def place(image: sitk.Image, axes: np.ndarray, origin: np.ndarray) -> sitk.Image:
    spacing = np.linalg.norm(axes, axis=0)
    image.SetSpacing(spacing.tolist())
    image.SetDirection((axes / spacing).ravel().tolist())
    image.SetOrigin(origin.tolist())
    return image


def corners_of(size: tuple[int, ...]) -> np.ndarray:
    return np.array(list(product(*((0.0, max(side - 1, 1)) for side in size))))


def skew_of(axes: np.ndarray) -> float:
    """The largest cosine between two axes."""
    directions = axes / np.linalg.norm(axes, axis=0)
    return float(np.abs(np.triu(directions.T @ directions, 1)).max())


def squared(scan: sitk.Image) -> sitk.Image:
    """Features assume right angles, which a tilted gantry or a skewed affine does not give."""
    axes, origin = axes_of(scan), np.array(scan.GetOrigin())
    if skew_of(axes) < _ROUNDING:
        return scan
    rotation, triangle = np.linalg.qr(axes)
    square_axes = rotation * np.diag(triangle)
    corners = corners_of(scan.GetSize())
    reached = corners @ np.linalg.solve(square_axes, axes).T
    if np.abs(reached - corners).max() < _HARMLESS_SHEAR_VOXELS:
        return place(scan, square_axes, origin)
    first = np.floor(reached.min(axis=0) + _WHOLE_VOXEL_TOLERANCE)
    size = (np.ceil(reached.max(axis=0) - _WHOLE_VOXEL_TOLERANCE) - first + 1).astype(int).tolist()
    check_voxels(size, "with its tilt undone, it")
    grid = place(sitk.Image(size, sitk.sitkUInt8), square_axes, origin + square_axes @ first)
    square = with_notes(_interpolated(scan, grid), scan)
    square[SHEARED_SIZE] = json.dumps(scan.GetSize())
    return square


def _interpolated(scan: sitk.Image, grid: sitk.Image) -> sitk.Image:
    pixels = sitk.GetArrayViewFromImage(scan)
    exact = sitk.Resample(
        scan,
        grid,
        interpolator=sitk.sitkLinear,
        defaultPixelValue=float(np.nanmin(pixels)),
        outputPixelType=sitk.sitkFloat64 if pixels.itemsize == 8 else sitk.sitkFloat32,
    )
    # ITK would cut the fractions off.
    return exact if pixels.dtype.kind == "f" else sitk.Cast(sitk.Round(exact), scan.GetPixelID())
