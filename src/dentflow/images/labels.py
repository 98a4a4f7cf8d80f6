"""A mask's label values, also where its file format has blurred them."""

from pathlib import Path

import numpy as np
import SimpleITK as sitk
from PIL import Image, UnidentifiedImageError

from dentflow.common.errors import InputError, quoted
from dentflow.images.volume import read_scan, with_pixels

_LABEL_TOLERANCE = 0.1  # NIfTI's scaling stores the label 1 as 0.99999, or in 8 bits as 1.004
_WHITE, _RINGING, _PATCH = 255, 32, (4, 4)


def mask_values(pixels: np.ndarray) -> list[float]:
    return sorted({value for part in pixels for value in np.unique(part[part != 0]).tolist()})


def binary_pixels(pixels: np.ndarray, label: float | None = None) -> np.ndarray:
    """The given label as 0 and 1. With no label, the mask must have one non-zero value at most."""
    pixels = pixels.view(np.uint8) if pixels.dtype == bool else pixels
    top = pixels.max()
    if pixels.dtype == np.uint8 and top <= 1 and label in (None, 1):
        return pixels
    chosen = pixels == (label if label is not None else top or 1)
    if label is None and np.count_nonzero(chosen) != np.count_nonzero(pixels):
        raise InputError(
            f"the mask has several values, {quoted(mask_values(pixels))}; "
            "choose with `regions` in a config, `--region`, or `label`"
        )
    return chosen.view(np.uint8)


def binary_mask(mask: sitk.Image, label: float | None = None) -> sitk.Image:
    pixels = sitk.GetArrayViewFromImage(mask)
    chosen = binary_pixels(pixels, label)
    return mask if chosen is pixels else with_pixels(mask, chosen)


def read_labels(path: Path) -> sitk.Image:
    mask = read_scan(path, as_labels=True)
    pixels = sitk.GetArrayViewFromImage(mask)
    if pixels.dtype.kind == "f" and mask.GetNumberOfComponentsPerPixel() == 1:
        labels = _whole_numbers(pixels, path)
        return mask if labels is pixels else with_pixels(mask, labels)
    if mask.GetDimension() == 2 and _is_lossy(path) and len(mask_values(pixels)) > 1:
        return with_pixels(mask, _black_and_white(pixels, path))
    return mask


def _whole_numbers(pixels: np.ndarray, path: Path) -> np.ndarray:
    if all(np.array_equal(part, np.rint(part)) for part in pixels):
        return pixels
    pixels = np.nan_to_num(pixels)
    labels = np.rint(pixels)
    if labels.any() and np.abs(pixels - labels).max() <= _LABEL_TOLERANCE:
        return labels
    if len(mask_values(pixels)) > 1:
        raise InputError(
            f"{path} holds fractions, as an interpolated mask or a probability map does; "
            "threshold it, or resample it by nearest neighbour"
        )
    return pixels


def _is_lossy(path: Path) -> bool:
    try:
        with Image.open(path, formats=("PNG", "JPEG", "TIFF", "WEBP")) as picture:
            if picture.format == "WEBP":
                return b"VP8 " in path.read_bytes()  # the lossless chunk is VP8L
            return picture.format in ("JPEG", "MPO") or picture.info.get("compression") == "jpeg"
    except (UnidentifiedImageError, IsADirectoryError):
        return False


def _black_and_white(pixels: np.ndarray, path: Path) -> np.ndarray:
    """Compression scatters greys along an edge. A whole patch of grey was another label."""
    from scipy.ndimage import binary_erosion

    grey = (pixels > _RINGING) & (pixels < _WHITE - _RINGING)
    if pixels.max() < _WHITE - _RINGING or binary_erosion(grey, np.ones(_PATCH)).any():
        raise InputError(
            f"{path} is not black and white, and lossy compression such as JPEG's has blurred "
            "its labels; save the mask as PNG"
        )
    return np.where(pixels > _WHITE / 2, _WHITE, 0).astype(np.uint8)
