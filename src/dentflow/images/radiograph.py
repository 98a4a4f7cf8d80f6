"""One reader for 2D radiographs: PNG, JPEG, TIFF, BMP, WebP, JPEG 2000 and DICOM."""

from os import PathLike
from pathlib import Path

import numpy as np
from PIL import UnidentifiedImageError

from dentflow.common.errors import InputError
from dentflow.images.failures import Unreadable, reading
from dentflow.images.formats import is_dicom, is_tiff
from dentflow.images.pictures import read_picture


def read_radiograph(
    path: str | PathLike[str], refuse_blank: bool = False, as_labels: bool = False
) -> np.ndarray:
    """Return the image as a 2D array: upright, bone bright, at its native depth.

    `as_labels` is for masks: one with a coloured palette then gives its label values.
    """
    path = Path(path)
    with reading(path):
        pixels = _decode(path, as_labels)
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise InputError(f"{path} holds pixels that are not finite numbers")
    if refuse_blank and pixels.min() == pixels.max():
        raise InputError(f"{path} is blank")
    return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)


def _decode(path: Path, as_labels: bool) -> np.ndarray:
    # The DICOM and TIFF readers are imported here, so that jobs that need neither start sooner.
    if is_dicom(path):
        from dentflow.images.dicom.pixels import read_dicom_radiograph

        return read_dicom_radiograph(path)
    if is_tiff(path):
        from dentflow.images.tiff import read_tiff

        return read_tiff(path, as_labels)
    try:
        return read_picture(path, as_labels)
    except UnidentifiedImageError:
        formats = "PNG, JPEG, TIFF, BMP, WebP, JPEG 2000 or DICOM"
        raise Unreadable(f"{path} is not a {formats} image") from None
