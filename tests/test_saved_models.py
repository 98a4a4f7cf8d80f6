"""Models of each release, and what `predict` does with damaged models, empty cases and folders."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk
from PIL import Image
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import dentflow
from dentflow.commands.extract import extract_manifest
from dentflow.commands.predict import predict
from dentflow.common.errors import InputError
from dentflow.config.cohorts import Cohort
from dentflow.images.blank import shows_nothing
from dentflow.images.radiograph import read_radiograph

STORED = Path(__file__).parent / "data" / "models"
MODELS = sorted(STORED.glob("*/*"))
BENCHMARK = STORED / "format-2" / "benchmark"


def name_of(path):
    return "-".join(path.relative_to(STORED).parts)


@pytest.mark.parametrize("folder", MODELS, ids=name_of)
def test_a_model_stored_by_a_release_still_gives_its_predictions(folder):
    ours = dentflow.load_model(folder / "model").predict(folder / "cases.csv")
    ours = ours.filter(regex="^p_|predicted")
    stored = pd.read_csv(folder / "predictions.csv", dtype={"predicted": str})
    pd.testing.assert_frame_equal(ours, stored[ours.columns], atol=1e-3)


@pytest.mark.parametrize("path", sorted(STORED.glob("*/fusion/model/[!.]*.[js]*")), ids=name_of)
def test_a_truncated_file_is_refused_by_name(tmp_path, path):
    model = shutil.copytree(path.parent, tmp_path / "model")
    (model / path.name).write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=f"{path.name} is damaged"):
        dentflow.load_model(model).predict(path.parents[1] / "cases.csv")


def test_another_models_weights_are_refused_even_with_the_same_classes(tmp_path):
    path = shutil.copytree(BENCHMARK / "model", tmp_path / "model") / "weights.safetensors"
    with safe_open(path, "np") as file:
        header = file.metadata()
    save_file(
        {name: np.asarray(2 * value) for name, value in load_file(path).items()}, path, header
    )
    with pytest.raises(InputError, match=r"weights\.safetensors is damaged, or is another model's"):
        dentflow.load_model(path.parent)


def test_a_model_of_format_1_refuses_weights_for_other_classes(tmp_path):
    model = shutil.copytree(STORED / "format-1" / "benchmark" / "model", tmp_path / "model")
    shutil.copy(STORED / "format-1" / "fusion" / "model" / "weights.safetensors", model)
    with pytest.raises(InputError, match="another model's"):
        dentflow.load_model(model).predict(BENCHMARK / "images")


def test_a_newer_format_and_a_wrong_folder_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"has no model\.json"):
        dentflow.load_model(tmp_path)
    (tmp_path / "model.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="newer dentflow"):
        dentflow.load_model(tmp_path)


def test_an_image_that_shows_nothing_is_flagged_even_without_a_novelty_file(tmp_path):
    model = shutil.copytree(STORED / "format-1" / "benchmark" / "model", tmp_path / "model")
    (model / "novelty.safetensors").unlink()
    speck = np.zeros((200, 160), np.uint8)
    speck[5:9, 5:40] = 255
    noise = np.random.default_rng(0).integers(120, 124, speck.shape, np.uint8)
    for name, pixels in {"speck.png": speck, "noise.jpg": noise}.items():
        Image.fromarray(pixels).save(tmp_path / name)
    rows = dentflow.load_model(model).predict(
        [tmp_path / "speck.png", tmp_path / "noise.jpg", BENCHMARK / "images"]
    )
    assert rows["unlike_training"].tolist() == [True, True, False, False]
    assert rows["warning"].str.contains("blank").sum() == 2


@pytest.mark.parametrize("name", ["dhaka-teeth", "periapical", "ufba-teeth", "breast-lesions"])
def test_no_real_image_is_taken_for_a_blank_one(real_data, name):
    images = pd.read_csv(real_data / name / "manifest.csv")["image"]
    assert not [path for path in images if shows_nothing(read_radiograph(real_data / name / path))]


def test_a_case_without_any_value_gets_no_call_and_a_blank_scan_a_flag(tmp_path):
    folder = shutil.copytree(STORED / "format-1" / "signature", tmp_path / "signature")
    for name in ("J0000_jaws.nii.gz", "J0001.nii"):
        sitk.WriteImage(sitk.ReadImage(folder / "scans" / name) * 0, folder / "scans" / name)
    cases = pd.read_csv(folder / "cases.csv")
    cases.loc[0, ["age", "smoker", "sex"]] = np.nan
    cases.to_csv(folder / "cases.csv", index=False)
    rows = predict(folder / "model", [folder / "cases.csv"], tmp_path / "out")
    assert rows["unlike_training"].all() and "blank" in rows["warning"][1]
    assert rows["predicted"][0] == "" and rows.filter(regex="^p_").iloc[0].isna().all()
    assert "No call" in (tmp_path / "out" / "index.html").read_text()


def test_predict_replaces_its_own_files_alone_and_leaves_none_stale(tmp_path):
    model, cases, output = BENCHMARK / "model", tmp_path / "labelled.csv", tmp_path / "site"
    for number, image in enumerate(sorted((BENCHMARK / "images").iterdir())):
        Image.open(image).rotate(180).save(tmp_path / f"{number}.png")
    cases.write_text("image,label\n0.png,Healthy\n1.png,Caries\n")
    output.mkdir()
    (output / "index.html").write_text("mine")
    with pytest.raises(InputError, match=r"(?s)did not write.*index\.html"):
        predict(model, [cases], output)
    (output / "index.html").rename(output / "mine.html")
    predict(model, [cases], output, explain=False)
    assert (output / "metrics.csv").exists()
    predict(model, [BENCHMARK / "images"], output, explain=False)
    assert {path.name for path in output.glob("[!.]*")} == {
        "index.html",
        "predictions.csv",
        "mine.html",
    }


def test_extract_replaces_its_own_files_alone_and_leaves_none_stale(tmp_path):
    cohort = Cohort(manifest=STORED / "format-1" / "signature" / "cases.csv", regions={"lower": 2})
    pd.DataFrame({"mine": [1]}).to_parquet(output := tmp_path / "features.parquet")
    with pytest.raises(InputError, match=r"(?s)did not write.*features\.parquet"):
        extract_manifest(cohort, output)
    output.unlink()
    extract_manifest(cohort, output, icc=True)
    assert (tmp_path / "features-icc.csv").exists()
    extract_manifest(cohort, output)
    assert {path.name for path in tmp_path.iterdir()} == {"features.parquet", "features-cases"}


def test_a_dataframe_gives_what_its_file_does(monkeypatch):
    monkeypatch.chdir(STORED / "format-1" / "signature")
    model = dentflow.load_model("model")
    from_frame, from_file = (
        model.predict(each) for each in (pd.read_csv("cases.csv"), "cases.csv")
    )
    pd.testing.assert_frame_equal(*(rows.filter(regex="^p_") for rows in (from_frame, from_file)))
