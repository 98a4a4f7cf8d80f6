"""All that decides a cohort's features. It is stored with them, and with a model."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from dentflow.common.errors import InputError
from dentflow.common.yamlfile import read_yaml
from dentflow.config.cohorts import Radiomics
from dentflow.radiomics.parameters import parse_parameters, with_defaults

DEFAULT_BINS = 32
_SAME_SPACING = 1e-3


@dataclass(frozen=True)
class Recipe:
    engine: Literal["dentflow", "pyradiomics"]
    parameters: dict[str, Any]
    regions: dict[str, list[str]]
    spacing: list[float] | None = None  # (x, y, z); scans of another voxel size are resampled
    from_parameter_file: bool = False

    def parameters_at(self, spacing: Sequence[float]) -> dict[str, Any]:
        if self.spacing is None or _alike(spacing, self.spacing):
            return self.parameters
        setting = self.parameters["setting"] | {"resampledPixelSpacing": self.spacing}
        return self.parameters | {"setting": setting}


def make_recipe(
    settings: Radiomics, regions: Mapping[str, list[str]], classes: Iterable[str] | None = None
) -> Recipe:
    """A parameter file keeps PyRadiomics' own defaults; without one, regions get 32 bins."""
    raw = read_yaml(settings.parameters) if settings.parameters else {}
    own_bins = settings.parameters or settings.bin_width
    bin_count = settings.bin_count or (None if own_bins else DEFAULT_BINS)
    raw = with_defaults(raw, settings.bin_width or 25, bin_count, classes)
    label = raw["setting"].pop("label", None)
    if settings.engine == "dentflow":
        parse_parameters(raw)
    regions = regions or ({"": [str(label)]} if label else {})
    return Recipe(settings.engine, raw, dict(regions), None, bool(settings.parameters))


def with_common_spacing(
    recipe: Recipe, wanted: str | list[float], spacings: Sequence[Sequence[float]]
) -> tuple[Recipe, list[str]]:
    """By default the commonest voxel size, or the median where none is the commonest.

    As in PyRadiomics, a parameter file that sets no voxel size means no resampling.
    """
    if len(set(map(len, spacings))) > 1:
        raise InputError("the cohort mixes radiographs and volumes")
    own_grid = recipe.parameters["setting"].get("resampledPixelSpacing")
    if wanted == "native" or own_grid or not spacings or len(spacings[0]) == 2:
        return recipe, []
    if recipe.from_parameter_file and wanted == "common":
        mixed = not all(_alike(spacing, spacings[0]) for spacing in spacings)
        note = "The scans differ in voxel size, and the parameter file resamples none."
        return recipe, [note] if mixed else []
    if isinstance(wanted, str):
        counts = Counter(
            tuple(np.round(voxel_size, 6).tolist()) for voxel_size in spacings
        ).most_common()
        leaders = [spacing for spacing, count in counts if count == counts[0][1]]
        wanted = np.median(leaders, axis=0).tolist()
    others = sum(not _alike(voxel_size, wanted) for voxel_size in spacings)
    note = (
        f"{others} of {len(spacings)} scans have another voxel size, and were resampled to "
        f"{' × '.join(f'{size:g}' for size in wanted)} mm."
    )
    return replace(recipe, spacing=list(wanted)), [note] if others else []


def _alike(first: Sequence[float], second: Sequence[float]) -> bool:
    return len(first) == len(second) and np.allclose(first, second, rtol=_SAME_SPACING, atol=0)
