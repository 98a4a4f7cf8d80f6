"""The part of a radiograph around its drawn masks."""

from collections.abc import Sequence

import numpy as np

MARGIN = 0.25  # on each side, as a share of the box


def bounding_box(masks: Sequence[np.ndarray]) -> list[int]:
    """Top, bottom, left and right of all masks (1, rows, columns) together; empty if they are."""
    inside = np.any(masks, axis=(0, 1))
    rows, columns = np.flatnonzero(inside.any(axis=1)), np.flatnonzero(inside.any(axis=0))
    if not len(rows):
        return []
    return [int(rows[0]), int(rows[-1]) + 1, int(columns[0]), int(columns[-1]) + 1]


def cropped(pixels: np.ndarray, box: Sequence[int]) -> np.ndarray:
    top, bottom, left, right = box
    above, beside = int(MARGIN * (bottom - top)), int(MARGIN * (right - left))
    return pixels[max(0, top - above) : bottom + above, max(0, left - beside) : right + beside]
