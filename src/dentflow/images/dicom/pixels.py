"""From a frame's stored values to its intensities, with bone bright."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from pydicom import Dataset
from pydicom.pixels import apply_color_lut, iter_pixels, pixel_array

from dentflow.common.errors import InputError
from dentflow.images.dicom.frames import Frame, frame_count, frames_of, open_dicom
from dentflow.images.dicom.jpeg import plugin_for
from dentflow.images.limits import check_radiograph
from dentflow.images.planes import luminance

_DARK_SHARE = 0.25  # of the range; lossy compression scatters real values below dark padding


def read_dicom_radiograph(path: Path) -> np.ndarray:
    header = open_dicom(path, header_only=True)
    if "Rows" not in header:
        raise InputError("it is not a DICOM image")
    check_radiograph(header.Columns, header.Rows, frame_count(header))
    dataset = open_dicom(path)
    stored = next(stored_frames(dataset))
    pixels, padding = intensities(stored, frames_of(dataset)[0]), padding_of(stored, dataset)
    return pixels if padding is None else darken_padding(pixels, padding)


def stored_frames(dataset: Dataset) -> Iterator[np.ndarray]:
    plugin = plugin_for(dataset.file_meta.TransferSyntaxUID)
    if dataset.BitsAllocated == 1:  # a frame may start in the middle of a byte
        pixels = pixel_array(dataset, decoding_plugin=plugin)
        return iter(pixels.reshape(-1, dataset.Rows, dataset.Columns))
    return iter_pixels(dataset, decoding_plugin=plugin)


def intensities(stored: np.ndarray, frame: Frame) -> np.ndarray:
    """The Modality LUT or rescale, and the polarity. Windows and VOI curves are for display."""
    if frame.dataset.PhotometricInterpretation == "PALETTE COLOR":
        stored = apply_color_lut(stored, frame.dataset)
    if stored.ndim == 3:
        return luminance(stored)
    if tables := frame.get("ModalityLUTSequence"):
        first, entries = _lookup_table(tables[0], frame.dataset)
        if _is_negative(frame):
            entries = entries.max() - entries + entries.min()
        return entries.take(stored.astype(np.int64) - first, mode="clip")
    if _is_negative(frame):
        extremes = stored_range(frame.dataset) or (stored.min(), stored.max())
        stored = sum(extremes) - stored
    slope, intercept = rescale(frame)
    if slope == 0 and stored.any():
        raise InputError("its RescaleSlope is 0")
    return stored if (slope, intercept) == (1, 0) else stored.astype(float) * slope + intercept


def rescale(frame: Frame) -> tuple[float, float]:
    slope = frame.get("RescaleSlope")
    if slope is None:
        slope = frame.get("DoseGridScaling") or 1
    return float(slope), float(frame.get("RescaleIntercept") or 0)


def stored_range(dataset: Dataset) -> tuple[int, int] | None:
    """None for floating-point pixels."""
    if "BitsStored" not in dataset:
        return None
    levels = 2**dataset.BitsStored
    return (-levels // 2, levels // 2 - 1) if dataset.PixelRepresentation else (0, levels - 1)


def padding_of(stored: np.ndarray, dataset: Dataset) -> np.ndarray | None:
    """Where the stored values are no part of the picture."""
    stated = [dataset.get(name) for name in ("PixelPaddingValue", "PixelPaddingRangeLimit")]
    if stated[0] is None or stored.ndim == 3:
        return None
    limits = [_as_stored(limit, dataset) for limit in stated if limit is not None]
    return (stored >= min(limits)) & (stored <= max(limits))


def darken_padding(pixels: np.ndarray, padding: np.ndarray) -> np.ndarray:
    """Padding that is not dark already gets the darkest real value."""
    if padding.all() or not padding.any():
        return pixels
    real = pixels[~padding]
    darkest, brightest = float(real.min()), float(real.max())
    pixels[padding & (pixels > darkest + _DARK_SHARE * (brightest - darkest))] = darkest
    return pixels


def _as_stored(value: int, dataset: Dataset) -> int:
    """Files often write such a value unsigned though their pixels are signed, or the reverse."""
    return int(np.array(value).astype(np.int16 if dataset.PixelRepresentation else np.uint16))


def _is_negative(frame: Frame) -> bool:
    # MONOCHROME1 and INVERSE say the same thing, so together they invert once.
    inverse = (
        frame.get("PhotometricInterpretation") == "MONOCHROME1"
        or frame.get("PresentationLUTShape") == "INVERSE"
    )
    curves = frame.get("VOILUTSequence")
    if not curves or not curves[0].get("LUTData"):
        return inverse
    _, curve = _lookup_table(curves[0], frame.dataset)
    falls = bool(curve[0] > curve[-1])
    return inverse != falls


def _lookup_table(table: Dataset, dataset: Dataset) -> tuple[int, np.ndarray]:
    """The first value that is mapped, and the entries."""
    count, first, bits = table.LUTDescriptor
    entries = table.LUTData
    if isinstance(entries, bytes):
        order = "<" if dataset.file_meta.TransferSyntaxUID.is_little_endian else ">"
        width = 1 if len(entries) < 2 * (count or 2**16) and bits <= 8 else 2
        entries = np.frombuffer(entries, f"{order}u{width}")
    entries = np.array(entries, np.uint8 if bits <= 8 else np.uint16, ndmin=1)
    return _as_stored(first, dataset), entries[: count or None]
