"""PyRadiomics' parameter files. Whatever the engine lacks is refused by name."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, ValidationError

from dentflow.common.errors import refuse

CLASSES = ("shape", "shape2D", "firstorder", "glcm", "gldm", "glrlm", "glszm", "ngtdm")
IMAGE_TYPES = (
    *("Original", "LoG", "Wavelet", "Gradient"),
    *("Square", "SquareRoot", "Logarithm", "Exponential"),
)
_INTERPOLATORS = Literal[
    "sitkNearestNeighbor",
    "sitkLinear",
    "sitkBSpline",
    "sitkGaussian",
    "sitkLabelGaussian",
    "sitkHammingWindowedSinc",
    "sitkCosineWindowedSinc",
    "sitkWelchWindowedSinc",
    "sitkLanczosWindowedSinc",
    "sitkBlackmanWindowedSinc",
]
RawParameters = dict[str, Any]


class Settings(BaseModel):
    """The `setting` section, under PyRadiomics' own names and defaults."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    label: PositiveInt | None = None
    minimumROIDimensions: int = Field(2, ge=1, le=3)
    minimumROISize: PositiveInt | None = None
    normalize: bool = False
    normalizeScale: PositiveFloat = 1
    removeOutliers: PositiveFloat | None = None
    resampledPixelSpacing: tuple[float, ...] | None = None
    interpolator: _INTERPOLATORS | PositiveInt | None = "sitkBSpline"
    preCrop: bool = False
    padDistance: int = Field(5, ge=0)
    resegmentRange: tuple[float, ...] | None = Field(None, min_length=1, max_length=2)
    resegmentMode: Literal["absolute", "relative", "sigma"] = "absolute"
    resegmentShape: bool = False
    binWidth: PositiveFloat = 25
    binCount: int | None = Field(None, ge=1, le=4096)
    voxelArrayShift: float = 0
    force2D: bool = False
    force2Ddimension: int = Field(0, ge=0, le=2)
    distances: tuple[PositiveInt, ...] = Field((1,), min_length=1)
    symmetricalGLCM: bool = True
    weightingNorm: Literal["euclidean", "manhattan", "infinity", "no_weighting"] | None = None
    gldm_a: int = Field(0, ge=0)
    sigma: tuple[PositiveInt | PositiveFloat, ...] = ()
    wavelet: str = "coif1"
    level: PositiveInt = 1
    start_level: int = Field(0, ge=0)
    gradientUseSpacing: bool = True
    # Accepted but without effect: geometry is always checked, and no diagnostics are returned.
    correctMask: bool = False
    geometryTolerance: float | None = None
    additionalInfo: bool = True


@dataclass(frozen=True)
class Parameters:
    settings: Settings
    image_types: dict[str, Settings]
    features: dict[str, list[str]]  # an empty list means all of the class

    @property
    def needs_only_the_region(self) -> bool:
        changed = self.settings.normalize or self.settings.resampledPixelSpacing is not None
        return list(self.image_types) == ["Original"] and not changed


def with_defaults(
    raw: RawParameters, bin_width: float, bin_count: int | None, classes: Iterable[str] | None
) -> RawParameters:
    setting: dict[str, Any] = dict(raw.get("setting") or {})
    if "binWidth" not in setting and "binCount" not in setting:
        setting |= (
            {"binWidth": float(bin_width)} if bin_count is None else {"binCount": int(bin_count)}
        )
    if classes is not None and not raw.get("featureClass"):
        raw = raw | {
            "featureClass": dict.fromkeys([classes] if isinstance(classes, str) else classes)
        }
    return raw | {"setting": setting}


def parse_parameters(raw: RawParameters) -> Parameters:
    return _parse(json.dumps(raw))


@cache
def _parse(text: str) -> Parameters:
    raw = json.loads(text)
    common = raw.get("setting") or {}
    types = raw.get("imageType") or {"Original": {}}
    features = raw.get("featureClass") or dict.fromkeys(CLASSES)
    lacking = [
        *(f"section {name!r}" for name in raw.keys() - {"setting", "imageType", "featureClass"}),
        *(f"image type {name!r}" for name in types if name not in IMAGE_TYPES),
        *(f"feature class {name!r}" for name in features if name not in CLASSES),
    ]
    problems, settings = [], {}
    for name, overrides in {"": {}, **types}.items():
        try:
            settings[name] = Settings(**common | (overrides or {}))
        except ValidationError as error:
            for fault in error.errors():
                if fault["type"] == "extra_forbidden":
                    lacking.append(f"setting {fault['loc'][0]!r}")
                else:
                    problems.append(f"{fault['loc'][0]}: {fault['msg']}")
    if "LoG" in settings and not settings["LoG"].sigma:
        problems.append("LoG needs a list `sigma`")
    problems += [f"dentflow's engine has no {what}; `engine: pyradiomics` may" for what in lacking]
    refuse("radiomics parameters", list(dict.fromkeys(problems)))
    return Parameters(settings.pop(""), settings, {c: names or [] for c, names in features.items()})
