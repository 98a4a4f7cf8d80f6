"""DICOM radiographs and volumes, against the arrays from which they were made."""

import shutil
from functools import partial

import imagecodecs
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from dicom_files import (
    AXIAL,
    ORIGIN,
    SPACING,
    VOLUME,
    image,
    item,
    lookup_table,
    position,
    save,
    save_series,
    slices,
)
from pydicom import uid
from pydicom.data import get_testdata_file
from pydicom.encaps import encapsulate

from dentflow.common.errors import InputError
from dentflow.images import read_radiograph
from dentflow.images.geometry import align_mask
from dentflow.images.volume import read_scan

FLAT = VOLUME[0]
LOSSLESS_JPEG = partial(imagecodecs.jpeg8_encode, lossless=True, bitspersample=12)
# Each syntax's encoder, bits, and the largest error that it may leave.
SYNTAXES = {
    uid.JPEGBaseline8Bit: (partial(imagecodecs.jpeg8_encode, level=100), 8, 2),
    uid.JPEGExtended12Bit: (partial(imagecodecs.jpeg8_encode, level=100, bitspersample=12), 12, 2),
    uid.JPEGLossless: (partial(LOSSLESS_JPEG, predictor=6), 12, 0),
    uid.JPEGLosslessSV1: (partial(LOSSLESS_JPEG, predictor=1), 12, 0),
    uid.JPEGLSLossless: (imagecodecs.jpegls_encode, 16, 0),
    uid.JPEGLSNearLossless: (partial(imagecodecs.jpegls_encode, level=2), 16, 2),
    uid.JPEG2000Lossless: (partial(imagecodecs.jpeg2k_encode, codecformat="j2k"), 16, 0),
    uid.JPEG2000: (partial(imagecodecs.jpeg2k_encode, codecformat="j2k", reversible=False), 16, 2),
    uid.RLELossless: (None, 16, 0),
}


def compressed(dataset, syntax, encode):
    if encode is None:
        dataset.compress(syntax)
        return dataset
    dataset.PixelData = encapsulate([bytes(encode(dataset.pixel_array))])
    dataset["PixelData"].VR, dataset.file_meta.TransferSyntaxUID = "OB", syntax
    return dataset


def assert_volume(scan, pixels=VOLUME, origin=ORIGIN):
    np.testing.assert_allclose(sitk.GetArrayViewFromImage(scan), pixels, rtol=1e-12)
    assert scan.GetSpacing() == pytest.approx(SPACING)
    assert scan.GetOrigin() == pytest.approx(origin)


@pytest.mark.parametrize("syntax", SYNTAXES, ids=lambda syntax: syntax.keyword)
def test_each_transfer_syntax_is_read_as_a_radiograph_and_as_a_series(tmp_path, syntax):
    encode, bits, error = SYNTAXES[syntax]
    volume = (VOLUME // 8).astype(np.uint8) if bits == 8 else VOLUME
    datasets = [compressed(dataset, syntax, encode) for dataset in slices(volume, bits=bits)]
    flat = read_radiograph(save(tmp_path / "a.dcm", datasets[0]))
    scan = sitk.GetArrayFromImage(read_scan(save_series(tmp_path / "scan", datasets)))
    assert flat.dtype == scan.dtype == volume.dtype
    assert np.array_equal(flat, scan[0]) and np.abs(scan.astype(int) - volume).max() <= error


@pytest.mark.parametrize(
    "name",
    [
        *("JPGExtended", "SC_rgb_jpeg_dcmtk", "SC_rgb_jpeg_gdcm", "SC_rgb_jls_lossy_line"),
        *("MR_small_jpeg_ls_lossless", "MR_small_jp2klossless", "MR_small_bigendian"),
    ],
)
def test_files_of_other_encoders_are_read_as_gdcm_reads_them(name):
    path = get_testdata_file(f"{name}.dcm", download=False)
    expected = sitk.GetArrayFromImage(sitk.ReadImage(path))[0]
    if expected.ndim == 3:
        expected = expected @ [0.299, 0.587, 0.114]
    assert np.abs(read_radiograph(path).astype(float) - expected).max() <= 1.5


def test_signed_pixels_survive_lossless_jpeg(tmp_path):
    signed = FLAT.astype(np.int16) - 1000
    dataset = compressed(
        image(signed, bits=12), uid.JPEGLosslessSV1, lambda p: LOSSLESS_JPEG(p.view("u2") & 4095)
    )
    assert np.array_equal(read_radiograph(save(tmp_path / "a.dcm", dataset)), signed)


def test_a_cut_jpeg_stream_is_refused(tmp_path):
    dataset = compressed(image(FLAT), uid.JPEGLosslessSV1, lambda p: LOSSLESS_JPEG(p)[:-40])
    with pytest.raises(InputError, match=r"a\.dcm.*truncated"):
        read_radiograph(save(tmp_path / "a.dcm", dataset))


CURVE = (np.arange(4096) ** 2 // 300).astype(np.uint16)
RADIOGRAPHS = {
    "inverse": (image(4095 - FLAT, bits=12, PresentationLUTShape="INVERSE"), FLAT),
    "inverted once": (image(4095 - FLAT, "MONOCHROME1", 12, PresentationLUTShape="INVERSE"), FLAT),
    "empty rescale": (image(FLAT, RescaleSlope="", RescaleIntercept=""), FLAT),
    "slope alone": (image(FLAT, RescaleSlope=2), FLAT * 2),
    "modality table": (image(FLAT, ModalityLUTSequence=lookup_table(CURVE, 50)), CURVE[FLAT - 50]),
    "table before inversion": (
        image(FLAT, "MONOCHROME1", 12, ModalityLUTSequence=lookup_table(CURVE)),
        CURVE.max() - CURVE[FLAT],
    ),
    "window": (image(FLAT, WindowCenter=500, WindowWidth=100), FLAT),
    "rising VOI curve": (image(FLAT, VOILUTSequence=lookup_table(CURVE)), FLAT),
    "falling VOI curve": (
        image(4095 - FLAT, bits=12, VOILUTSequence=lookup_table(CURVE[::-1])),
        FLAT,
    ),
}


@pytest.mark.parametrize("name", RADIOGRAPHS)
def test_intensities_follow_the_file(tmp_path, name):
    dataset, expected = RADIOGRAPHS[name]
    assert np.array_equal(read_radiograph(save(tmp_path / "a.dcm", dataset)), expected)


@pytest.mark.parametrize(
    ("photometric", "border", "limits"),
    [
        ("MONOCHROME2", [65535], [65535]),
        ("MONOCHROME2", [4000, 4050, 4095], [4095, 4000]),
        ("MONOCHROME1", [0], [0]),
    ],
)
def test_bright_padding_becomes_the_darkest_real_value(tmp_path, photometric, border, limits):
    stored = FLAT.copy()
    stored[0] = np.resize(border, FLAT.shape[1])
    dataset = image(stored, photometric)
    for keyword, limit in zip(
        ["PixelPaddingValue", "PixelPaddingRangeLimit"], limits, strict=False
    ):
        dataset.add_new(keyword, "US", limit)
    real = FLAT[1:] if photometric == "MONOCHROME2" else 65535 - FLAT[1:]
    pixels = read_radiograph(save(tmp_path / "a.dcm", dataset))
    assert np.array_equal(pixels[1:], real) and (pixels[0] == real.min()).all()


def test_dark_padding_is_kept(tmp_path):
    stored = np.pad(FLAT.astype(np.int16), 2, constant_values=-2000)
    dataset = image(stored)
    dataset.add_new("PixelPaddingValue", "SS", -2000)
    assert np.array_equal(read_radiograph(save(tmp_path / "a.dcm", dataset)), stored)


@pytest.mark.parametrize("photometric", ["MONOCHROME1", "MONOCHROME2"])
@pytest.mark.parametrize(("kind", "bits"), [("u2", 12), ("u2", 16), ("i2", 16)])
@pytest.mark.parametrize(("slope", "intercept"), [(1, 0), (1, -1024), (2, 0), (0.5, 3)])
def test_a_plain_series_has_itks_pixels_and_type(
    tmp_path, photometric, kind, bits, slope, intercept
):
    tags = {"RescaleSlope": slope, "RescaleIntercept": intercept, "bits": bits}
    folder = save_series(
        tmp_path / "a", slices(VOLUME.astype(kind), photometric=photometric, **tags)
    )
    expected = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder)))
    scan = read_scan(folder)
    assert scan.GetPixelID() == expected.GetPixelID()
    assert_volume(scan, sitk.GetArrayViewFromImage(expected))


@pytest.mark.parametrize(
    ("slopes", "intercepts"),
    [([1, *np.linspace(0.25, 1.75, 7)], [0] * 8), ([1] * 8, [0, *range(-1000, -1007, -1)])],
)
def test_each_slice_or_frame_has_its_own_rescale(tmp_path, slopes, intercepts):
    def rescale(number):
        return {"RescaleSlope": slopes[number], "RescaleIntercept": intercepts[number]}

    expected = (VOLUME.T * np.array(slopes, float) + intercepts).T
    assert_volume(read_scan(save_series(tmp_path / "a", slices(of_slice=rescale))), expected)
    order = np.random.default_rng(2).permutation(8)
    groups = [
        item(
            PlanePositionSequence=[item(ImagePositionPatient=position(number))],
            PlaneOrientationSequence=[item(ImageOrientationPatient=AXIAL)],
            PixelMeasuresSequence=[item(PixelSpacing=[0.2, 0.3])],
            PixelValueTransformationSequence=[item(**rescale(number))],
        )
        for number in order
    ]
    enhanced = image(VOLUME[order], PerFrameFunctionalGroupsSequence=groups)
    assert_volume(read_scan(save(tmp_path / "a.dcm", enhanced)), expected)


@pytest.mark.parametrize(
    "tags",
    [
        {"PixelSpacing": [0.2, 0.3], "SliceThickness": 0.4},
        {"PixelSpacing": [0.2, 0.3], "SliceThickness": 1, "SpacingBetweenSlices": 0.4},
        {
            "SharedFunctionalGroupsSequence": [
                item(PixelMeasuresSequence=[item(PixelSpacing=[0.2, 0.3], SliceThickness=0.4)])
            ]
        },
    ],
)
def test_a_multiframe_file_keeps_its_voxel_size_anywhere(tmp_path, tags):
    assert_volume(read_scan(save(tmp_path / "a.dcm", image(VOLUME, **tags))), origin=(0, 0, 0))


@pytest.mark.parametrize("tags", [{"SliceThickness": 0.4}, {"PixelSpacing": [0.2, 0.3]}])
def test_a_volume_with_no_voxel_size_is_refused(tmp_path, tags):
    with pytest.raises(InputError, match=r"a\.dcm.*no voxel size"):
        read_scan(save(tmp_path / "a.dcm", image(VOLUME, **tags)))


@pytest.mark.parametrize("located", [True, False])
def test_a_series_without_positions_takes_a_mask_of_its_own_grid_only(tmp_path, located):
    def location(number):
        return {"SliceLocation": position(number)[2], "SliceThickness": 2} if located else {}

    datasets = slices(of_slice=location, ImagePositionPatient=None)
    scan = read_scan(save_series(tmp_path / "a", datasets))
    assert_volume(scan, origin=(0, 0, 0))
    mask = sitk.GetImageFromArray((VOLUME > 1000).view(np.uint8))
    mask.SetSpacing(SPACING)
    mask.SetOrigin(ORIGIN)
    assert np.array_equal(sitk.GetArrayFromImage(align_mask(mask, scan)), VOLUME > 1000)
    with pytest.raises(InputError, match="no positions"):
        align_mask(mask[2:5], scan)


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        ({"ImagePositionPatient": None}, "1 of its 8 slices lack ImagePositionPatient"),
        ({"ImagePositionPatient": position(2)}, "several slices at one position"),
        ({"ImagePositionPatient": [0, 0, position(3)[2]]}, "shifted"),
        ({"PixelSpacing": [0.5, 0.5]}, "differ in PixelSpacing"),
        ({"ImageOrientationPatient": [0, 1, 0, 0, 0, -1]}, "differ in ImageOrientationPatient"),
    ],
)
def test_one_odd_slice_is_named(tmp_path, tags, cause):
    datasets = slices(of_slice=lambda number: tags if number == 3 else {})
    with pytest.raises(InputError, match=cause):
        read_scan(save_series(tmp_path / "a", datasets))


@pytest.mark.parametrize("kept", [0.3, 0.9])
def test_a_truncated_last_slice_is_refused(tmp_path, kept):
    *datasets, last = slices()
    folder = save_series(tmp_path / "a", datasets)
    whole = save(folder / "last", last).read_bytes()
    (folder / "last").write_bytes(whole[: int(kept * len(whole))])
    with pytest.raises(InputError, match="last cannot be read"):
        read_scan(folder)


def test_what_lies_beside_a_series_is_left_out(tmp_path):
    *datasets, bare = slices()
    folder = save_series(tmp_path / "a", datasets)
    del bare.file_meta
    pydicom.dcmwrite(folder / "bare", bare, implicit_vr=True)
    save(folder / "scout", image(FLAT[:5], ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"]))
    shutil.copy(folder / "IM0", folder / "IM0 - Copy")
    shutil.copy(get_testdata_file("reportsi.dcm", download=False), folder)
    (folder / "notes.txt").write_text("A note.")
    assert_volume(read_scan(folder))


def test_a_tilted_series_is_put_on_a_square_grid(tmp_path):
    def shifted(number):  # by one row for each slice
        return {
            "ImagePositionPatient": list(np.add(position(number), [0, 0.2 * number, 0]).round(4))
        }

    scan = read_scan(save_series(tmp_path / "a", slices(of_slice=shifted)))
    expected = np.full((8, 11 + 7, 13), VOLUME.min())
    for number, pixels in enumerate(VOLUME):
        expected[number, number : number + 11] = pixels
    assert_volume(scan, expected)
    drawn_on_the_stack = sitk.GetImageFromArray((VOLUME > 1000).view(np.uint8))
    drawn_on_the_stack.SetSpacing(SPACING)
    drawn_on_the_stack.SetOrigin(ORIGIN)
    with pytest.raises(InputError, match="tilted"):
        align_mask(drawn_on_the_stack, scan)
