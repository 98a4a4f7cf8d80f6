"""PNG, JPEG, BMP, WebP and JPEG 2000 files."""

from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from dentflow.images.limits import check_radiograph
from dentflow.images.planes import grey_plane, upright

# Pillow tries these in turn, and loads all its plugins once it comes to an uncommon one.
_FORMATS = ("PNG", "JPEG", "BMP", "WEBP", "JPEG2000")
_NATIVE_MODES = {"L", "I", "F", "I;16", "I;16L", "I;16B", "I;16N"}
_DEEP_PNG_MODES = {"RGB;16B", "RGBA;16B", "LA;16B"}


def read_picture(path: Path, as_labels: bool) -> np.ndarray:
    with path.open("rb") as file, Image.open(file, formats=_FORMATS) as image:
        # A JPEG's further frames are previews.
        animated = image.format in ("PNG", "WEBP")
        check_radiograph(*image.size, frames=getattr(image, "n_frames", 1) if animated else 1)
        if not _pillow_changes_depth(image):
            return pillow_pixels(image, as_labels)
        from imagecodecs import jpeg2k_decode, png_decode

        decode = png_decode if image.format == "PNG" else jpeg2k_decode
        pixels = grey_plane(decode(path.read_bytes()))
        return upright(pixels, image.getexif().get(ExifTags.Base.Orientation, 1))


def orientation_of(path: Path) -> int:
    """The EXIF tag that turns or mirrors a picture; 1 leaves it as it is stored."""
    try:
        with Image.open(path, formats=(*_FORMATS, "TIFF")) as image:
            return int(image.getexif().get(ExifTags.Base.Orientation) or 1)
    except UnidentifiedImageError:  # such as DICOM
        return 1


def pillow_pixels(image: Image.Image, as_labels: bool) -> np.ndarray:
    image = ImageOps.exif_transpose(image)
    if as_labels and image.mode == "P" and _is_coloured(image):
        return np.array(image)
    pixels = np.array(image if image.mode in _NATIVE_MODES else image.convert("L"))
    if as_labels and image.mode in ("LA", "RGBA"):
        return _painted_part(pixels, np.array(image.getchannel("A")))
    return pixels


def _pillow_changes_depth(image: Image.Image) -> bool:
    """It cuts 16-bit colour to 8 bits, and stretches a 12-bit JPEG 2000 to 16."""
    if image.format == "PNG":
        return any(tile[3] in _DEEP_PNG_MODES for tile in getattr(image, "tile", ()))
    return image.format == "JPEG2000" and image.mode not in ("P", "PA", "CMYK")


def _is_coloured(image: Image.Image) -> bool:
    return bool(np.ptp(np.asarray(image.convert("RGB")), axis=2).any())


def _painted_part(grey: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """A mask drawn on a transparent layer, perhaps in black."""
    if alpha.all() or not alpha.any():
        return grey
    painted = np.where(alpha > 0, grey, 0)
    return painted if painted.any() else alpha
