"""Grey, upright arrays from those that decoders give. Pillow does this for 8 bits only."""

import numpy as np
from PIL import Image

_LUMA = [0.299, 0.587, 0.114]
# For each value of the orientation tag: whether rows and columns swap, and the axes to flip then.
_ORIENTATIONS = {
    2: (False, (1,)),
    3: (False, (0, 1)),
    4: (False, (0,)),
    5: (True, ()),
    6: (True, (1,)),
    7: (True, (0, 1)),
    8: (True, (0,)),
}


def luminance(colours: np.ndarray) -> np.ndarray:
    if colours.dtype.kind == "f" and not np.ptp(colours[..., :3], axis=-1).any():
        return colours[..., 0]  # weighting would round it
    weighted = colours[..., :3] @ _LUMA
    return (weighted if colours.dtype.kind == "f" else np.rint(weighted)).astype(colours.dtype)


def grey_plane(pixels: np.ndarray) -> np.ndarray:
    """From grey or RGB samples, each with or without alpha."""
    if pixels.ndim == 2:
        return pixels
    if pixels.shape[2] < 3:
        return pixels[..., 0]
    if pixels.dtype == np.uint8:  # rounded as in every other 8-bit format
        return np.array(Image.fromarray(pixels[..., :3]).convert("L"))
    return luminance(pixels)


def upright_points(points: np.ndarray, size: tuple[int, int], orientation: int) -> np.ndarray:
    """Places (x, y) in the stored image, in the upright one of this width and height."""
    swapped, flipped = _ORIENTATIONS.get(orientation, (False, ()))
    points = points[:, ::-1] if swapped else points
    return np.where([1 in flipped, 0 in flipped], size - points, points)


def upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    swapped, flipped = _ORIENTATIONS.get(orientation, (False, ()))
    return np.ascontiguousarray(np.flip(pixels.T if swapped else pixels, flipped))
