"""One reader for 2D radiographs: PNG, JPEG, TIFF, BMP and DICOM."""

from os import PathLike
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from dentflow.common.errors import InputError
from dentflow.images.formats import is_dicom

MAX_PIXELS = 80_000_000
_PICTURE_FORMATS = ("PNG", "JPEG", "TIFF", "BMP")
_NATIVE_MODES = {"L", "I", "F", "I;16", "I;16L", "I;16B", "I;16N"}
_TIFF_PHOTOMETRIC, _TIFF_WHITE_IS_ZERO = 262, 0


def read_radiograph(
    path: str | PathLike[str], refuse_blank: bool = False, as_labels: bool = False
) -> np.ndarray:
    """Return the image as a 2D array: upright, bone bright, at its native depth.

    `as_labels` is for masks: one with a coloured palette then gives its label values.
    """
    path = Path(path)
    try:
        pixels = _read_dicom(path) if is_dicom(path) else _read_picture(path, as_labels)
    except FileNotFoundError:
        raise InputError(f"{path} does not exist") from None
    except Image.UnidentifiedImageError:
        raise InputError(f"{path} is not a PNG, JPEG, TIFF, BMP or DICOM image") from None
    except Exception as error:  # decoders raise many unrelated types for a damaged file
        raise InputError(f"{path} cannot be read: {error}") from error
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise InputError(f"{path} holds pixels that are not finite numbers")
    if refuse_blank and pixels.min() == pixels.max():
        raise InputError(f"{path} is blank")
    return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)


def _check_extent(width: int, height: int, frames: int) -> None:
    if width * height > MAX_PIXELS:
        raise ValueError(f"its {width}×{height} pixels are over the limit of {MAX_PIXELS:,}")
    if frames > 1:
        raise ValueError(f"it holds {frames} frames; save the radiograph as a file of its own")


def _read_picture(path: Path, as_labels: bool) -> np.ndarray:
    # Given a path, Pillow maps a raw TIFF into memory, and mixes up the sides of a rotated one.
    with path.open("rb") as file, Image.open(file, formats=_PICTURE_FORMATS) as image:
        is_tiff = image.format == "TIFF"
        _check_extent(*image.size, frames=getattr(image, "n_frames", 1) if is_tiff else 1)
        photometric = getattr(image, "tag_v2", {}).get(_TIFF_PHOTOMETRIC)
        upright = ImageOps.exif_transpose(image)
    if as_labels and upright.mode == "P" and _is_coloured(upright):
        return np.array(upright)
    pixels = np.array(upright if upright.mode in _NATIVE_MODES else upright.convert("L"))
    # Pillow undoes white-is-zero for 8 bits, but not for 16.
    if photometric == _TIFF_WHITE_IS_ZERO and upright.mode.startswith("I;16"):
        return np.iinfo(np.uint16).max - pixels
    return pixels


def _is_coloured(image: Image.Image) -> bool:
    return bool(np.ptp(np.asarray(image.convert("RGB")), axis=2).any())


def _read_dicom(path: Path) -> np.ndarray:
    # Imported here so that training jobs, which read no DICOM, start sooner.
    import pydicom
    from pydicom.pixels import apply_color_lut, apply_modality_lut

    dataset = pydicom.dcmread(path, force=True)
    if "Rows" not in dataset:
        raise ValueError("it is not a DICOM image")
    _check_extent(dataset.Columns, dataset.Rows, int(dataset.get("NumberOfFrames") or 1))
    pixels = dataset.pixel_array
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        pixels = apply_color_lut(pixels, dataset)
    if pixels.ndim == 3:
        return np.rint(pixels[..., :3] @ [0.299, 0.587, 0.114]).astype(pixels.dtype)
    if dataset.PhotometricInterpretation == "MONOCHROME1":
        lowest_plus_highest = -1 if dataset.PixelRepresentation else 2**dataset.BitsStored - 1
        pixels = lowest_plus_highest - pixels
    identity = (dataset.get("RescaleSlope", 1), dataset.get("RescaleIntercept", 0)) == (1, 0)
    if identity and "ModalityLUTSequence" not in dataset:
        return pixels
    return apply_modality_lut(pixels, dataset)
