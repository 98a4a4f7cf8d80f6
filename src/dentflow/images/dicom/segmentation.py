"""DICOM SEG: binary, fractional and label-map segmentations."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from pydicom import Dataset

from dentflow.common.errors import InputError
from dentflow.images.dicom.frames import Frame, frame_count, frames_of, is_segmentation, open_dicom
from dentflow.images.dicom.pixels import stored_frames
from dentflow.images.dicom.series import series_headers
from dentflow.images.dicom.stack import POSITION_TOLERANCE, plane_axes, stated_positions
from dentflow.images.failures import reading
from dentflow.images.grid import FRAME_OF_REFERENCE, LOCATED, axes_of, noted, place
from dentflow.images.limits import check_voxels
from dentflow.images.segments import Segment


def dicom_segments(path: Path) -> list[Segment]:
    """No segments if the file, or the folder's only file, is not a segmentation."""
    with reading(path):
        headers = series_headers(path) if path.is_dir() else [open_dicom(path, header_only=True)]
        header = headers[0]
        if len(headers) > 1 or not is_segmentation(header):
            return []
        check_voxels([header.Columns, header.Rows, frame_count(header)])
        frames = frames_of(header)
        planes = list(stored_frames(open_dicom(Path(str(header.filename)))))
        names = _segment_names(header)

    def load(number: int, image: sitk.Image) -> sitk.Image:
        with reading(path):
            _check_frame_of_reference(header, image)
            drawn = {
                frame: inside
                for frame, plane in zip(frames, planes, strict=True)
                if (inside := _inside(plane, frame, number, len(names))) is not None
            }
            if image.GetDimension() == 2:
                return _flat_mask(drawn, frames)
            return _volume_mask(drawn, frames, image)

    return [Segment(name, number, partial(load, number)) for number, name in names.items()]


def _check_frame_of_reference(header: Dataset, image: sitk.Image) -> None:
    stated = {header.get("FrameOfReferenceUID") or "", noted(image, FRAME_OF_REFERENCE)}
    if len(stated - {""}) > 1:
        raise InputError("it was drawn on another scan: the two differ in FrameOfReferenceUID")


def _segment_names(header: Dataset) -> dict[int, str]:
    background = None
    if header.get("SegmentationType") == "LABELMAP":
        background = header.get("PixelPaddingValue") or 0
    labels = {
        int(segment.SegmentNumber): str(segment.get("SegmentLabel") or segment.SegmentNumber)
        for segment in header.SegmentSequence
        if segment.SegmentNumber != background
    }
    if not labels:
        raise InputError("it describes no segment")
    uses = Counter(labels.values())
    return {
        number: label if uses[label] == 1 else f"{label} {number}"
        for number, label in labels.items()
    }


def _inside(plane: np.ndarray, frame: Frame, number: int, segments: int) -> np.ndarray | None:
    """The frame's pixels that are in the segment, or None if the frame is another segment's."""
    kind = frame.get("SegmentationType")
    if kind == "LABELMAP":
        return plane == number
    referenced = frame.get("ReferencedSegmentNumber")
    if referenced is None and segments > 1:
        raise InputError("its frames do not say to which segment they belong")
    if referenced not in (number, None):
        return None
    if kind == "FRACTIONAL":
        return plane >= frame.dataset.MaximumFractionalValue / 2
    return plane > 0


def _flat_mask(drawn: dict[Frame, np.ndarray], frames: Sequence[Frame]) -> sitk.Image:
    if len(drawn) > 1:
        raise InputError("it segments several slices, but its image is a radiograph")
    empty = np.zeros((frames[0].dataset.Rows, frames[0].dataset.Columns), bool)
    return sitk.GetImageFromArray(next(iter(drawn.values()), empty).view(np.uint8))


def _volume_mask(
    drawn: dict[Frame, np.ndarray], frames: Sequence[Frame], image: sitk.Image
) -> sitk.Image:
    """Frames come in any order, and the empty ones may be left out."""
    across, down, normal = plane_axes(frames)
    positions = _positions(frames)
    heights = positions @ normal
    origin, top = positions[heights.argmin()], positions[heights.argmax()]
    heights -= heights.min()
    gap = _slice_gap(heights, frames[0], np.column_stack([across, down]), normal, image)
    indices = np.rint(heights / gap).astype(int)
    step = (top - origin) / indices.max() if indices.any() else normal * gap
    errors = np.cross(positions - origin - np.outer(indices, step), normal)
    if np.linalg.norm(errors, axis=1).max() > np.linalg.norm(across) / 2:
        raise InputError("its frames are shifted against each other, and form no regular grid")
    shape = (int(indices.max()) + 1, frames[0].dataset.Rows, frames[0].dataset.Columns)
    check_voxels(shape[::-1])
    pixels = np.zeros(shape, np.uint8)
    for frame, inside in drawn.items():
        pixels[indices[frame.number]] |= inside
    mask = place(sitk.GetImageFromArray(pixels), np.column_stack([across, down, step]), origin)
    mask[LOCATED] = "yes"
    return mask


def _positions(frames: Sequence[Frame]) -> np.ndarray:
    positions = stated_positions(frames)
    if positions is not None:
        return positions
    # Each segment may have one frame, all on the same slice.
    position = frames[0].numbers("ImagePositionPatient")
    segments = {frame.get("ReferencedSegmentNumber") for frame in frames}
    if position is None or len(segments) < len(frames):
        raise InputError("its frames have no positions (ImagePositionPatient)")
    return np.tile(position, (len(frames), 1))


def _slice_gap(
    heights: np.ndarray, frame: Frame, plane: np.ndarray, normal: np.ndarray, image: sitk.Image
) -> float:
    """The distance between slices. With frames left out, their positions alone do not tell it."""
    scan_axes = axes_of(image)
    gaps = [frame.get("SpacingBetweenSlices"), frame.get("SliceThickness")]
    if np.allclose(plane, scan_axes[:, :2], atol=1e-3):  # drawn on the scan's own slices
        gaps.insert(1, scan_axes[:, 2] @ normal)
    for gap in (abs(float(gap)) for gap in gaps if gap):
        last = max(round(heights.max() / gap), 1)
        # A rounded gap drifts over many slices, so it is refined by the whole span.
        exact = heights.max() / last if abs(heights.max() / last - gap) < gap / 100 else gap
        if np.abs(heights / exact - np.rint(heights / exact)).max() <= POSITION_TOLERANCE:
            return exact
    raise InputError("its frames lie neither on its scan's slices, nor at a spacing that it states")
