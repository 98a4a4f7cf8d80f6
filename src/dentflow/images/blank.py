"""Telling an image that shows nothing. Scaled to full contrast, it would look like a texture."""

import numpy as np

_BLOCKS = 8  # along each side
_LEAST_GREY_LEVELS = 8
_LEAST_CONTENT = 0.02  # the share of pixels that differ from the background
_LEAST_STRUCTURE = 0.02  # the share of the variance that lies between blocks


def shows_nothing(pixels: np.ndarray) -> bool:
    """True of one flat value with specks or a caption on it, and of a sensor's noise."""
    step = max(1, min(pixels.shape) // 256)
    values = pixels[::step, ::step].astype(np.float32)
    if pixels.dtype.kind in "iu" and np.ptp(values) < _LEAST_GREY_LEVELS:
        return True
    if np.mean(values != np.median(values)) < _LEAST_CONTENT:
        return True
    height, width = (side // _BLOCKS for side in values.shape)
    if not height * width:
        return False
    blocks = values[: height * _BLOCKS, : width * _BLOCKS].reshape(_BLOCKS, height, _BLOCKS, width)
    by_chance = 2 / (height * width)
    return bool(blocks.mean(axis=(1, 3)).var() < (_LEAST_STRUCTURE + by_chance) * values.var())
