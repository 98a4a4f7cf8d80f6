"""Reading a file with ITK, once its header is known to be within the limit."""

import math
from pathlib import Path

import SimpleITK as sitk

from dentflow.common.errors import InputError
from dentflow.images.limits import check_voxels


def open_with_itk(path: Path) -> sitk.ImageFileReader:
    reader = sitk.ImageFileReader()
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    check_voxels([*reader.GetSize(), reader.GetNumberOfComponents()])
    check_one_volume(reader.GetSize())
    return reader


def check_one_volume(size: tuple[int, ...]) -> None:
    if math.prod(size[3:]) > 1:
        raise InputError("it holds several volumes; save one")


def read_with_itk(reader: sitk.ImageFileReader) -> sitk.Image:
    image = reader.Execute()
    if image.GetDimension() > 3:
        return image[(slice(None),) * 3 + (0,) * (image.GetDimension() - 3)]
    return image
