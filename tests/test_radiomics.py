import ast
import importlib.util
import json

import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk
from hypothesis import given, settings
from hypothesis import strategies as st
from radiomics_cases import KINDS, STORED, odd_case, pyradiomics

from dentflow.common.errors import InputError
from dentflow.images import read_radiograph
from dentflow.radiomics import UnusableMask, extract

needs_pyradiomics = pytest.mark.skipif(
    not importlib.util.find_spec("radiomics"), reason="PyRadiomics installs on Python 3.11 only"
)
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def assert_same(ours, theirs):
    assert ours.keys() == theirs.keys()
    # A root of rounding noise is 1e-8, so values that are really zero need an absolute margin.
    rooted = ("MCC", "Imc2", "LeastAxisLength", "Flatness")
    wrong = {
        name: (ours[name], value)
        for name, value in theirs.items()
        if ours[name] != pytest.approx(value, 1e-6, 1e-7 if name.endswith(rooted) else 1e-12, True)
    }
    assert not wrong


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("kind", KINDS)
def test_odd_masks_match_the_stored_values(kind, dimensions):
    ours = extract(*odd_case(kind, dimensions))
    assert len(ours) == {2: 102, 3: 107}[dimensions]
    assert_same(ours, json.loads(STORED.read_text())[f"{kind}-{dimensions}"])


@needs_pyradiomics
@settings(max_examples=60)
@given(st.sampled_from(KINDS), st.sampled_from([2, 3]), st.integers(1, 10**6))
def test_generated_masks_match_pyradiomics(kind, dimensions, seed):
    case = odd_case(kind, dimensions, seed)
    assert_same(extract(*case), pyradiomics(*case))


@needs_pyradiomics
@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize(
    "parameters",
    [
        {"setting": {"binCount": 32}},
        {"setting": {"binWidth": 7.3, "voxelArrayShift": 1000, "gldm_a": 2}},
        {"setting": {"normalize": True, "normalizeScale": 100, "removeOutliers": 1.5}},
        {"setting": {"resampledPixelSpacing": [0.5, 0.5, 1.0]}},
        {"setting": {"resampledPixelSpacing": [0.8, 0.0, 0.8], "interpolator": "sitkLinear"}},
        {"setting": {"resegmentRange": [-40.0, 90.0]}},
        {
            "setting": {
                "resegmentRange": [-1.0, 1.0],
                "resegmentMode": "sigma",
                "resegmentShape": True,
            }
        },
        {"setting": {"resegmentRange": [0.1], "resegmentMode": "relative"}},
        {"setting": {"distances": [1, 3], "symmetricalGLCM": False}},
        {"setting": {"distances": [2], "weightingNorm": "euclidean"}},
        {"setting": {"preCrop": True, "padDistance": 1}, "imageType": {"LoG": {"sigma": [1.0, 2]}}},
        {"imageType": {"Original": {}, "Wavelet": {"binWidth": 10.0}}},
        {
            "imageType": {
                "Wavelet": {"level": 2, "start_level": 1, "wavelet": "db2", "binCount": 16}
            }
        },
        {
            "imageType": {
                t: {} for t in ("Square", "SquareRoot", "Logarithm", "Exponential", "Gradient")
            }
        },
        {"featureClass": {"glcm": ["Idm", "MCC"], "firstorder": ["StandardDeviation"]}},
    ],
    ids=str,
)
def test_parameters_mean_what_they_do_in_pyradiomics(parameters, dimensions):
    parameters = json.loads(json.dumps(parameters))
    parameters.get("setting", {}).get("resampledPixelSpacing", [])[dimensions:] = []
    case = odd_case("blob", dimensions)
    assert_same(extract(*case, parameters=parameters), pyradiomics(*case, parameters))


@needs_pyradiomics
@pytest.mark.parametrize("axis", [0, 1, 2])
def test_force2d_on_a_volume_matches_pyradiomics(axis):
    parameters = {"setting": {"force2D": True, "force2Ddimension": axis}}
    case = odd_case("holes", 3)
    assert_same(extract(*case, parameters=parameters), pyradiomics(*case, parameters))


@needs_pyradiomics
def test_far_apart_voxels_match_pyradiomics():
    image, _ = odd_case("blob", 3)
    mask = sitk.Image(image.GetSize(), sitk.sitkUInt8)
    mask.CopyInformation(image)
    for index in [(1, 1, 1), (2, 1, 1), (5, 5, 5), (9, 5, 5), (9, 9, 2), (3, 12, 8)]:
        mask[index] = 1
    assert_same(extract(image, mask), pyradiomics(image, mask))


@needs_pyradiomics
@pytest.mark.parametrize(
    ("name", "setting"), [("mandible-ct", {"binWidth": 25.0}), ("sarcoma-pet", {"binCount": 32})]
)
def test_real_volumes_match_pyradiomics(real_data, name, setting):
    for row in pd.read_csv(real_data / name / "manifest.csv").itertuples():
        image, mask = (sitk.ReadImage(real_data / name / path) for path in (row.image, row.mask))
        parameters = {"setting": setting}
        assert_same(
            extract(image, mask, parameters=parameters), pyradiomics(image, mask, parameters)
        )


@needs_pyradiomics
@pytest.mark.parametrize("name", ["dhaka-teeth", "periapical"])
def test_real_radiographs_match_pyradiomics(real_data, name):
    for path in pd.read_csv(real_data / name / "manifest.csv")["image"][::60]:
        pixels = read_radiograph(real_data / name / path)
        mask = (pixels > np.median(pixels)).astype(np.uint8)
        theirs = pyradiomics(*map(sitk.GetImageFromArray, (pixels.astype(np.int32), mask)))
        assert_same(extract(pixels, mask), theirs)


@pytest.mark.parametrize("kind", ["firstorder", "shape", "glcm", "glrlm", "glszm", "gldm", "ngtdm"])
def test_pyradiomics_own_baseline(real_data, kind):
    folder = real_data / "pyradiomics-baseline"
    table = pd.read_csv(folder / "baseline" / f"baseline_{kind}.csv", index_col=0)
    cases = table.loc["diagnostics_Configuration_TestCase"]
    for column, case in cases[cases.isin(["brain1", "breast1"])].items():
        expected = table[column].filter(like=f"original_{kind}_").astype(float).to_dict()
        parameters = {
            "setting": ast.literal_eval(table.loc["diagnostics_Configuration_Settings", column]),
            "featureClass": {kind: [name.rsplit("_", 1)[1] for name in expected]},
        }
        pair = [sitk.ReadImage(folder / f"{case}_{part}.nrrd") for part in ("image", "label")]
        if kind == "shape":  # the table's mesh values are up to 0.1% off what 3.0.1 itself gives
            assert extract(*pair, parameters=parameters) == pytest.approx(expected, rel=5e-3)
            pytest.importorskip("radiomics")
            expected = pyradiomics(*pair, parameters)
        assert_same(extract(*pair, parameters=parameters), expected)


def test_the_ibsi_phantom_is_within_tolerance(real_data):
    folder = real_data / "ibsi-phantom"
    reference = pd.read_csv(folder / "reference-values.csv", sep=";", index_col="tag")
    image, mask = (sitk.ReadImage(folder / f"{part}.nii.gz") for part in ("phantom", "mask"))
    ours = extract(image, mask, bin_width=1)
    ours["original_firstorder_Kurtosis"] -= 3
    voxels = np.count_nonzero(sitk.GetArrayViewFromImage(mask))
    for axis in ("Major", "Minor", "Least"):  # IBSI divides the covariance by n - 1
        ours[f"original_shape_{axis}AxisLength"] *= (voxels / (voxels - 1)) ** 0.5
    tags = pd.read_csv(STORED.with_name("ibsi-tags.csv"), index_col="feature")["tag"]
    assert len(tags) == 102
    for feature, tag in tags.items():
        expected, tolerance = reference.loc[tag]
        # The table has three significant digits, and a tolerance of 0 where all teams agreed.
        value = float(f"{ours['original_' + feature]:.3g}")
        assert value == pytest.approx(expected, abs=tolerance + 1e-12), feature


@needs_pyradiomics
def test_the_pyradiomics_engine_avoids_both_traps():
    image, mask = map(sitk.GetArrayFromImage, odd_case("blob", 2))
    bright = (image // 2 + 200).clip(0, 255).astype(np.uint8)
    parameters = {"setting": {"binWidth": 25, "force2D": True}}
    theirs = extract(bright, mask, parameters=parameters, engine="pyradiomics")
    assert_same(extract(bright.astype(float), mask), theirs)
    assert_same(extract(bright, mask, parameters=parameters), theirs)


def test_arrays_take_spacing_in_their_own_axis_order_and_any_one_mask_value():
    image, mask = odd_case("holes", 3)
    pixels, region = sitk.GetArrayFromImage(image), sitk.GetArrayFromImage(mask)
    for variant in (region * 255, region.astype(bool), np.asfortranarray(region, float)):
        assert extract(pixels, variant, spacing=(1.9, 0.7, 0.4)) == extract(image, mask)
    region[0, 0, :3] = 2
    with pytest.raises(InputError, match="'1', '2'"):
        extract(pixels, region)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("setting: {lbp2DRadius: 2}", "setting 'lbp2DRadius'"),
        ("imageType: {LBP3D: {}}", "image type 'LBP3D'"),
        ("voxelSetting: {kernelRadius: 2}", "section 'voxelSetting'"),
        ("featureClass: {glcm: [Homogeneity1]}", "'Homogeneity1'"),
        ("setting: {binWidth: 0.001}", "grey levels"),
    ],
)
def test_what_the_engine_lacks_is_refused_by_name(tmp_path, text, message):
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        extract(*odd_case("blob", 3), parameters=tmp_path / "p.yaml")


def test_hopeless_input_gets_a_named_outcome():
    image, mask = np.random.default_rng(0).random((9, 9)), np.zeros((9, 9), np.uint8)
    for outcome, cell in (("empty", (4, 4)), ("one_voxel", (4, 5)), ("too_thin", (5, 5))):
        with pytest.raises(UnusableMask) as refusal:
            extract(image, mask)
        assert refusal.value.outcome == outcome
        mask[cell] = 1
    with pytest.raises(InputError, match="one grey level"):
        extract(image, mask)
    image[4, 4] = np.nan
    with pytest.raises(InputError, match="not finite"):
        extract(image, mask, bin_count=8)
