"""A radiograph with named boxes on it."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from dentflow.images.store import scaled

_SIDE, _LETTERS, _LONGEST_NAME = 1200, 15, 24
_COLOURS = ["#FFD23F", "#56D4F9", "#FF8FB8", "#7CE87C", "#FFA25C", "#C9B1FF"]
NamedBox = tuple[str, float, float, float, float]  # then x, y, width and height


def with_boxes(pixels: np.ndarray, boxes: Sequence[NamedBox], classes: Sequence[str]) -> np.ndarray:
    """An RGB picture. The colours go round the `classes`."""
    from matplotlib.font_manager import findfont  # Pillow's own font has few letters

    zoom, font = _SIDE / max(pixels.shape), ImageFont.truetype(findfont("DejaVu Sans"), _LETTERS)
    grey = scaled(pixels, *(max(1, round(zoom * side)) for side in pixels.shape[::-1]))
    picture = Image.fromarray(np.rint(255 * grey).astype(np.uint8)).convert("RGB")
    pen = ImageDraw.Draw(picture)
    colours = {name: _COLOURS[number % len(_COLOURS)] for number, name in enumerate(classes)}
    for name, x, y, width, height in boxes:
        corners = [zoom * value for value in (x, y, x + width, y + height)]
        pen.rectangle(corners, outline=colours.get(name, "white"), width=2)
    for name, x, y, *_ in boxes:  # after all boxes, so that no line crosses a name
        place, colour = (zoom * x + 4, zoom * y + 3), colours.get(name, "white")
        pen.text(place, name[:_LONGEST_NAME], colour, font, stroke_width=2, stroke_fill="black")
    return np.asarray(picture)
