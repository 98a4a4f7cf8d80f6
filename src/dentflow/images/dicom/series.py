"""A DICOM volume: one multi-frame file, or a folder with one series."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from pydicom import Dataset

from dentflow.common.errors import InputError, quoted
from dentflow.images.dicom.frames import Frame, frame_count, frames_of, is_segmentation, open_dicom
from dentflow.images.dicom.pixels import (
    darken_padding,
    intensities,
    padding_of,
    rescale,
    stored_frames,
    stored_range,
)
from dentflow.images.dicom.stack import stack_frames
from dentflow.images.failures import Unreadable, reading
from dentflow.images.formats import is_dicom
from dentflow.images.grid import FRAME_OF_REFERENCE, UNPLACED, place
from dentflow.images.limits import check_voxels

_FIRST_GROUPS = (b"\x02\x00", b"\x08\x00")  # how a file without a preamble starts
_INTEGERS = ("u1", "u2", "u4", "i1", "i2", "i4")


def series_headers(folder: Path) -> list[Dataset]:
    """The folder's one series, without the reports, scouts and segmentations beside it."""
    headers = [header for path in sorted(folder.iterdir()) if (header := _image_header(path))]
    headers = [header for header in headers if not _accompanies_a_scan(header)] or headers
    series = sorted({str(header.get("SeriesInstanceUID", "")) for header in headers})
    if len(series) != 1:
        held = f"{len(series)} DICOM series ({quoted(series)})" if series else "no DICOM series"
        raise Unreadable(f"{folder} holds {held}; give each scan a folder of its own")
    return list({_identity(header): header for header in headers}.values())


def read_dicom_volume(headers: Sequence[Dataset]) -> sitk.Image:
    first = headers[0]
    if "Rows" not in first or is_segmentation(first):
        raise InputError("it is not a DICOM scan")
    if len({(header.Rows, header.Columns) for header in headers}) > 1:
        raise InputError("its slices differ in size, so they are not one volume")
    check_voxels([first.Columns, first.Rows, sum(map(frame_count, headers))])
    stack = stack_frames([frame for header in headers for frame in frames_of(header)])
    image = place(sitk.GetImageFromArray(_read_slices(stack.frames)), stack.axes, stack.origin)
    image[FRAME_OF_REFERENCE] = str(first.get("FrameOfReferenceUID") or "")
    if not stack.is_placed:
        image[UNPLACED] = "yes"
    return image


def _image_header(path: Path) -> Dataset | None:
    if not path.is_file() or path.name.startswith("._"):
        return None
    with reading(path):
        with path.open("rb") as file:
            if file.read(2) not in _FIRST_GROUPS and not is_dicom(path):
                return None
        header = open_dicom(path, header_only=True)
        if "Rows" in header:
            return header
        kind = header.get("SOPClassUID") or header.file_meta.get("MediaStorageSOPClassUID")
        if is_dicom(path) and (not kind or "Image Storage" in kind.name):
            raise InputError("it is truncated")
    return None


def _accompanies_a_scan(header: Dataset) -> bool:
    return is_segmentation(header) or "LOCALIZER" in (header.get("ImageType") or ())


def _identity(header: Dataset) -> object:
    """Equal for two copies of a file. Some exports give all their slices one UID."""
    if not header.get("SOPInstanceUID"):
        return header.filename
    keywords = ("SOPInstanceUID", "InstanceNumber", "ImagePositionPatient", "SliceLocation")
    return tuple(str(header.get(keyword)) for keyword in keywords)


def _read_slices(frames: Sequence[Frame]) -> np.ndarray:
    by_file: dict[str, dict[int, int]] = {}
    for index, frame in enumerate(frames):
        by_file.setdefault(str(frame.dataset.filename), {})[frame.number] = index
    shape = (len(frames), frames[0].dataset.Rows, frames[0].dataset.Columns)
    volume, padding = None, np.zeros(shape, bool)
    for path, indices in by_file.items():
        with reading(Path(path)):
            dataset = open_dicom(Path(path))
            decoded = stored_frames(dataset)
            for number in range(len(indices)):
                index, stored = indices[number], next(decoded, None)
                if stored is None:
                    raise InputError("it holds fewer frames than its header states")
                values = intensities(stored, frames[index])
                narrowest = _narrowest_type(values, frames[index])
                if volume is None:
                    volume = np.empty(shape, narrowest)
                elif not _holds(volume.dtype, narrowest, values):
                    volume = volume.astype(np.promote_types(volume.dtype, narrowest))
                volume[index] = values
                if (padded := padding_of(stored, dataset)) is not None:
                    padding[index] = padded
    assert volume is not None
    return darken_padding(volume, padding)


def _narrowest_type(values: np.ndarray, frame: Frame) -> np.dtype:
    """The type that ITK would choose. Stored models know their scans by a key that includes it."""
    slope, intercept = rescale(frame)
    extremes = stored_range(frame.dataset)
    if values.dtype.kind != "f" or extremes is None or slope % 1 or intercept % 1:
        return values.dtype.newbyteorder("=")
    reached = np.array(extremes) * slope + intercept
    return np.dtype(next((kind for kind in _INTEGERS if _spans(np.dtype(kind), reached)), float))


def _holds(current: np.dtype, narrowest: np.dtype, values: np.ndarray) -> bool:
    if np.can_cast(narrowest, current):
        return True
    return current.kind != "f" and _spans(current, values) and not (values % 1).any()


def _spans(integers: np.dtype, values: np.ndarray) -> bool:
    return bool(np.iinfo(integers).min <= values.min() and values.max() <= np.iinfo(integers).max)
