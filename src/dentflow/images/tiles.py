"""Small pictures for pages."""

import io

import numpy as np
from PIL import Image

_TILE = 224


def overlay(image: np.ndarray, heat: np.ndarray, width: int, height: int) -> np.ndarray:
    """An RGB tile of a 0..1 image in its own proportions, tinted where `heat` is high."""
    import cv2  # slow to import, and `predict` may draw nothing

    size = [max(1, round(_TILE * side / max(width, height))) for side in (width, height)]
    grey, heat = (
        np.asarray(Image.fromarray(part.astype(np.float32)).resize(size)).clip(0, 1)[..., None]
        for part in (image, heat)
    )
    colours = cv2.applyColorMap((0.9 * 256 * heat).astype(np.uint8), cv2.COLORMAP_INFERNO)
    tint = 0.5 * heat
    return np.rint(255 * grey * (1 - tint) + colours[..., ::-1] * tint).astype(np.uint8)


def jpeg(pixels: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=80)
    return buffer.getvalue()
