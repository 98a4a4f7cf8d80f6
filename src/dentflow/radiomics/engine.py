"""dentflow's engine: from an image and a binary mask to named features."""

from collections.abc import Callable, Collection, Sequence
from functools import cache

import numpy as np
import SimpleITK as sitk

from dentflow.common.errors import InputError, quoted
from dentflow.images.volume import as_3d
from dentflow.radiomics.filters import derived_images
from dentflow.radiomics.firstorder import distinct_values, first_order
from dentflow.radiomics.glcm import glcm
from dentflow.radiomics.levels import LevelGrid, bin_edges
from dentflow.radiomics.matrices import count_neighbourhoods
from dentflow.radiomics.ngtdm import ngtdm
from dentflow.radiomics.parameters import Parameters, Settings
from dentflow.radiomics.preprocess import preprocess
from dentflow.radiomics.region import Region, UnusableMask
from dentflow.radiomics.shape import shape_2d, shape_3d
from dentflow.radiomics.sizes import gldm, glrlm, glszm

Features = dict[str, float]
# PyRadiomics gives these only when they are asked for by name.
_REDUNDANT = {"Compactness1", "Compactness2", "SphericalDisproportion", "StandardDeviation"}
_NORM_ORDERS = {"euclidean": 2, "manhattan": 1, "infinity": np.inf}


def compute_features(image: sitk.Image, mask: sitk.Image, parameters: Parameters) -> Features:
    image, mask = preprocess(image, mask, parameters.settings)
    pixels, inside = map(sitk.GetArrayViewFromImage, (image, mask))
    return array_features(pixels, inside, image.GetSpacing()[::-1], parameters, image)


def array_features(
    pixels: np.ndarray,
    mask: np.ndarray,
    voxel_size: Sequence[float],
    parameters: Parameters,
    image: sitk.Image | None = None,
) -> Features:
    """After preprocessing. Only derived images need `image`, so arrays are not copied into one."""
    settings, planar = parameters.settings, pixels.ndim == 2
    spacing, inside = np.array([1.0, *voxel_size][-3:], float), as_3d(mask).view(bool)
    outline = Region.of(inside)
    outline.check(settings.minimumROIDimensions, settings.minimumROISize)
    region = _resegmented(outline, as_3d(pixels), settings)

    features: Features = {}

    def keep(name: str, computed: dict[str, Features]) -> None:
        for kind, values in computed.items():
            wanted = parameters.features[kind] or [n for n in values if n not in _REDUNDANT]
            if unknown := set(wanted) - values.keys():
                raise InputError(f"the class {kind} has no feature {quoted(sorted(unknown))}")
            features.update({f"{name}_{kind}_{n}": float(values[n]) for n in wanted})

    shaped = region
    if region is not outline and not settings.resegmentShape:
        # As in PyRadiomics: the whole outline, but cut to the box of the resegmented region.
        shaped = Region.of(inside[region.box])
    keep("original", _shapes(shaped, spacing, planar, settings, parameters.features))
    for kind, its_settings in parameters.image_types.items():
        flat_axis = its_settings.force2Ddimension if its_settings.force2D and not planar else None
        for name, derived in (
            derived_images(image, kind, its_settings) if image else [("original", pixels)]
        ):
            values = region.values(as_3d(derived))
            keep(
                name,
                _intensities(
                    region, values, spacing, flat_axis, its_settings, parameters.features, name
                ),
            )
    return features


def _resegmented(region: Region, pixels: np.ndarray, settings: Settings) -> Region:
    if settings.resegmentRange is None:
        return region
    values, limits = region.values(pixels), sorted(settings.resegmentRange)
    if settings.resegmentMode == "relative":
        limits = [values.max() * limit for limit in limits]
    elif settings.resegmentMode == "sigma":
        limits = [values.mean() + values.std() * limit for limit in limits]
    kept = region.mask.copy()
    kept[region.mask] = (values >= limits[0]) & (values <= [*limits, np.inf][1])
    if not kept.any():
        raise UnusableMask("empty", "resegmentRange leaves no voxel in the mask")
    narrowed = Region.of(kept, region.corner)
    narrowed.check(settings.minimumROIDimensions, settings.minimumROISize)
    return narrowed


def _shapes(
    region: Region, spacing: np.ndarray, planar: bool, settings: Settings, classes: Collection[str]
) -> dict[str, Features]:
    shapes = {}
    if "shape" in classes and not planar:
        shapes["shape"] = shape_3d(region, spacing)
    flat_axis = 0 if planar else settings.force2Ddimension
    if "shape2D" in classes and (planar or settings.force2D) and region.mask.shape[flat_axis] == 1:
        shapes["shape2D"] = shape_2d(region, spacing, flat_axis)
    return shapes


def _intensities(
    region: Region,
    values: np.ndarray,
    spacing: np.ndarray,
    flat_axis: int | None,
    settings: Settings,
    classes: Collection[str],
    name: str,
) -> dict[str, Features]:
    if all(kind.startswith("shape") for kind in classes):
        return {}
    distinct, counts = distinct_values(values)
    if not np.isfinite(distinct[[0, -1]]).all():
        raise InputError(f"the {name} image holds values in the mask that are not finite numbers")
    edges = bin_edges(distinct[0], distinct[-1], settings.binWidth, settings.binCount)
    grid = LevelGrid.of(region, values, edges, flat_axis, max(settings.distances))
    if name == "original" and settings.binCount is None:
        _refuse_one_level(grid, distinct, settings.binWidth)
    steps = grid.steps(settings.distances)
    if len(steps) == 0:
        raise UnusableMask("too_thin", "the mask has no extent within the force2D plane")

    def lengths(of: np.ndarray) -> np.ndarray | None:
        if settings.weightingNorm in _NORM_ORDERS:
            return np.linalg.norm(of * spacing, _NORM_ORDERS[settings.weightingNorm], axis=1)
        return None if settings.weightingNorm is None else np.ones(len(of))

    def closeness(of: np.ndarray) -> np.ndarray | None:
        far = lengths(of)
        return None if far is None else np.exp(-(far**2))

    @cache
    def neighbourhoods() -> tuple[np.ndarray, np.ndarray]:
        walk = grid.cells, grid.starts, grid.lengths, steps @ grid.strides, grid.rank
        return count_neighbourhoods(*walk, settings.gldm_a)

    shift = settings.voxelArrayShift
    recipes: dict[str, Callable[[], Features]] = {
        "firstorder": lambda: first_order(distinct, counts, grid.counts, spacing.prod(), shift),
        "glcm": lambda: glcm(grid, steps, settings.symmetricalGLCM, closeness(steps)),
        "gldm": lambda: gldm(grid, neighbourhoods()[0]),
        "glrlm": lambda: glrlm(grid, lengths(grid.steps())),
        "glszm": lambda: glszm(grid),
        "ngtdm": lambda: ngtdm(grid, neighbourhoods()[1]),
    }
    return {kind: recipes[kind]() for kind in classes if kind in recipes}


def _refuse_one_level(grid: LevelGrid, distinct: np.ndarray, width: float) -> None:
    """A bin width meant for CT numbers flattens PET, or an image scaled to 0..1."""
    if len(grid.levels) == 1 and len(distinct) > 1 and (distinct % 1).any():
        raise InputError(
            f"a bin width of {width:g} leaves one grey level: the region's values run from "
            f"{distinct[0]:.3g} to {distinct[-1]:.3g}. Set a bin count, or a narrower bin."
        )
