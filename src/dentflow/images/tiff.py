"""TIFF files, of any sample type, layout and compression."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from tifffile import COMPRESSION, PHOTOMETRIC, TiffFile

from dentflow.common.errors import InputError
from dentflow.images.limits import check_radiograph, check_voxels
from dentflow.images.pictures import pillow_pixels
from dentflow.images.planes import grey_plane, upright

_PLAIN_SAMPLES = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.RGB)
_PREVIEW_SHRINKAGE = 2  # a page this much smaller on both sides is a preview, flagged or not


def read_tiff(path: Path, as_labels: bool) -> np.ndarray:
    with TiffFile(path) as tiff:
        page = _main_page(tiff)
        photometric = page.tags.valueof("PhotometricInterpretation")
        if (
            photometric not in _PLAIN_SAMPLES
            or page.bitspersample < 8
            or page.compression == COMPRESSION.OJPEG
        ):
            return _read_with_pillow(path, page.index, as_labels)
        ends = np.add(page.dataoffsets, page.databytecounts)
        if page.compression != COMPRESSION.NONE and ends.max() > tiff.filehandle.size:
            raise InputError("it is truncated")
        pixels = page.asarray(maxworkers=1)
        orientation = page.tags.valueof("Orientation", 1)
    if "S" in page.axes:
        pixels = np.moveaxis(pixels, page.axes.index("S"), -1)
        pixels = grey_plane(pixels) if photometric == PHOTOMETRIC.RGB else _grey_of(pixels, page)
    if photometric == PHOTOMETRIC.MINISWHITE:
        pixels = _negative(pixels, page.bitspersample)
    return upright(_in_pillows_type(pixels), orientation)


def _main_page(tiff: Any) -> Any:
    pages = [page for top in tiff.pages for page in (top, *(top.pages or ())) if not page.is_mask]
    if not pages:
        raise InputError("it holds no picture, and may be truncated")
    pages = [page for page in pages if not page.is_reduced] or pages
    main = max(pages, key=lambda page: page.imagewidth * page.imagelength)
    frames = sum(
        page.imagedepth
        for page in pages
        if page.imagewidth * _PREVIEW_SHRINKAGE > main.imagewidth
        or page.imagelength * _PREVIEW_SHRINKAGE > main.imagelength
    )
    check_radiograph(main.imagewidth, main.imagelength, frames)
    check_voxels(main.shape)
    return main


def _read_with_pillow(path: Path, page_number: int, as_labels: bool) -> np.ndarray:
    """It knows palettes, bilevel pictures, CMYK and YCbCr."""
    # Given a path, Pillow maps a raw TIFF into memory, and mixes up the sides of a rotated one.
    with path.open("rb") as file, Image.open(file, formats=["TIFF"]) as image:
        image.seek(page_number)
        return pillow_pixels(image, as_labels)


def _grey_of(samples: np.ndarray, page: Any) -> np.ndarray:
    """A grey picture's second sample is its alpha. More than that must be copies of the first."""
    if page.samplesperpixel > 2 and np.ptp(samples, axis=-1).any():
        raise InputError(f"it holds {page.samplesperpixel} different grey channels; save one")
    return samples[..., 0]


def _negative(pixels: np.ndarray, bits: int) -> np.ndarray:
    if pixels.dtype.kind == "f":
        return pixels.max() + pixels.min() - pixels
    return (2**bits - 1 if pixels.dtype.kind == "u" else -1) - pixels


def _in_pillows_type(pixels: np.ndarray) -> np.ndarray:
    """The type is part of the content key, by which stored models know their training images."""
    if pixels.dtype in (np.int16, np.uint32) and pixels.max() <= np.iinfo(np.int32).max:
        return pixels.astype(np.int32)
    return pixels.astype(np.float32) if pixels.dtype == np.float16 else pixels
