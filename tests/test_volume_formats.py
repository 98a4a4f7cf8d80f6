"""The geometry of NIfTI, NRRD and MetaImage files comes from their headers."""

import struct
import subprocess
import sys

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk
from dicom_files import ORIGIN, SPACING, VOLUME
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from dentflow.common.errors import InputError
from dentflow.images.grid import place, squared
from dentflow.images.volume import read_scan

TO_RAS = np.diag([-1, -1, 1, 1])
AFFINE = TO_RAS @ nibabel.affines.from_matvec(np.diag(SPACING), ORIGIN)
SPACE = "space: LPS\nspace directions: ({0},0,0) (0,{1},0) (0,0,{2})\nspace origin: ({3},{4},{5})"


def assert_scan(path, origin=ORIGIN, pixels=VOLUME):
    scan = read_scan(path)
    assert np.array_equal(sitk.GetArrayViewFromImage(scan), pixels)
    assert scan.GetSpacing() == pytest.approx(SPACING, rel=1e-5)
    assert scan.GetOrigin() == pytest.approx(origin, rel=1e-5)
    assert scan.GetDirection() == pytest.approx(np.eye(3).ravel(), abs=1e-3)


def with_header(folder, fields):
    if "=" in fields:
        name, header = "a.mha", f"NDims = 3\nDimSize = 13 11 8\n{fields}\n"
        header += "ElementType = MET_USHORT\nElementDataFile = LOCAL\n"
    else:
        name, header = "a.nrrd", "NRRD0004\ntype: ushort\ndimension: 3\nsizes: 13 11 8\n"
        header += f"endian: little\nencoding: raw\n{fields}\n\n"
    (folder / name).write_bytes(header.encode() + VOLUME.tobytes())
    return folder / name


@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
@pytest.mark.parametrize(("unit", "millimetres"), [("mm", 1), ("meter", 1000), ("micron", 0.001)])
@pytest.mark.parametrize("skew", [0, 1e-5, 2e-4])
def test_nifti_in_any_unit_and_with_a_rounded_sform(tmp_path, kind, unit, millimetres, skew):
    affine = AFFINE.copy()
    affine[0, 2] = skew * SPACING[2]
    affine[:3] /= millimetres
    nifti = kind(VOLUME.T, affine)
    nifti.header.set_xyzt_units(unit)
    nifti.to_filename(tmp_path / "a.nii.gz")
    assert_scan(tmp_path / "a.nii.gz")


@pytest.mark.parametrize("pixdim", [0, 1])
def test_the_sform_gives_the_voxel_size_where_pixdim_was_not_set(tmp_path, pixdim):
    path = tmp_path / "a.nii"
    nibabel.Nifti1Image(VOLUME.T, AFFINE).to_filename(path)
    content = bytearray(path.read_bytes())
    struct.pack_into("<3f", content, 80, *[pixdim] * 3)
    path.write_bytes(content)
    assert_scan(path)
    path.write_bytes(content[:-10])
    with pytest.raises(InputError, match=r"a\.nii"):
        read_scan(path)
    content[80:92], content[252:256] = bytes(12), bytes(4)  # no pixdim, qform or sform
    path.write_bytes(content)
    with pytest.raises(InputError, match="no voxel size"):
        read_scan(path)


@pytest.mark.parametrize(
    ("fields", "origin"),
    [
        (
            SPACE.format(*np.array([*SPACING, *ORIGIN]) * 1000) + '\nspace units: "um" "um" "um"',
            ORIGIN,
        ),
        (SPACE.format(*SPACING, *ORIGIN) + '\nspace units: "mm" "mm" "mm"', ORIGIN),
        ('spacings: 0.03 0.02 0.04\nunits: "cm" "cm" "cm"', (0, 0, 0)),
        ("ElementSpacing = 0.03 0.02 0.04\nOffset = -0.3 0.5 1\nDistanceUnits = cm", ORIGIN),
        ("ElementSize = 0.3 0.2 0.4", (0, 0, 0)),
    ],
)
def test_units_become_millimetres(tmp_path, fields, origin):
    assert_scan(with_header(tmp_path, fields), origin)


def test_a_metaimage_may_scale_its_values(tmp_path):
    fields = "ElementSpacing = 0.3 0.2 0.4\nElementToIntensityFunctionOffset = -1024"
    assert_scan(with_header(tmp_path, fields), (0, 0, 0), VOLUME - 1024.0)


@pytest.mark.parametrize(
    "fields",
    [
        "content: scan",
        "spacings: 0.3 0.2 nan",
        'spacings: 1 1 1\nunits: "pixel" "pixel" "pixel"',
        "Offset = 0 0 0",
    ],
)
def test_a_scan_needs_a_voxel_size_but_a_mask_does_not(tmp_path, fields):
    path = with_header(tmp_path, fields)
    with pytest.raises(InputError, match="states no voxel size"):
        read_scan(path)
    assert read_scan(path, as_labels=True).GetSize() == VOLUME.shape[::-1]


@given(st.lists(st.integers(-300, 300), min_size=3, max_size=3))
def test_squaring_a_sheared_grid_keeps_each_value_in_its_place(microns):
    axes, gradient = np.diag(SPACING), np.array([3.0, -5.0, 7.0])
    axes[np.triu_indices(3, 1)] = np.array(microns) / 1000
    points = np.indices((21, 21, 21)).T @ axes.T
    scan = squared(place(sitk.GetImageFromArray(points @ gradient), axes, np.zeros(3)))
    direction = np.reshape(scan.GetDirection(), (3, 3))
    assert direction.T @ direction == pytest.approx(np.eye(3), abs=1e-4)
    centre = scan.TransformPhysicalPointToIndex(points[10, 10, 10].tolist())
    expected = np.dot(scan.TransformIndexToPhysicalPoint(centre), gradient)
    half_a_voxel = np.abs(gradient * SPACING).sum() / 2
    resampled = scan.GetSize() != (21, 21, 21)
    assert scan[centre] == pytest.approx(expected, abs=1e-6 if resampled else half_a_voxel)


def test_plain_files_need_none_of_the_heavy_readers(tmp_path):
    for name in ("a.png", "a.jpg"):
        Image.fromarray(VOLUME[0].astype(np.uint8)).save(tmp_path / name)
    nibabel.Nifti1Image(VOLUME.T, AFFINE).to_filename(tmp_path / "a.nii.gz")
    program = (
        "import sys, pathlib\nfrom dentflow.images.volume import read_scan\n"
        "for name in sys.argv[1:]: read_scan(pathlib.Path(name))\nprint(*sys.modules)"
    )
    loaded = subprocess.check_output(
        [sys.executable, "-c", program, *tmp_path.iterdir()], text=True
    )
    assert not {"pydicom", "tifffile", "imagecodecs", "nibabel"} & set(loaded.split())
