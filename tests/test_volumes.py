"""Volumes and masks as users bring them, through `dentflow extract`."""

import numpy as np
import pandas as pd
import pydicom
import pytest
import SimpleITK as sitk
from PIL import Image
from support import dentflow

from dentflow.cohort import measure
from dentflow.commands.extract import extract_manifest
from dentflow.common.errors import InputError
from dentflow.common.results import stored_settings
from dentflow.config.cohorts import Cohort
from dentflow.images.volume import read_scan
from dentflow.radiomics import extract
from dentflow.radiomics.perturb import perturb

SPACING = (0.5, 0.5, 2.0)
PIXELS = np.random.default_rng(0).integers(0, 1000, (8, 20, 18)).astype(np.uint16)
LABELS = np.zeros(PIXELS.shape, np.uint8)
LABELS[1:4, 2:12, 3:9], LABELS[4:7, 6:16, 5:15] = 1, 2
VOLUME = "original_shape_VoxelVolume"


def save(path, pixels, spacing=SPACING, origin=(0, 0, 0)):
    image = sitk.GetImageFromArray(pixels)
    image.SetSpacing(spacing)
    image.SetOrigin(origin)
    sitk.WriteImage(image, path)
    return path.name


def save_series(folder, series="1.2.3", skip=None):
    folder.mkdir(exist_ok=True)
    for number, name in enumerate(np.random.default_rng(1).permutation(len(PIXELS))):
        dataset = pydicom.Dataset()
        dataset.SOPClassUID, dataset.SeriesInstanceUID = pydicom.uid.CTImageStorage, series
        dataset.set_pixel_data(PIXELS[number], "MONOCHROME2", 16)
        dataset.ImagePositionPatient, dataset.PixelSpacing = [0, 0, number * 2], [0.5, 0.5]
        dataset.ImageOrientationPatient, dataset.PatientName = [1, 0, 0, 0, 1, 0], "Secret^Name"
        if number != skip:
            dataset.save_as(folder / f"{series}-{name}", enforce_file_format=True)
    return folder.name


def run(folder, rows, columns=("image", "mask"), **cohort):
    pd.DataFrame(rows, columns=columns).to_csv(folder / "m.csv", index=False)
    extract_manifest(Cohort(manifest=folder / "m.csv", **cohort), folder / "f.parquet")
    return pd.read_parquet(folder / "f.parquet")


def assert_features(table, mask, prefix=""):
    expected = extract(PIXELS, mask, spacing=SPACING[::-1], bin_count=32)
    for row in table.to_dict("records"):
        assert {name: row[prefix + name] for name in expected} == pytest.approx(expected)


def test_every_format_gives_the_same_features(tmp_path):
    images = [
        save(tmp_path / f"i.{kind}", PIXELS)
        for kind in ("nii", "nii.gz", "nrrd", "mha", "mhd", "dcm")
    ]
    mask = save(tmp_path / "m.nrrd", (LABELS == 2) * np.uint8(255), origin=(1e-4, 0, 0))
    table = run(tmp_path, [(image, mask) for image in [*images, save_series(tmp_path / "series")]])
    assert len(table) == 7 and (tmp_path / table["diagnostics_overlay"][0]).exists()
    assert_features(table, LABELS == 2)
    assert stored_settings(tmp_path / "f.parquet")["parameters"]["setting"] == {"binCount": 32}
    assert not any(b"Secret" in path.read_bytes() for path in tmp_path.glob("f*/*/*"))


def test_regions_come_from_label_values_or_from_a_file_each(tmp_path):
    image, labels = save(tmp_path / "i.nii", PIXELS), save(tmp_path / "l.nii", LABELS)
    with pytest.raises(InputError, match="several values, '1', '2'"):
        run(tmp_path, [(image, labels)])
    table = run(tmp_path, [(image, labels)], regions={"upper": 1, "both": [1, 2]})
    assert_features(table, LABELS == 1, "upper_")
    assert_features(table, LABELS > 0, "both_")
    files = [save(tmp_path / f"{n}.nii", (n == LABELS).view(np.uint8)) for n in (1, 2)]
    assert_features(
        run(tmp_path, [(image, *files)], ["image", "mask_a", "Mask B"]), LABELS == 2, "b_"
    )


@pytest.mark.parametrize("name", ["Segmentation", "SegmentationOverlapping"])
def test_slicer_segments_go_by_name(tmp_path, real_data, name):
    folder = real_data / "slicer-segments"
    segments = sitk.ReadImage(folder / f"{name}.seg.nrrd")
    row = run(tmp_path, [(folder / "CTChest4.nrrd", folder / f"{name}.seg.nrrd")]).iloc[0]
    layers = sitk.GetArrayFromImage(segments).reshape(*segments.GetSize()[::-1], -1)
    prefixes = [key[:-4] for key in segments.GetMetaDataKeys() if key.endswith("_Name")]
    assert len(prefixes) > 5
    for title, layer, value in (
        [segments.GetMetaData(p + f) for f in ("Name", "Layer", "LabelValue")] for p in prefixes
    ):
        voxels = (layers[..., int(layer)] == int(value)).sum()
        assert row[f"{title}_{VOLUME}"] == pytest.approx(voxels * np.prod(segments.GetSpacing()))


def test_a_mask_on_another_grid_is_resampled_and_a_distant_one_refused(tmp_path):
    image, mask = save(tmp_path / "i.nii", PIXELS), (LABELS == 2).view(np.uint8)
    cropped = save(tmp_path / "c.nii", mask[2:, 4:], origin=(0, 2, 4))
    assert_features(run(tmp_path, [(image, cropped)]), mask)
    with pytest.raises(InputError, match=r"origin \[0.0, 0.0, 0.0\].*origin \[200.0"):
        run(tmp_path, [(image, save(tmp_path / "far.nii", mask, origin=(200, 0, 0)))])


def test_a_printed_resolution_is_no_spacing(tmp_path):
    Image.fromarray(PIXELS[2].astype(np.uint16)).save(tmp_path / "i.tif", dpi=(300, 300))
    Image.fromarray(LABELS[2] * 255).save(tmp_path / "m.png")
    assert run(tmp_path, [("i.tif", "m.png")])["original_shape2D_PixelSurface"].item() == 60


def test_a_label_map_with_a_coloured_palette_keeps_its_values(tmp_path):
    Image.fromarray(PIXELS[5]).save(tmp_path / "i.png")
    mask = Image.fromarray(LABELS[5])
    mask.putpalette([0, 0, 0, 200, 0, 0, 0, 200, 0])
    mask.save(tmp_path / "m.png")
    table = run(tmp_path, [("i.png", "m.png")], regions={"b": 2})
    assert table["b_original_shape2D_PixelSurface"].item() == 100


def test_degenerate_masks_get_a_named_outcome_and_missing_values(tmp_path):
    one = np.zeros_like(LABELS)
    one[3, 3, 3] = 1
    masks = {"empty": 0 * one, "ok": LABELS // 2, "one_voxel": one, "whole_image": 0 * one + 1}
    image = save(tmp_path / "i.nii", PIXELS)
    table = run(
        tmp_path, [(image, save(tmp_path / f"{name}.nii", mask)) for name, mask in masks.items()]
    )
    assert table["diagnostics_outcome"].tolist() == list(masks)
    assert table.filter(like="original_").count(axis=1).tolist() == [0, 107, 0, 0]


def test_mixed_voxel_sizes_are_resampled_to_the_commonest(tmp_path):
    rows = [
        [
            save(tmp_path / f"{kind}{n}.nii", own, size)
            for kind, own in (("i", PIXELS), ("m", LABELS // 2))
        ]
        for n, size in enumerate([SPACING, SPACING, (1, 1, 2)])
    ]
    table = run(tmp_path, rows)
    assert stored_settings(tmp_path / "f.parquet")["spacing"] == list(SPACING)
    assert_features(table[:2], LABELS == 2)
    assert table[VOLUME][2] == pytest.approx(4 * table[VOLUME][0])
    native = run(tmp_path, rows, radiomics={"spacing": "native"})
    assert table["original_glrlm_LongRunEmphasis"][2] != native["original_glrlm_LongRunEmphasis"][2]


def test_a_bad_case_is_named_and_finished_work_is_kept(tmp_path, monkeypatch):
    mask, good, bad = (
        save(tmp_path / f"{n}.nii", p)
        for n, p in (("m", LABELS // 2), ("a", PIXELS), ("b", PIXELS + 1))
    )
    whole = (tmp_path / bad).read_bytes()
    (tmp_path / bad).write_bytes(whole[:-100])
    (tmp_path / "m.csv").write_text(f"image,mask\n{good},{mask}\n{bad},{mask}\n")
    done = dentflow(
        "extract", tmp_path / "m.csv", "--output", tmp_path / "f.parquet", "--icc", succeeds=False
    )
    assert "row 3" in done and "b.nii cannot be read: it is truncated" in done
    assert pd.read_parquet(tmp_path / "f.parquet")["sample_id"].tolist() == [good]

    (tmp_path / bad).write_bytes(whole)
    measured, original = [], measure._measure
    monkeypatch.setattr(measure, "_measure", lambda *own: measured.append(own[0]) or original(*own))
    assert len(run(tmp_path, [(good, mask), (bad, mask)])) == 2
    assert len(measured) == 1 and bad in measured[0]


def test_a_folder_with_two_series_or_a_gap_is_refused(tmp_path):
    save_series(tmp_path / "gap", skip=3)
    with pytest.raises(InputError, match="unevenly spaced"):
        read_scan(tmp_path / "gap")
    save_series(tmp_path / "gap", "1.2.4")
    with pytest.raises(InputError, match="gap holds 2 DICOM series"):
        read_scan(tmp_path / "gap")


def test_a_mask_is_perturbed_by_one_voxel():
    mask = LABELS // 2  # 3 × 10 × 10
    assert perturb(mask, "grown").sum() == 300 + 2 * (100 + 30 + 30)
    assert perturb(mask, "shrunk").sum() == 64
    assert np.array_equal(perturb(mask, "shifted"), np.roll(mask, (1, 1, 1), (0, 1, 2)))
    assert perturb(mask[5], "shrunk").sum() == 64
