"""One reader for volumes: NIfTI, NRRD, MetaImage, and DICOM as a series or a multi-frame file."""

import gzip
import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from dentflow.common.errors import InputError, quoted
from dentflow.images.formats import is_volume
from dentflow.images.radiograph import read_radiograph

MAX_VOXELS = 2_000_000_000
_SLICE_GAP_TOLERANCE = 0.1
_POSITION = "0020|0032"


def as_3d(pixels: np.ndarray) -> np.ndarray:
    return pixels[None] if pixels.ndim == 2 else pixels


def with_pixels(template: sitk.Image, pixels: np.ndarray) -> sitk.Image:
    image = sitk.GetImageFromArray(pixels)
    image.CopyInformation(template)
    return image


def check_voxels(size: Sequence[int], subject: object) -> None:
    if math.prod(size) > MAX_VOXELS:
        raise InputError(
            f"{subject} has {'×'.join(map(str, size))} voxels; the limit is {MAX_VOXELS:,}"
        )


def read_scan(path: Path, as_labels: bool = False) -> sitk.Image:
    """A volume in its physical space, or a radiograph on a grid of unit pixels."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    try:
        if path.is_dir():
            return _read_series(path)
        if is_volume(path):
            return _read_file(path)
    except (RuntimeError, OSError, EOFError) as error:
        reason = re.sub(r"^.*(?:ERROR|Error): *(?:\w+\(0x\w+\): *)?", "", str(error), flags=re.S)
        raise InputError(f"{path} cannot be read: {' '.join(reason.split())}") from None
    return sitk.GetImageFromArray(read_radiograph(path, as_labels=as_labels))


def _read_file(path: Path) -> sitk.Image:
    reader = sitk.ImageFileReader()
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    check_voxels([*reader.GetSize(), reader.GetNumberOfComponents()], path)
    if reader.HasMetaDataKey("vox_offset") and path.name.lower().endswith((".nii", ".nii.gz")):
        _check_nifti_is_whole(path, reader)
    image = reader.Execute()
    if image.GetDimension() > 3:
        if math.prod(image.GetSize()[3:]) > 1:
            raise InputError(f"{path} holds several volumes; save one")
        image = image[(slice(None),) * 3 + (0,) * (image.GetDimension() - 3)]
    return image


def _check_nifti_is_whole(path: Path, reader: sitk.ImageFileReader) -> None:
    """ITK pads a truncated NIfTI file with zeros, and says nothing."""
    bits = math.prod(reader.GetSize()) * int(reader.GetMetaData("bitpix"))
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        file.seek(int(float(reader.GetMetaData("vox_offset"))) + bits // 8 - 1)
        if not file.read(1):
            raise EOFError("it is truncated")


def _read_series(folder: Path) -> sitk.Image:
    reader = sitk.ImageSeriesReader()
    series = reader.GetGDCMSeriesIDs(str(folder))
    if len(series) != 1:
        found = f"{len(series)} DICOM series ({quoted(series)})" if series else "no DICOM series"
        raise InputError(f"{folder} holds {found}; give each scan a folder of its own")
    files = reader.GetGDCMSeriesFileNames(str(folder), series[0])  # sorted by position
    if len(files) == 1:
        return read_scan(Path(files[0]))
    first = sitk.ImageFileReader()
    first.SetFileName(files[0])
    first.ReadImageInformation()
    check_voxels([*first.GetSize(), len(files)], folder)
    reader.SetFileNames(files)
    reader.MetaDataDictionaryArrayUpdateOn()
    image = reader.Execute()
    slices = [n for n in range(len(files)) if reader.HasMetaDataKey(n, _POSITION)]
    positions = np.array([reader.GetMetaData(n, _POSITION).split("\\") for n in slices], float)
    gaps = np.linalg.norm(np.diff(positions.reshape(-1, 3), axis=0), axis=1)
    if len(gaps) and np.ptp(gaps) > _SLICE_GAP_TOLERANCE * image.GetSpacing()[2]:
        raise InputError(f"{folder} has unevenly spaced slices; one may be missing or damaged")
    return image
