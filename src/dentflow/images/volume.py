"""One reader for volumes: NIfTI, NRRD, MetaImage, and DICOM as a series or a multi-frame file."""

from pathlib import Path

import numpy as np
import SimpleITK as sitk

from dentflow.common.errors import InputError
from dentflow.images.failures import reading
from dentflow.images.formats import NIFTI_SUFFIXES, NRRD_SUFFIXES, VOLUME_SUFFIXES, is_volume
from dentflow.images.grid import UNSIZED, noted, squared, with_notes
from dentflow.images.nifti import read_nifti
from dentflow.images.nrrd import read_metaimage, read_nrrd
from dentflow.images.radiograph import read_radiograph


def as_3d(pixels: np.ndarray) -> np.ndarray:
    return pixels[None] if pixels.ndim == 2 else pixels


def with_pixels(template: sitk.Image, pixels: np.ndarray) -> sitk.Image:
    """Other pixels in the template's place, with what its reader noted."""
    image = sitk.GetImageFromArray(pixels)
    image.CopyInformation(template)
    return with_notes(image, template)


def read_scan(path: Path, as_labels: bool = False) -> sitk.Image:
    """A volume in its physical space, or a radiograph on a grid of unit pixels.

    `as_labels` is for masks, which keep their grid and their layers, and need no voxel size.
    """
    if not is_volume(path):
        return sitk.GetImageFromArray(read_radiograph(path, as_labels=as_labels))
    with reading(path):
        image = _read_volume(path, as_labels)
        return image if as_labels else _measurable(image)


def _measurable(scan: sitk.Image) -> sitk.Image:
    if (channels := scan.GetNumberOfComponentsPerPixel()) > 1:
        raise InputError(f"it holds {channels} channels or volumes; save one")
    if scan.GetDimension() == 2:
        return scan
    if (cause := noted(scan, UNSIZED)) and scan.GetDepth() > 1:
        raise InputError(f"it states no voxel size: {cause}")
    return squared(scan)


def _read_volume(path: Path, as_labels: bool) -> sitk.Image:
    name = path.name.lower()
    if path.is_dir() or not name.endswith(VOLUME_SUFFIXES):
        return _read_dicom(path, as_labels)
    if name.endswith(NIFTI_SUFFIXES):
        return read_nifti(path)
    return read_nrrd(path) if name.endswith(NRRD_SUFFIXES) else read_metaimage(path)


def _read_dicom(path: Path, as_labels: bool) -> sitk.Image:
    # Imported here, so that jobs that read no DICOM start sooner.
    from dentflow.images.dicom.frames import frame_count, open_dicom
    from dentflow.images.dicom.series import read_dicom_volume, series_headers

    headers = series_headers(path) if path.is_dir() else [open_dicom(path, header_only=True)]
    if sum(map(frame_count, headers)) == 1:
        return read_scan(Path(str(headers[0].filename)), as_labels)
    return read_dicom_volume(headers)
