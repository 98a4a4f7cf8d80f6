"""NIfTI files. ITK reads the plain ones; nibabel those whose geometry ITK refuses or ignores."""

import gzip
import math
import struct
from io import BufferedIOBase
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from dentflow.common.errors import InputError
from dentflow.images.grid import UNSIZED, place, skew_of
from dentflow.images.itk import check_one_volume, open_with_itk, read_with_itk
from dentflow.images.limits import check_voxels

_HEADER_BYTES, _NIFTI_2_HEADER_BYTES = 348, 540
_FIELDS = "80x3f160x2h24x12f"  # pixdim[1:4], qform_code, sform_code and the sform
_SCANNER = 1
_SKEW_THAT_ITK_TAKES = 2e-5
_MILLIMETRES = {"meter": 1000, "micron": 0.001}
_RAS_TO_LPS = np.diag([-1, -1, 1])


def read_nifti(path: Path) -> sitk.Image:
    with _open(path) as file:
        header = file.read(_HEADER_BYTES)
    if len(header) < _HEADER_BYTES:
        raise InputError("it is truncated")
    order = "<" if header[0] else ">"
    if struct.unpack_from(f"{order}i", header)[0] == _NIFTI_2_HEADER_BYTES:
        return _read_with_nibabel(path)
    fields = struct.unpack_from(order + _FIELDS, header)
    spacing, (qform_code, sform_code) = np.abs(fields[:3]), fields[3:5]
    sform = np.reshape(fields[5:], (3, 4))[:, :3]
    # Beside a qform, any sform but the scanner's leads to another space, such as an atlas.
    sform_rules = sform_code == _SCANNER or (sform_code > 0 and qform_code <= 0)
    if sform_rules and np.linalg.det(sform) and not _is_plain(sform, spacing):
        return _read_with_nibabel(path)
    reader = open_with_itk(path)
    _check_is_whole(path, reader)
    image = read_with_itk(reader)
    if not (spacing > 0).all():
        image[UNSIZED] = "pixdim is 0"
    return image


def _open(path: Path) -> BufferedIOBase:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def _is_plain(sform: np.ndarray, spacing: np.ndarray) -> bool:
    """ITK takes the voxel size from pixdim, even where the sform has another."""
    same_size = np.abs(np.linalg.norm(sform, axis=0) - spacing) <= 1e-3 * spacing
    return bool(same_size.all()) and skew_of(sform) < _SKEW_THAT_ITK_TAKES


def _check_is_whole(path: Path, reader: sitk.ImageFileReader) -> None:
    """ITK pads a truncated NIfTI file with zeros, and says nothing."""
    bits = math.prod(reader.GetSize()) * int(reader.GetMetaData("bitpix"))
    with _open(path) as file:
        file.seek(int(float(reader.GetMetaData("vox_offset"))) + bits // 8 - 1)
        if not file.read(1):
            raise InputError("it is truncated")


def _read_with_nibabel(path: Path) -> sitk.Image:
    import nibabel

    nifti = nibabel.load(path, mmap=False)
    assert isinstance(nifti, nibabel.Nifti1Image)
    check_voxels(nifti.shape)
    check_one_volume(nifti.shape)
    pixels = np.asarray(nifti.dataobj).reshape(nifti.shape[:3])
    stored = nifti.get_data_dtype().newbyteorder("=")
    if pixels.dtype.kind == "f":  # as ITK does, so that a scan's content key is the same in both
        pixels = np.nan_to_num(pixels, posinf=0, neginf=0)
        stored = stored if stored.kind == "f" else np.dtype(np.float32)
    image = sitk.GetImageFromArray(pixels.T.astype(stored, order="C", copy=False))
    if pixels.ndim == 2:
        image.SetSpacing([float(size) for size in nifti.header.get_zooms()])
        return image
    scale = _MILLIMETRES.get(nifti.header.get_xyzt_units()[0], 1)
    if nifti.header["sform_code"] <= 0 and nifti.header["qform_code"] <= 0:
        return place(image, scale * np.diag(nifti.header.get_zooms()[:3]), np.zeros(3))
    affine = scale * _RAS_TO_LPS @ nifti.affine[:3]
    return place(image, affine[:, :3], affine[:, 3])
