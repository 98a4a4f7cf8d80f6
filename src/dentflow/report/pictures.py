"""A case's pictures on a page, each with its caption."""

from functools import cache

import numpy as np

from dentflow.images.tiles import overlay
from dentflow.report.page import Picture, data_address, picture_address

_STOPS = 9


def heat_colours(count: int) -> np.ndarray:
    """From no heat to the most, as `overlay` tints a middle grey. They are RGB, in 0..1."""
    ramp = overlay(np.full((1, 1), 0.5), np.linspace(0, 1, 256)[None], 256, 1)[0]
    return ramp[np.linspace(0, len(ramp) - 1, count).astype(int)] / 255


@cache
def _heat_scale() -> tuple[str, ...]:
    return tuple(
        "#" + bytes(np.rint(255 * rgb).astype(np.uint8)).hex() for rgb in heat_colours(_STOPS)
    )


def image_picture(thumbnail: np.ndarray) -> Picture:
    return Picture(picture_address(thumbnail), "The image, as a small preview.")


def outline_picture(content: bytes) -> Picture:
    return Picture(data_address(content, "jpeg"), "The drawn regions, outlined.")


def map_picture(content: bytes, who: str, supported: str, is_flat: bool = False) -> Picture:
    caption = f"Where {who} found support for {supported}."
    if is_flat:
        caption = f"The map is flat: {who} found no region that speaks for {supported}."
    return Picture(data_address(content, "jpeg"), caption, _heat_scale())
