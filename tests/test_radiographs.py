import imagecodecs
import numpy as np
import pydicom
import pytest
import tifffile
from PIL import Image, ImageOps
from pydicom.uid import RLELossless

from dentflow.common.errors import InputError
from dentflow.images import read_radiograph
from dentflow.images.formats import find_radiographs
from dentflow.images.store import prepare

GREY = np.random.default_rng(0).integers(0, 256, (30, 20), dtype=np.uint8)
DEEP = GREY.astype(np.uint16) * 16


def write_dicom(path, pixels, photometric="MONOCHROME2", compress=False, **tags):
    dataset = pydicom.Dataset()
    dataset.SOPClassUID = pydicom.uid.DigitalIntraOralXRayImageStorageForPresentation
    dataset.set_pixel_data(pixels, photometric, 12)
    dataset.update(tags)
    if compress:
        dataset.compress(RLELossless)
    dataset.save_as(path, enforce_file_format=True)
    return path


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "P", "LA"])
def test_grey_in_any_mode_gives_the_same_pixels(tmp_path, mode):
    Image.fromarray(GREY).convert(mode).save(tmp_path / "a.png")
    assert np.array_equal(read_radiograph(tmp_path / "a.png"), GREY)


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_sixteen_bits_keep_their_depth_and_prepare_like_eight(tmp_path, suffix):
    Image.fromarray(DEEP).save(tmp_path / f"a.{suffix}")
    pixels = read_radiograph(tmp_path / f"a.{suffix}")
    assert pixels.dtype == np.uint16 and np.array_equal(pixels, DEEP)
    assert np.array_equal(prepare(pixels, 16), prepare(GREY, 16))


@pytest.mark.parametrize("pixels", [GREY, DEEP])
def test_white_is_zero_tiffs_come_out_bone_bright(tmp_path, pixels):
    tifffile.imwrite(tmp_path / "a.tif", ~pixels, photometric="miniswhite")
    assert np.array_equal(read_radiograph(tmp_path / "a.tif"), pixels)


@pytest.mark.parametrize("suffix", ["jpg", "tif"])
def test_the_orientation_tag_is_applied(tmp_path, suffix):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(GREY)).save(tmp_path / f"a.{suffix}", exif=exif, quality=100)
    assert np.abs(read_radiograph(tmp_path / f"a.{suffix}").astype(int) - GREY).max() <= 2


def test_dicom_variants_equal_their_plain_twin(tmp_path):
    variants = [
        write_dicom(tmp_path / "plain.dcm", DEEP),
        write_dicom(tmp_path / "IM0001", DEEP, compress=True),
        write_dicom(tmp_path / "inverted.dcm", 4095 - DEEP, "MONOCHROME1"),
        write_dicom(tmp_path / "scaled.dcm", DEEP // 2 + 5, RescaleSlope=2, RescaleIntercept=-10),
    ]
    for path in variants:
        assert np.array_equal(read_radiograph(path), DEEP), path.name


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif", "a.dcm", "a.webp", "a.jp2"])
@pytest.mark.parametrize("kept", [0, 0.7])
def test_a_truncated_file_is_refused_by_name(tmp_path, name, kept):
    path = tmp_path / name
    write_dicom(path, DEEP) if name.endswith("dcm") else Image.fromarray(GREY).save(path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=name):
        read_radiograph(path)


@pytest.mark.parametrize("channels", [2, 3, 4])
def test_deep_grey_in_several_png_channels_keeps_its_depth(tmp_path, channels):
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(np.dstack([DEEP] * channels)))
    assert np.array_equal(read_radiograph(tmp_path / "a.png"), DEEP)


@pytest.mark.parametrize("kind", ["u1", "i1", "u2", "i2", "u4", "f4", "f8"])
@pytest.mark.parametrize("compression", [None, "lzw", "zstd"])
def test_a_tiff_of_any_type_and_layout_keeps_its_values(tmp_path, kind, compression):
    pixels = (GREY - 128.0 if kind[0] != "u" else GREY).astype(kind)
    layouts = [
        (pixels, {"byteorder": ">"}),
        (pixels, {"tile": (16, 16), "bigtiff": True}),
        (np.dstack([pixels] * 3), {"photometric": "rgb"}),
        (np.stack([pixels] * 3), {"photometric": "rgb", "planarconfig": "separate"}),
    ]
    for samples, options in layouts:
        tifffile.imwrite(tmp_path / "a.tif", samples, compression=compression, **options)
        assert np.array_equal(read_radiograph(tmp_path / "a.tif"), pixels), options


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("kind", ["u1", "u2", "i2", "f4"])
def test_a_tiff_that_pillow_reads_has_pillows_pixels_and_type(tmp_path, orientation, kind):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, GREY.astype(kind), extratags=[(274, "H", 1, orientation)])
    with path.open("rb") as file:
        expected = np.array(ImageOps.exif_transpose(Image.open(file)))
    np.testing.assert_array_equal(read_radiograph(path), expected, strict=True)


@pytest.mark.parametrize("flag", [0, 1])
def test_a_tiffs_preview_is_skipped_but_a_second_picture_refused(tmp_path, flag):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, GREY[::4, ::4], subfiletype=flag)
    tifffile.imwrite(path, DEEP, append=True)
    assert np.array_equal(read_radiograph(path), DEEP)
    tifffile.imwrite(path, DEEP, append=True)
    with pytest.raises(InputError, match="2 frames"):
        read_radiograph(path)


def test_webp_jfif_and_jpeg_2000_are_found_and_read(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "a.webp", lossless=True)
    Image.fromarray(GREY).save(tmp_path / "b.JFIF", quality=100)
    for name, pixels in (("c.jp2", DEEP), ("d.j2k", np.dstack([DEEP] * 3))):
        encoded = imagecodecs.jpeg2k_encode(pixels, codecformat=name[2:], bitspersample=12)
        (tmp_path / name).write_bytes(encoded)
    webp, jfif, *deep = map(read_radiograph, find_radiographs(tmp_path))
    assert np.array_equal(webp, GREY) and np.abs(jfif.astype(int) - GREY).max() <= 2
    assert np.array_equal(deep, [DEEP, DEEP])
