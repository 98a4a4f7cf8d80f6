"""Whole `auto` studies, with the backbones and settings that ship."""

import shutil

import numpy as np
import pandas as pd
import pytest
from browser import view
from PIL import Image
from project import Project
from sklearn.datasets import load_wine
from support import assert_same_probabilities

from dentflow.cnn.described import Described
from dentflow.commands.predict import predict
from dentflow.common.errors import InputError
from dentflow.phantoms.teeth import SENSORS, draw_tooth, expose

SHAPE = (80, 60)
STUDY = {"kind": "auto", "cohort": "c", "bootstraps": 100}


def write_lesions(folder, count):
    """Each tooth has a bright or a dark spot at a random place, and a mask of it."""
    random, rows = np.random.default_rng(0), []
    folder.mkdir(parents=True)
    for number in range(count):
        picture, _ = draw_tooth("Healthy", random.uniform(-1, 1, 4), random, SHAPE)
        centre = random.uniform(0.2, 0.8, 2) * SHAPE
        spot = np.hypot(*(np.indices(SHAPE) - centre[:, None, None])) < 8
        is_bright = number % 2
        picture[spot] = 0.95 * is_bright
        Image.fromarray(expose(picture, SENSORS["North"], random)).save(folder / f"{number}.png")
        Image.fromarray(spot).save(folder / f"{number}-mask.png")
        label, age = "bright" if is_bright else "dark", random.integers(20, 80)
        rows.append((f"{number}.png", f"{number}-mask.png", f"secret{number}", label, age))
    table = pd.DataFrame(rows, columns=["image", "mask", "patient_id", "label", "age"])
    table.to_csv(folder / "manifest.csv", index=False)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("auto") / "study"
    write_lesions(folder / "data", 36)
    cohort = {"manifest": "data/manifest.csv", "clinical": ["age"], "find_copies": False}
    study = STUDY | {"positive": "bright", "protocols": ["holdout"], "holdout_fraction": 0.33}
    project = Project(folder, {"cohorts": {"c": cohort}, "studies": {"s": study}})
    assert project.run_here()["fine_tune"] == 2
    return project


def test_each_source_is_scored_alone_and_the_useless_one_gets_little_weight(project):
    rows = project.table("s/predictions")
    parts = {"frozen", "network", "region", "radiomics", "clinical"}
    assert set(rows["arm"]) == parts | {"auto", "plain", "image", "without_radiomics"}
    assert rows.groupby("arm")["sample_id"].agg(frozenset).nunique() == 1
    assert set(rows.loc[rows["headline"], "arm"]) == {"auto"}
    weights = project.table("s/tuning").query("arm == 'auto'").set_index("part")["weight"]
    assert weights.sum() == pytest.approx(1) and weights["clinical"] < 0.1
    assert project.answer("beats_chance") == "yes"
    assert project.answer("radiomics_adds") != "yes"  # the image shows all that they measure
    text = view(project.output / "s" / "report.html")
    assert all(words in text for words in ("The parts", "the plain baseline", "Where the model"))


def test_the_maps_point_at_the_planted_spot(project):
    (path,) = project.output.glob("_jobs/explain/*/maps.npz")
    calls = project.table("s/predictions").query("headline").set_index("sample_id")["predicted"]
    hits = []
    for sample, maps in Described.maps_in(path).items():
        mask = np.asarray(Image.open(project.folder / "data" / sample.replace(".", "-mask.")))
        heat = Image.fromarray(maps[int(calls[sample] == "bright")]).resize(SHAPE[::-1])
        hits.append(mask.flat[np.argmax(heat)])
    assert len(hits) == len(calls) and np.mean(hits) > 10 * mask.mean()


def test_a_folds_model_gives_the_workflows_predictions(project, tmp_path):
    stored = project.table("s/predictions").query("headline")
    manifest = project.subset("data/manifest.csv", stored["sample_id"][:3])
    folder = project.output / "s/classifiers/auto/holdout/0/seed-0"
    assert_same_probabilities(predict(folder, [manifest], tmp_path), stored)
    page = (tmp_path / "index.html").read_text()
    assert "SHAP toward" in page and page.count("data:image/jpeg") == 2 * 3


def test_the_final_model_stands_alone_and_says_what_it_needs(project, tmp_path):
    model = shutil.copytree(project.output / "s" / "model", tmp_path / "model")
    assert not any(b"secret" in path.read_bytes() for path in model.iterdir())
    splits = project.table("s/splits").drop_duplicates("role").set_index("role")["sample_id"]
    manifest = project.subset("data/manifest.csv", splits[["train", "test"]])
    rows = predict(model, [manifest], tmp_path / "out", explain=False).set_index("sample_id")
    assert rows.loc[splits[["train", "test"]], "seen_in_training"].tolist() == [True, False]
    with pytest.raises(InputError, match="with their masks"):
        predict(model, [project.folder / "data" / "0.png"], tmp_path / "out")


def test_a_redrawn_mask_or_a_new_clinical_value_trains_no_network(project, tmp_path):
    copy = project.copy_to(tmp_path / "copy")
    copy.edit("data/manifest.csv", lambda table: table.assign(age=table["age"] + 1))
    shutil.copy(copy.folder / "data" / "0-mask.png", copy.folder / "data" / "1-mask.png")
    due = copy.due()
    assert due["classify_auto"] == 2 and due["pool"] == 1 and not due["fine_tune"]


@pytest.mark.parametrize("how", ["blank cells", "empty masks", "ignored"])
def test_masks_that_only_some_cases_have_cannot_give_the_label_away(tmp_path, how):
    write_lesions(tmp_path / "data", 24)
    cohort = {"manifest": "data/manifest.csv", "find_copies": False}
    project = Project(tmp_path, {"cohorts": {"c": cohort}, "studies": {"s": STUDY | {"folds": 2}}})
    Image.new("L", SHAPE[::-1]).save(tmp_path / "data" / "empty.png")
    if how == "ignored":
        cohort["ignore"] = ["mask"]
    else:
        lacking = "" if how == "blank cells" else "empty.png"
        project.edit(
            "data/manifest.csv",
            lambda t: t.assign(mask=t["mask"].where(t["label"] == "dark", lacking)),
        )
    study = project.planned().studies["s"]
    assert {tuple(job.arms[0].parts) for job, _ in study.fits.fits.values()} == {
        ("frozen", "network")
    }
    assert any("12 of 24 cases have none" in note for note in study.notes) == (how != "ignored")


def test_a_table_with_three_classes_goes_from_run_to_predict(tmp_path):
    wine = load_wine(as_frame=True).frame.rename(columns={"target": "label"})
    cohort = {"table": "t.csv", "each_row_is_a_patient": True}
    project = Project(tmp_path, {"cohorts": {"c": cohort}, "studies": {"s": STUDY | {"folds": 2}}})
    wine[::2].to_csv(tmp_path / "t.csv", index=False)
    wine[1::2].drop(columns="label").to_csv(tmp_path / "new.csv", index=False)
    project.run_here()
    assert set(project.table("s/splits")["role"]) == {"train", "test"}
    methods = (project.output / "s" / "paper" / "methods.txt").read_text()
    assert "extra trees" in methods and "network" not in methods and "weights" not in methods
    rows = predict(project.output / "s" / "model", [tmp_path / "new.csv"], tmp_path / "out")
    assert (rows["predicted"].astype(int).to_numpy() == wine["label"][1::2]).mean() > 0.9
