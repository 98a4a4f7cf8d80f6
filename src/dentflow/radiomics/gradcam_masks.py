"""From a Grad-CAM map to a checked mask, and the radiomics inside it."""

from typing import Any

import cv2
import numpy as np

from dentflow.common.layout import UNCHECKED_PREFIX, UNRELIABLE
from dentflow.radiomics.api import extract
from dentflow.radiomics.recipe import Recipe
from dentflow.radiomics.region import UnusableMask


def cam_mask(
    heat: np.ndarray, shape: tuple[int, ...], settings: dict[str, Any]
) -> tuple[np.ndarray, str]:
    """The mask on the original pixels, and `ok` or the reason that it is unreliable."""
    heat = heat.astype(np.float32)
    if np.ptp(heat) == 0:
        return np.zeros(shape, bool), "flat"
    mask = cv2.resize((heat - heat.min()) / np.ptp(heat), shape[::-1]) >= settings["threshold"]
    if np.count_nonzero(mask) < settings["min_area"] * mask.size:
        return mask, "too_small"
    border = np.concatenate([mask[0], mask[-1], mask[1:-1, 0], mask[1:-1, -1]])
    return mask, "on_border" if border.mean() > settings["max_border"] else "ok"


def mask_features(
    pixels: np.ndarray,
    heat: np.ndarray,
    settings: dict[str, Any],
    recipe: Recipe,
    also_unchecked: bool = False,
) -> dict[str, Any]:
    """With `also_unchecked`, an unreliable mask's values are kept too, under other names."""
    mask, outcome = cam_mask(heat, pixels.shape, settings)
    features, prefix = {}, "" if outcome == "ok" else UNCHECKED_PREFIX
    try:
        if outcome == "ok" or also_unchecked:
            features = extract(pixels, mask, parameters=recipe.parameters, engine=recipe.engine)
    except UnusableMask as error:
        outcome = error.outcome if outcome == "ok" else outcome
    defined = {prefix + name: value for name, value in features.items() if np.isfinite(value)}
    return {"diagnostics_outcome": outcome, UNRELIABLE: float(outcome != "ok"), **defined}
