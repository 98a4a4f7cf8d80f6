"""Cohorts that a study's final model is tested on."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from project import Project
from sklearn.metrics import roc_auc_score

import dentflow
from dentflow.cohort.ingest import ingest_cohort
from dentflow.cohort.overlap import copied_pictures, overlap
from dentflow.common.errors import InputError
from dentflow.common.paths import PIXELS_FOLDER
from dentflow.config.cohorts import Cohort


def clinic(count, seed, prefix):
    random = np.random.default_rng(seed)
    is_ill = np.arange(count) % 2
    table = pd.DataFrame(random.normal(size=(count, 6)) + is_ill[:, None]).add_prefix("f")
    return table.assign(
        patient_id=[f"{prefix}{number // 2}" for number in range(count)],
        label=np.array(["well", "ill"])[is_ill],
        dentist=(is_ill + random.normal(size=count)).round(1),
        age=random.integers(20, 80, count),
    )


def two_clinics(folder, away, **settings):
    folder.mkdir(exist_ok=True)
    clinic(80, 0, "h").to_csv(folder / "home.csv", index=False)
    away.to_csv(folder / "away.csv", index=False, sep=";", decimal=",", float_format="%.10g")
    cohorts = {
        "home": {"table": "home.csv", "readers": ["dentist"], "clinical": ["age"]},
        "away": {"table": "away.csv", "readers": ["dentist"], **settings},
    }
    study = {"kind": "auto", "cohort": "home", "positive": "ill", "folds": 2, "bootstraps": 100}
    study |= {"external": ["away"], "prevalence": 0.1, "learning_curve": True}
    return Project(folder, {"cohorts": cohorts, "studies": {"s": study}})


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    away = clinic(40, 1, "a").assign(unused=lambda table: table["f0"] * 3)
    away.loc[0, "f0":"f5"] = clinic(80, 0, "h").loc[4, "f0":"f5"]
    away = away.rename(columns={"label": "finding"}).iloc[::-1, ::-1]
    project = two_clinics(tmp_path_factory.mktemp("clinics"), away, columns={"label": "finding"})
    project.run_here()
    return project


def test_external_scores_are_those_of_the_saved_model(project):
    rows = project.table("s/predictions").query("protocol == 'external' and arm == 'auto'")
    away = clinic(40, 1, "a")[2:]
    expected = dentflow.load_model(project.output / "s/model").predict(away.drop(columns="label"))
    expected = expected.assign(label=list(away["label"])).sort_values("p_ill")
    rows = rows.sort_values("p_ill")
    assert list(rows["p_ill"]) == pytest.approx(list(expected["p_ill"]))
    for column in ("patient_id", "label", "predicted"):
        assert list(rows[column]) == list(expected[column])
    scores = project.table("s/metrics").query("protocol == 'external' and metric == 'auc'")
    scores = scores[scores["class"] == ""].set_index(["arm", "scope"])["estimate"]
    is_ill = away["label"] == "ill"
    assert scores["auto", "away"] == pytest.approx(
        roc_auc_score(rows["label"] == "ill", rows["p_ill"])
    )
    assert scores["reader", "pooled"] == pytest.approx(roc_auc_score(is_ill, away["dentist"]))


def test_a_copy_takes_its_patient_out_of_the_test(project):
    left_out = project.table("s/external_cases").query("left_out != ''")
    assert set(left_out["patient_id"]) == {"a0"}
    assert sorted(left_out["left_out"]) == ["copy", "same patient"]
    page = (project.output / "s/report.html").read_text()
    assert "1 case was a copy" in page and "No case of" not in page


def test_the_card_gives_the_models_own_test(project):
    card = (project.output / "s/model/card.md").read_text()
    assert "On the external cohort “away”" in card and "no test of its own" not in card


def test_a_reader_is_no_feature(project):
    assert "dentist" not in project.table("cohorts/home/features")
    assert "dentist" not in (project.output / "s/model/model.json").read_text()


def test_the_learning_curve_ends_at_the_headline(project):
    curve = project.table("s/learning_curve")
    headline = project.table("s/metrics").query(
        "headline and protocol == 'internal' and scope == 'pooled' and metric == 'auc'"
    )
    assert list(curve["patients"]) == [5, 10, 20]
    assert curve["estimate"].iloc[-1] == headline["estimate"].iloc[0]


@pytest.mark.parametrize(
    ("change", "settings", "cause"),
    [
        (lambda table: table.replace("well", "unsure"), {}, "'unsure' are none of"),
        (lambda table: table.drop(columns="age"), {}, "no column 'age'"),
        (lambda table: table.drop(columns=["f1", "f2", "f3", "f4"]), {}, "lacks most features"),
        (lambda table: table, {"clinical": ["Dentist"]}, "both a reader and a clinical"),
    ],
)
def test_a_cohort_that_cannot_be_scored_is_refused_before_any_fit(
    tmp_path, change, settings, cause
):
    with pytest.raises(InputError, match=cause):
        two_clinics(tmp_path, change(clinic(40, 1, "a")), **settings).planned()


def test_a_mirrored_radiograph_is_found_and_shows_that_the_ids_are_shared(tmp_path):
    random, samples = np.random.default_rng(0), {}
    pictures = [
        Image.fromarray(random.integers(255, size=(24, 24), dtype=np.uint8)).resize((256, 256))
        for _ in range(9)
    ]
    turned = pictures[1].transpose(Image.Transpose.FLIP_LEFT_RIGHT).rotate(8)
    listed = {
        "home": dict(zip("01234", pictures[:5], strict=True)),
        "away": dict(zip("12789", [turned, *pictures[5:]], strict=True)),
    }
    for name, by_patient in listed.items():
        rows = pd.DataFrame({"patient_id": list(by_patient), "label": list("ababa")})
        for patient, picture in by_patient.items():
            picture.save(tmp_path / f"{name}{patient}.png")
        manifest = tmp_path / f"{name}.csv"
        rows.assign(image=name + rows["patient_id"] + ".png").to_csv(manifest, index=False)
        cohort = Cohort.model_construct(manifest=manifest)
        samples[name] = ingest_cohort(cohort, manifest, tmp_path / name).samples
    folders = tmp_path / "away" / PIXELS_FOLDER, tmp_path / "home" / PIXELS_FOLDER
    originals = copied_pictures(samples["away"], samples["home"], folders)
    assert originals.to_dict() == {"away1.png": "home1.png"}
    cases = overlap(samples["away"], samples["home"], originals)
    assert list(cases["left_out"]) == ["copy", "same patient", "", "", ""]
    unproven = overlap(samples["away"], samples["home"], originals[:0])
    assert not unproven["left_out"].any() and unproven["shares_id"].sum() == 2
