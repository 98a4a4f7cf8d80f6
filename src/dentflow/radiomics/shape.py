"""Shape features in 3D and 2D."""

import numpy as np

from dentflow.radiomics.region import Region
from dentflow.radiomics.surface import Surface

# What marching squares adds to the pixel count, for each pattern of four pixels: it cuts an eighth
# from an outer corner, fills as much of an inner one, and keeps diagonal neighbours apart.
_AREA_CHANGE = np.array([0, -1, -1, 0, -1, 0, -2, 1, -1, -2, 0, 1, 0, 1, 1, 0]) / 8


def shape_3d(region: Region, spacing: np.ndarray) -> dict[str, float]:
    surface = Surface.of(region.padded)
    area, volume = surface.area(spacing), surface.volume(spacing)
    in_slice, in_column, in_row, in_space = surface.diameters(spacing)
    least, minor, major = _axis_lengths(region, spacing)
    sphericity = np.cbrt(36 * np.pi * volume**2) / area
    return {
        "Compactness1": volume / (area**1.5 * np.sqrt(np.pi)),
        "Compactness2": sphericity**3,
        "Elongation": minor / major,
        "Flatness": least / major,
        "LeastAxisLength": least,
        "MajorAxisLength": major,
        "Maximum2DDiameterColumn": in_column,
        "Maximum2DDiameterRow": in_row,
        "Maximum2DDiameterSlice": in_slice,
        "Maximum3DDiameter": in_space,
        "MeshVolume": volume,
        "MinorAxisLength": minor,
        "SphericalDisproportion": 1 / sphericity,
        "Sphericity": sphericity,
        "SurfaceArea": area,
        "SurfaceVolumeRatio": area / volume,
        "VoxelVolume": region.voxels * spacing.prod(),
    }


def shape_2d(region: Region, spacing: np.ndarray, flat_axis: int) -> dict[str, float]:
    """Measured on a prism of unit height, whose walls are the outline."""
    outline = np.pad(region.mask.squeeze(flat_axis), 1)
    surface = Surface.of(np.stack([outline, outline]))
    prism = np.r_[1, np.delete(spacing, flat_axis)]
    perimeter = surface.area(prism)
    area = (region.voxels + surface.counts[::17] @ _AREA_CHANGE) * prism.prod()
    _, minor, major = _axis_lengths(region, spacing)
    sphericity = 2 * np.sqrt(np.pi * area) / perimeter
    return {
        "Elongation": minor / major,
        "MajorAxisLength": major,
        "MaximumDiameter": surface.diameters(prism)[0],
        "MeshSurface": area,
        "MinorAxisLength": minor,
        "Perimeter": perimeter,
        "PerimeterSurfaceRatio": perimeter / area,
        "PixelSurface": region.voxels * prism.prod(),
        "SphericalDisproportion": 1 / sphericity,
        "Sphericity": sphericity,
    }


def _axis_lengths(region: Region, spacing: np.ndarray) -> np.ndarray:
    """Four standard deviations along each principal axis, shortest first."""
    lengths = region.spans[:, 3]
    shares = lengths / region.voxels
    centres = region.spans[:, :3].astype(float)
    centres[:, 2] += (lengths - 1) / 2
    centres -= centres[0]  # exact zeros along an axis in which the region is flat
    centres -= shares @ centres
    covariance = (centres.T * shares) @ centres
    covariance[2, 2] += shares @ (lengths**2 - 1) / 12  # the spread within each span
    return 4 * np.sqrt(np.linalg.eigvalsh(covariance * np.outer(spacing, spacing)).clip(0))
