"""Each row of the public hard-images set gives the result that its README states."""

import shutil

import numpy as np
import pandas as pd
import pytest

from dentflow.commands.extract import extract_manifest
from dentflow.config.cohorts import Cohort
from dentflow.images import read_radiograph

MEAN, VOLUME = "original_firstorder_Mean", "original_shape_VoxelVolume"
PIXELS = "original_shape2D_PixelSurface"
LESION = {MEAN: [1174.752], VOLUME: [20.196]}
BONE = {MEAN: [646.525], VOLUME: [4.32]}
TOOTH = {MEAN: [180.997], PIXELS: [361]}
PARAMETERS = {"radiomics": {"parameters": "params.yaml"}}


def region(name, features):
    return {f"{name}_{feature}": values for feature, values in features.items()}


ROWS = {
    "multiframe-slice-thickness": ({}, LESION),
    "multiframe-spacing-between-slices": ({}, LESION),
    "multiframe-shared-groups": ({}, LESION),
    "multiframe-per-frame-groups": ({}, LESION),
    "series-without-positions": ({}, LESION),
    "mask-without-geometry": (
        {"radiomics": {"spacing": "native"}},
        {MEAN: [972.475, 972.475], VOLUME: [1.875, 7.68]},
    ),
    "seg-with-gaps": ({}, {MEAN: [725.988], VOLUME: [14.4]}),
    "seg-two-segments": ({}, region("Lesion", LESION) | region("Bone", BONE)),
    "series-slope-per-slice": ({}, {MEAN: [2.9369]}),
    "series-intercept-per-slice": ({}, {MEAN: [-125.248]}),
    "series-gantry-tilt": ({}, {MEAN: [1174.752], VOLUME: [41.616]}),
    "mask-jpeg": ({}, TOOTH),
    "grey-in-16-bit-rgb": ({}, {MEAN: [2903.313, 2903.313]}),
    "float64-tiff": ({}, {MEAN: [2903.313]}),
    "dicom-monochrome1-modality-lut": ({}, {"original_firstorder_Variance": [2075.14]}),
    "dicom-presentation-inverse": ({}, {MEAN: [2903.313, 2903.313]}),
    "dicom-pixel-padding": None,  # it has no manifest
    "dicom-empty-slope": ({}, {MEAN: [2903.313]}),
    "pyradiomics-batch": (PARAMETERS, {MEAN: [1174.752, 696.525], VOLUME: [20.196, 4.32]}),
    "parameters-mixed-voxels": (PARAMETERS, {MEAN: [1274.752], VOLUME: [4.488]}),
    "parameters-label-seg-nrrd": (PARAMETERS, LESION),
    "parameters-label-region-columns": (
        PARAMETERS,
        region("lesion", LESION) | region("bone", BONE),
    ),
    "parameters-label-mask-255": (PARAMETERS, LESION),
    "png-with-one-slice-mask": ({}, TOOTH),
    "nifti-skewed-sform": ({}, LESION),
    "nifti-scaled-labels": ({"regions": {"lesion": 1}}, region("lesion", LESION)),
}


@pytest.mark.parametrize("name", ROWS)
def test_the_right_result(name, real_data, tmp_path, monkeypatch):
    folder = shutil.copytree(real_data / "hard-images" / name, tmp_path / name)
    if ROWS[name] is None:
        pixels = read_radiograph(folder / "image.dcm")
        assert pixels.max() == 3097
        assert np.array_equal(pixels, read_radiograph(folder / "twin.png"))
        return
    options, expected = ROWS[name]
    monkeypatch.chdir(folder)
    extract_manifest(Cohort(manifest=folder / "manifest.csv", **options), folder / "x.parquet")
    table = pd.read_parquet(folder / "x.parquet")
    for feature, values in expected.items():
        assert table[feature].tail(len(values)).tolist() == pytest.approx(values, rel=2e-5)
