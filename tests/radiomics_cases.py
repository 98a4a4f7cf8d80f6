"""Generated cases with odd masks. Run this file to store PyRadiomics' values for them."""

import json
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from scipy.ndimage import gaussian_filter

from dentflow.radiomics.parameters import CLASSES

STORED = Path(__file__).parent / "data" / "pyradiomics-3.0.1.json"
KINDS = ("blob", "holes", "islands", "lines", "edge", "speckle")


def odd_case(kind, dimensions, seed=0):
    """An image and a mask with uneven spacing."""
    random = np.random.RandomState(seed)  # its stream is frozen, as stored values need
    shape = (13, 16, 15) if dimensions == 3 else (37, 30)
    pixels = gaussian_filter(random.normal(size=shape), 1) * 500 + random.normal(size=shape) * 12
    grid = np.indices(shape)
    radius = np.sqrt(sum((axis / side - 0.5) ** 2 for axis, side in zip(grid, shape, strict=True)))
    field = gaussian_filter(random.normal(size=shape), 1.2)
    mask = {
        "blob": radius + field / 3 < 0.35,
        "holes": (radius < 0.45) & (field < 0.06),
        "islands": field > 0.1,
        "lines": (grid[-1] == grid[-2]) & (grid[0] % 3 < 2) | (grid[-1] == 4) & (grid[0] == 2),
        "edge": radius > 0.4,
        "speckle": random.random_sample(shape) < 0.5,
    }[kind]
    pair = [sitk.GetImageFromArray(a) for a in (pixels.astype(np.int16), mask.astype(np.uint8))]
    for image in pair:
        image.SetSpacing((0.4, 0.7, 1.9)[:dimensions])
    return pair


def pyradiomics(image, mask, parameters=None):
    """The real library, called directly."""
    from radiomics import featureextractor, setVerbosity

    setVerbosity(60)
    classes = [c for c in CLASSES if c != ("shape" if image.GetDimension() == 2 else "shape2D")]
    parameters = {"featureClass": dict.fromkeys(classes), **(parameters or {})}
    features = featureextractor.RadiomicsFeatureExtractor(parameters).execute(image, mask)
    return {name: float(v) for name, v in features.items() if not name.startswith("diagnostics")}


if __name__ == "__main__":
    values = {f"{k}-{d}": pyradiomics(*odd_case(k, d)) for k in KINDS for d in (2, 3)}
    STORED.parent.mkdir(exist_ok=True)
    STORED.write_text(json.dumps(values, indent=0) + "\n")
