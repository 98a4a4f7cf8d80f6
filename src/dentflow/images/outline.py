"""A picture of a case with its regions outlined, to check that masks lie where they should."""

from collections.abc import Sequence

import numpy as np
from PIL import Image
from scipy.ndimage import binary_erosion

from dentflow.images.store import scaled

_HEIGHT = 240
_COLOURS = [(255, 190, 0), (0, 200, 255), (255, 80, 160), (90, 230, 90)]


def outline_picture(
    pixels: np.ndarray, masks: Sequence[np.ndarray], spacing: Sequence[float]
) -> Image.Image:
    """Along each axis of a (z, y, x) array, the slice that shows the regions best."""
    panels = []
    for axis in range(3):
        others = tuple(other for other in range(3) if other != axis)
        if min(pixels.shape[other] for other in others) == 1:
            continue
        areas = sum(np.sqrt(np.count_nonzero(mask, axis=others)) for mask in masks)
        cut = (slice(None),) * axis + (int(np.argmax(areas)),)
        tall, wide = (pixels.shape[other] * spacing[other] for other in others)
        size = (int(np.clip(_HEIGHT * wide / tall, 8, 4 * _HEIGHT)), _HEIGHT)
        grey = scaled(np.nan_to_num(pixels[cut]), *size)
        panel = np.repeat(np.rint(255 * grey).astype(np.uint8)[..., None], 3, axis=2)
        for number, mask in enumerate(masks):
            inside = np.asarray(Image.fromarray(mask[cut] > 0).resize(size))
            panel[inside & ~binary_erosion(inside)] = _COLOURS[number % len(_COLOURS)]
        panels.append(panel[::-1] if axis else panel)  # the head is up
    return Image.fromarray(np.hstack(panels or [np.zeros((1, 1, 3), np.uint8)]))
