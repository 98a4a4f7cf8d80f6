"""Masks of each kind give the voxels that were drawn. highdicom writes the DICOM SEG files."""

import highdicom
import nibabel
import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk
from dicom_files import ORIGIN, SPACING, VOLUME, save, save_series, slices
from PIL import Image
from pydicom.sr.codedict import codes
from pydicom.uid import DigitalIntraOralXRayImageStorageForPresentation

from dentflow.commands.extract import extract_manifest
from dentflow.common.errors import InputError
from dentflow.config.cohorts import Cohort
from dentflow.images.masks import WHOLE_MASK, read_regions
from dentflow.images.volume import read_scan

LESION, BONE = np.zeros((2, *VOLUME.shape), bool)
LESION[[1, 3, 7], 2:6, 3:9] = BONE[3:5, 4:10, 6:12] = True  # they overlap
LABELS = np.where(BONE, 2, LESION).astype(np.uint8)
DISC = np.hypot(*np.ogrid[-20:28, -30:34]) < 13
RADIOGRAPH = sitk.Image(DISC.shape[::-1], sitk.sitkUInt8)
MEAN = "original_firstorder_Mean"


def placed(pixels, spacing=SPACING, origin=ORIGIN, **metadata):
    volume = sitk.GetImageFromArray(pixels.view(np.uint8) if pixels.dtype == bool else pixels)
    volume.SetSpacing(spacing)
    volume.SetOrigin(origin)
    for key, value in metadata.items():
        volume[key] = value
    return volume


def write(path, volume):
    sitk.WriteImage(volume, path)
    return path


SCAN = placed(VOLUME)


def regions_of(path, scan=SCAN, regions=None):
    loaders = read_regions(scan, {WHOLE_MASK: path}, regions or {})
    return {name: sitk.GetArrayFromImage(load()).tolist() for name, load in loaders.items()}


def segmentation(sources, pixels, kind="BINARY", names=("Lesion", "Bone")):
    segments = [
        highdicom.seg.SegmentDescription(n, name, codes.SCT.Tissue, codes.SCT.Tissue, "MANUAL")
        for n, name in enumerate(names, 1)
    ]
    identity = (highdicom.UID(), 1, highdicom.UID(), 1, "maker", "model", "1", "1")
    return highdicom.seg.Segmentation(sources, pixels, kind, segments, *identity)


@pytest.mark.parametrize("kind", ["BINARY", "FRACTIONAL", "LABELMAP"])
def test_segments_go_by_name_or_number(tmp_path, kind):
    lesion = LESION & ~BONE if kind == "LABELMAP" else LESION
    layers = np.stack([lesion, BONE], axis=-1)
    pixels = np.where(layers, 0.7, 0.2) if kind == "FRACTIONAL" else layers
    path = save(tmp_path / "seg", segmentation(slices(), pixels, kind))
    assert regions_of(path) == {"Lesion": lesion.tolist(), "Bone": BONE.tolist()}
    chosen = regions_of(path, regions={"a": ["lesion"], "b": ["2"], "c": ["1", "Bone"]})
    assert chosen == {"a": lesion.tolist(), "b": BONE.tolist(), "c": (LESION | BONE).tolist()}
    with pytest.raises(InputError, match="no part '3'; it has 'Lesion', 'Bone'"):
        regions_of(path, regions={"a": ["3"]})


@pytest.mark.parametrize("drawn", [[1, 3, 7], [2, 4, 6], [5]])
@pytest.mark.parametrize("seed", range(2))
def test_frames_may_be_shuffled_and_left_out(tmp_path, drawn, seed):
    mask = np.zeros(VOLUME.shape, bool)
    mask[drawn] = VOLUME[drawn] > 1000
    sources = slices(SliceThickness=0.8)  # thicker than their step
    dataset = segmentation(sources, mask, "FRACTIONAL", ["Lesion"])
    dataset.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence[0].pop(0x00180088, None)
    order = np.random.default_rng(seed).permutation(len(drawn))
    dataset.PixelData = dataset.pixel_array.reshape(-1, *mask.shape[1:])[order].tobytes()
    groups = dataset.PerFrameFunctionalGroupsSequence
    dataset.PerFrameFunctionalGroupsSequence = [groups[number] for number in order]
    assert regions_of(save(tmp_path / "seg.dcm", dataset)) == {WHOLE_MASK: mask.tolist()}


def test_a_segmentation_follows_a_tilted_scan_in_whose_folder_it_lies(tmp_path):
    sources = slices(of_slice=lambda n: {"ImagePositionPatient": [0, n / 5, n / 2]})
    folder = save_series(tmp_path / "scan", sources)
    path = save(folder / "seg.dcm", segmentation(sources, LESION, names=["Lesion"]))
    scan = read_scan(folder)
    inside = np.array(regions_of(path, scan)[WHOLE_MASK], bool)
    assert np.array_equal(sitk.GetArrayViewFromImage(scan)[inside], VOLUME[LESION])


def test_a_segmentation_of_another_scan_is_refused(tmp_path):
    scan = read_scan(save_series(tmp_path / "scan", slices(FrameOfReferenceUID="1.2.8")))
    with pytest.raises(InputError, match="another scan"):
        regions_of(save(tmp_path / "s.dcm", segmentation(slices(), LABELS)), scan)


def test_a_radiograph_takes_a_segmentation(tmp_path):
    source = slices()[0]
    for keyword in ("ImagePositionPatient", "ImageOrientationPatient", "FrameOfReferenceUID"):
        delattr(source, keyword)
    source.SOPClassUID = DigitalIntraOralXRayImageStorageForPresentation
    source.PatientOrientation = ["L", "F"]
    path = save(tmp_path / "s.dcm", segmentation([source], LABELS[3]))
    regions = regions_of(path, sitk.GetImageFromArray(VOLUME[0]))
    assert regions == {"Lesion": (LABELS[3] == 1).tolist(), "Bone": BONE[3].tolist()}


@pytest.mark.parametrize("suffix", ["nrrd", "mha", "nii"])
def test_a_mask_saved_from_an_array_goes_by_index(tmp_path, suffix):
    path = write(tmp_path / f"m.{suffix}", sitk.GetImageFromArray(LESION.view(np.uint8)))
    if suffix == "nii":
        nibabel.Nifti1Image(LESION.T.view(np.uint8), np.eye(4)).to_filename(path)
    for scan in (SCAN, placed(VOLUME, origin=(0, 0, 0)), placed(VOLUME, (1, 1, 1), (0, 1, 0))):
        assert regions_of(path, scan) == {WHOLE_MASK: LESION.tolist()}


@pytest.mark.parametrize(
    "mask",
    [
        sitk.GetImageFromArray(LESION.T.astype(np.uint8)),
        sitk.GetImageFromArray(LESION[:6].view(np.uint8)),
        placed(LESION, origin=(0, 0, 0)),
        placed(LESION, (0.3, 0.2, 0.35), (0, 0, 0.4)),
    ],
    ids=["transposed", "cropped", "origin lost", "another slice step"],
)
def test_a_mask_whose_place_is_in_doubt_is_refused(tmp_path, mask):
    with pytest.raises(InputError, match=r"geometry.*spacing \[0.3, 0.2, 0.4\]"):
        regions_of(write(tmp_path / "m.nrrd", mask), placed(VOLUME, origin=(0, 0, 0.4)))


@pytest.mark.parametrize("orientation", ["RAS", "SLP", "AIL"])
def test_a_reoriented_mask_is_turned_back(tmp_path, orientation):
    path = write(tmp_path / "m.nii", sitk.DICOMOrient(placed(LESION), orientation))
    assert regions_of(path) == {WHOLE_MASK: LESION.tolist()}


@pytest.mark.parametrize("stored", [np.uint8, np.int16])
def test_scaled_labels_are_whole_numbers_again(tmp_path, stored):
    path = write(tmp_path / "m.nii", placed(LABELS))
    affine = nibabel.load(path).affine
    nibabel.Nifti1Image(LABELS.T.astype(float), affine, dtype=stored).to_filename(path)
    assert 1 not in nibabel.load(path).get_fdata()
    assert regions_of(path, regions={"a": ["1"]}) == {"a": (LABELS == 1).tolist()}


def test_a_probability_map_is_refused(tmp_path):
    with pytest.raises(InputError, match="fractions"):
        regions_of(write(tmp_path / "m.nii", placed(VOLUME / VOLUME.max())), regions={"a": ["1"]})


@pytest.mark.parametrize(
    ("name", "options"),
    [("m.jpg", {"quality": 60}), ("m.jpg", {}), ("m.webp", {}), ("m.tif", {"compression": "jpeg"})],
)
def test_a_lossy_mask_is_cut_at_half_unless_it_has_grey_labels(tmp_path, name, options):
    path, pixels = tmp_path / name, DISC * np.uint8(255)
    Image.fromarray(pixels).save(path, **options)
    assert regions_of(path, RADIOGRAPH, {"a": ["255"]}) == {"a": DISC.tolist()}
    pixels[-10:, -10:] = 128
    Image.fromarray(pixels).save(path, **options)
    with pytest.raises(InputError, match="JPEG"):
        regions_of(path, RADIOGRAPH, {"a": ["255"]})


@pytest.mark.parametrize("paint", [0, 255])
def test_a_mask_may_be_painted_on_a_transparent_layer(tmp_path, paint):
    layer = np.dstack([np.full(DISC.shape, paint), DISC * 255]).astype(np.uint8)
    Image.fromarray(layer).save(tmp_path / "m.png")
    assert regions_of(tmp_path / "m.png", RADIOGRAPH) == {WHOLE_MASK: DISC.tolist()}


def test_a_radiograph_takes_a_mask_of_one_slice(tmp_path):
    whole = write(tmp_path / "m.nrrd", placed(DISC[None]))
    assert regions_of(whole, RADIOGRAPH) == {WHOLE_MASK: DISC.tolist()}
    notes = {"Segment0_Name": "Tooth", "Segmentation_ReferenceImageExtentOffset": "15 5 0"}
    cropped = write(tmp_path / "m.seg.nrrd", placed(DISC[None, 5:40, 15:50], **notes))
    assert regions_of(cropped, RADIOGRAPH) == {"Tooth": DISC.tolist()}


def extracted(folder, manifest, setting="binWidth: 25", **radiomics):
    write(folder / "scan.nrrd", SCAN)
    (folder / "m.csv").write_text(manifest)
    (folder / "p.yaml").write_text(f"setting: {{{setting}}}")
    radiomics["parameters"] = folder / "p.yaml"
    extract_manifest(Cohort(manifest=folder / "m.csv", radiomics=radiomics), folder / "f.parquet")
    return pd.read_parquet(folder / "f.parquet")


def test_a_parameter_files_label_is_taken_from_any_kind_of_mask(tmp_path):
    masks = {
        "binary.nrrd": placed(BONE),
        "white.nrrd": placed(BONE * np.uint8(255)),
        "named.seg.nrrd": placed(BONE, Segment0_Name="Bone", Segment0_LabelValue="1"),
    }
    rows = "".join(f"scan.nrrd,{write(tmp_path / name, m).name}\n" for name, m in masks.items())
    for column, prefix in (("mask", ""), ("mask_bone", "bone_")):
        table = extracted(tmp_path, f"image,{column}\n{rows}", "label: 1")
        assert table[prefix + MEAN].tolist() == pytest.approx([VOLUME[BONE].mean()] * 3)
    with pytest.raises(InputError, match="no label 2; its values are '255'"):
        extracted(tmp_path, f"image,mask\n{rows}", "label: 2")
    with pytest.raises(InputError, match="ask for '1', but the mask has only 255"):
        regions_of(tmp_path / "white.nrrd", regions={"bone": ["1"]})


def test_label_picks_the_value_in_a_batch_file_and_is_a_class_elsewhere(tmp_path):
    for name, pixels in {"labels": LABELS, "copy": LABELS, "a": BONE, "b": LESION}.items():
        write(tmp_path / f"{name}.nrrd", placed(pixels))
    means = [VOLUME[value == LABELS].mean() for value in (1, 2)]
    rows = "scan.nrrd,{}.nrrd,1\nscan.nrrd,{}.nrrd,2\n"
    batch = extracted(tmp_path, "Image,Mask,Label\n" + rows.format("labels", "labels"), "label: 1")
    assert batch[MEAN].tolist() == pytest.approx(means) and "label" not in batch
    plain = extracted(tmp_path, "image,mask,label\n" + rows.format("labels", "copy"), "label: 1")
    assert plain[MEAN].tolist() == pytest.approx([means[0]] * 2)
    binary = extracted(tmp_path, "Image,Mask,Label\n" + rows.format("a", "b"))
    assert plain["label"].tolist() == binary["label"].tolist() == ["1", "2"]


def test_a_parameter_file_resamples_only_when_asked(tmp_path):
    write(tmp_path / "m.nrrd", placed(BONE))
    write(tmp_path / "fine.nrrd", placed(VOLUME, (0.17, 0.17, 0.17)))
    write(tmp_path / "fine-m.nrrd", placed(BONE, (0.17, 0.17, 0.17)))
    manifest, mean = "image,mask\nscan.nrrd,m.nrrd\nfine.nrrd,fine-m.nrrd\n", VOLUME[BONE].mean()
    assert extracted(tmp_path, manifest)[MEAN].tolist() == pytest.approx([mean, mean])
    same, resampled = extracted(tmp_path, manifest, spacing=list(SPACING))[MEAN]
    assert same == pytest.approx(mean) != resampled
