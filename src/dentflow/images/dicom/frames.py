"""A DICOM file as frames, each with its attributes wherever the file keeps them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydicom import Dataset, dcmread, uid

# The functional group in which a multi-frame file keeps each attribute.
_GROUPS = {
    "ImagePositionPatient": "PlanePositionSequence",
    "ImageOrientationPatient": "PlaneOrientationSequence",
    "PixelSpacing": "PixelMeasuresSequence",
    "SliceThickness": "PixelMeasuresSequence",
    "SpacingBetweenSlices": "PixelMeasuresSequence",
    "RescaleSlope": "PixelValueTransformationSequence",
    "RescaleIntercept": "PixelValueTransformationSequence",
    "ModalityLUTSequence": "PixelValueTransformationSequence",
    "VOILUTSequence": "FrameVOILUTSequence",
    "ReferencedSegmentNumber": "SegmentIdentificationSequence",
}
# By whether a file's encoding is implicit, and whether it is little-endian.
_BARE_SYNTAXES = {
    (True, True): uid.ImplicitVRLittleEndian,
    (False, True): uid.ExplicitVRLittleEndian,
    (False, False): uid.ExplicitVRBigEndian,
}


@dataclass(frozen=True, eq=False)
class Frame:
    dataset: Dataset
    number: int
    groups: tuple[Dataset, ...]  # its own functional groups, then the shared ones

    def get(self, keyword: str) -> Any:
        """The most specific value, or None where the attribute is absent or empty."""
        sequence = _GROUPS.get(keyword)
        items = [item for group in self.groups if sequence for item in group.get(sequence) or ()]
        for holder in (*items, self.dataset):
            if keyword in holder and not holder[keyword].is_empty:
                return holder[keyword].value
        return None

    def numbers(self, keyword: str) -> np.ndarray | None:
        value = self.get(keyword)
        return None if value is None else np.array(value, float)


def open_dicom(path: Path, header_only: bool = False) -> Dataset:
    dataset = dcmread(path, stop_before_pixels=header_only, force=True)
    if "TransferSyntaxUID" not in dataset.file_meta:  # old exports have no file header
        implicit, little = map(bool, dataset.original_encoding)
        dataset.file_meta.TransferSyntaxUID = _BARE_SYNTAXES[implicit, little]
    return dataset


def frame_count(dataset: Dataset) -> int:
    return int(dataset.get("NumberOfFrames") or 1)


def frames_of(dataset: Dataset) -> list[Frame]:
    shared = list(dataset.get("SharedFunctionalGroupsSequence") or ())
    per_frame = list(dataset.get("PerFrameFunctionalGroupsSequence") or ())
    return [
        Frame(dataset, number, (*per_frame[number : number + 1], *shared))
        for number in range(frame_count(dataset))
    ]


def is_segmentation(dataset: Dataset) -> bool:
    return "SegmentSequence" in dataset
