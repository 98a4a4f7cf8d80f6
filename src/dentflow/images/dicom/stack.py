"""Where the frames of a volume lie, from what the file states and nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dentflow.common.errors import InputError
from dentflow.images.dicom.frames import Frame

POSITION_TOLERANCE = 0.15  # of a voxel; positions are often written with two decimals
_SAME_PLANE = 1e-3
_AXIAL = np.array([1.0, 0, 0, 0, 1, 0])


@dataclass(frozen=True)
class Stack:
    frames: list[Frame]  # in the order of the slices
    axes: np.ndarray  # its columns are the steps to the next column, row and slice, in mm
    origin: np.ndarray
    is_placed: bool  # False where the file gives a voxel size, but no place in the patient


def stack_frames(frames: Sequence[Frame]) -> Stack:
    across, down, normal = plane_axes(frames)
    positions = stated_positions(frames)
    is_placed = positions is not None
    if positions is None:
        start = frames[0].numbers("ImagePositionPatient")
        is_placed = start is not None and _in_one_file(frames)
        positions = np.outer(_heights(frames), normal) + (start if is_placed else 0)
    heights = positions @ normal
    order = np.argsort(heights, kind="stable")
    if _in_one_file(frames) and (np.diff(heights) < 0).all():
        order = order[::-1]  # as viewers keep it, and so the arrays that are drawn on it
    positions = positions[order]
    step = _even_step(positions, normal, min(np.linalg.norm([across, down], axis=1)))
    return Stack(
        [frames[number] for number in order],
        np.column_stack([across, down, step]),
        positions[0],
        is_placed and frames[0].get("ImageOrientationPatient") is not None,
    )


def plane_axes(frames: Sequence[Frame]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The steps to the next column and to the next row, and the unit normal of the frames."""
    spacing = _common(frames, "PixelSpacing")
    if spacing is None:
        spacing = _common(frames, "NominalScannedPixelSpacing")
    if spacing is None or spacing.shape != (2,) or not (spacing > 0).all():
        raise InputError("it states no voxel size: PixelSpacing is missing or 0")
    cosines = _common(frames, "ImageOrientationPatient")
    directions = (_AXIAL if cosines is None else cosines).reshape(2, 3)
    normal = np.cross(*directions)
    if np.linalg.norm(normal) < 0.5:
        raise InputError("its ImageOrientationPatient describes no plane")
    across, down = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    return across * spacing[1], down * spacing[0], normal / np.linalg.norm(normal)


def stated_positions(frames: Sequence[Frame]) -> np.ndarray | None:
    """None where the frames have no positions of their own."""
    positions = _of_each(frames, "ImagePositionPatient")
    if positions is None or (len(frames) > 1 and not np.ptp(positions, axis=0).any()):
        return None
    return positions


def _of_each(frames: Sequence[Frame], keyword: str) -> np.ndarray | None:
    values = [value for frame in frames if (value := frame.numbers(keyword)) is not None]
    if 0 < len(values) < len(frames):
        raise InputError(f"{len(frames) - len(values)} of its {len(frames)} slices lack {keyword}")
    return np.array(values) if values else None


def _common(frames: Sequence[Frame], keyword: str) -> np.ndarray | None:
    values = _of_each(frames, keyword)
    if values is not None and np.ptp(values, axis=0).max() > _SAME_PLANE:
        raise InputError(f"its slices differ in {keyword}, so they are not one volume")
    return None if values is None else values[0]


def _in_one_file(frames: Sequence[Frame]) -> bool:
    return all(frame.dataset is frames[0].dataset for frame in frames)


def _heights(frames: Sequence[Frame]) -> np.ndarray:
    """Each frame's distance from the first slice, where they have no ImagePositionPatient."""
    if _in_one_file(frames):
        for keyword in ("GridFrameOffsetVector", "SliceLocationVector"):
            offsets = frames[0].numbers(keyword)
            if offsets is not None and offsets.size == len(frames):
                return offsets - offsets[0]
        return np.arange(len(frames)) * _stated_step(frames)
    numbers, locations = _of_each(frames, "InstanceNumber"), _of_each(frames, "SliceLocation")
    if locations is not None and np.ptp(locations):
        # SliceLocation may count from either end, so alone it cannot overrule the numbering.
        if numbers is not None and (np.diff(numbers[np.argsort(locations)]) < 0).all():
            raise InputError(
                "its slices lack positions (ImagePositionPatient), and SliceLocation and "
                "InstanceNumber put them in opposite orders"
            )
        return locations - locations.min()
    if frames[0].get("ImagePositionPatient") is not None:
        raise InputError("all its slices have one position (ImagePositionPatient)")
    if numbers is None or len(set(numbers)) < len(frames):
        raise InputError(
            "its slices lack positions (ImagePositionPatient), and neither "
            "SliceLocation nor InstanceNumber gives their order"
        )
    return (numbers - numbers.min()) * abs(_stated_step(frames))


def _stated_step(frames: Sequence[Frame]) -> float:
    for keyword in ("SpacingBetweenSlices", "SliceThickness"):
        if step := _common(frames, keyword):
            return float(step)
    raise InputError(
        "it states no voxel size: its slices have no positions (ImagePositionPatient), "
        "SpacingBetweenSlices or SliceThickness"
    )


def _even_step(positions: np.ndarray, normal: np.ndarray, pixel_size: float) -> np.ndarray:
    """With a tilted gantry, the step is not along the normal."""
    step = (positions[-1] - positions[0]) / (len(positions) - 1)
    height = abs(step @ normal)
    if np.abs(np.diff(positions @ normal)).min() <= POSITION_TOLERANCE * height:
        raise InputError("it has several slices at one position, so it is not one volume")
    errors = positions - positions[0] - np.outer(np.arange(len(positions)), step)
    if np.abs(errors @ normal).max() > POSITION_TOLERANCE * height:
        raise InputError("it has unevenly spaced slices; one may be missing or damaged")
    if np.linalg.norm(np.cross(errors, normal), axis=1).max() > pixel_size / 2:
        raise InputError("its slices are shifted against each other, and form no regular grid")
    return step
