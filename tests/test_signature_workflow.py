"""Whole signature studies, on jaw phantoms and on a table."""

import re

import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk
from browser import view
from PIL import Image
from project import Project
from sklearn.metrics import roc_auc_score, roc_curve
from support import assert_same_probabilities, dentflow

from dentflow import load_model
from dentflow.commands.predict import predict
from dentflow.common.errors import InputError
from dentflow.common.files import read_json
from dentflow.phantoms.jaws import write_jaw_cohort
from dentflow.phantoms.teeth import write_tooth_cohort
from dentflow.radiomics import extract

STUDY = {
    "kind": "signature",
    "folds": 2,
    "classifiers": ["logistic_regression"],
    "selection": {"bootstraps": 20, "inner_folds": 2},
    "bootstraps": 100,
}


@pytest.fixture(scope="module")
def jaws(tmp_path_factory):
    folder = tmp_path_factory.mktemp("signature") / "my study"
    write_jaw_cohort(folder / "data", 40, spacing=2.5)
    cohort = {
        "manifest": "data/manifest.csv",
        "regions": {"upper": 1, "lower": 2},
        "clinical": ["age", "smoker"],
    }
    study = STUDY | {"cohort": "c", "positive": "stenosis", "headline_arm": "fusion"}
    study["selection"] = STUDY["selection"] | {"min_icc": 0.5}
    project = Project(folder, {"cohorts": {"c": cohort}, "studies": {"s": study}})
    assert project.run_here()["select"] == 3
    return project


@pytest.fixture(scope="module")
def tabular(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("table") / "study", np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(110, 30))).add_prefix("f")
    table = table.assign(
        ID=[f"secret{n}" for n in range(110)],
        Target=(table["f0"] + random.normal(size=110) > 0.5) * 1,
    )
    table["center"] = ["A", "B"] * 55
    folder.mkdir()
    table[:90].to_csv(folder / "t.csv", index=False)
    table[90:].to_csv(folder / "new.csv", index=False)
    study = STUDY | {
        "cohort": "c",
        "positive": "1",
        "leakage_probe": True,
        "classifiers": ["random_forest"],
    }
    study |= {
        "protocols": ["internal", "cross_center", "holdout"],
        "grids": {"random_forest": {"trees": [20]}},
    }
    cohort = {"table": "t.csv", "columns": {"patient_id": "ID", "label": "Target"}}
    project = Project(folder, {"cohorts": {"c": cohort}, "studies": {"s": study}})
    project.run_here()
    return project


def test_features_are_the_librarys_and_metrics_scikit_learns(jaws):
    row = jaws.table("cohorts/c/features").iloc[0]
    image, mask = (
        sitk.ReadImage(jaws.folder / "data" / "scans" / f"J0000{end}")
        for end in (".nii", "_jaws.nii.gz")
    )
    expected = extract(image, mask, label=2, bin_count=32)
    assert {name: row[f"lower_{name}"] for name in expected} == pytest.approx(expected)
    metrics = jaws.table("s/metrics").query(
        "metric == 'auc' and scope == 'pooled' and `class` == ''"
    )
    aucs = {
        arm: roc_auc_score(r["label"], r["p_stenosis"])
        for arm, r in jaws.table("s/predictions").groupby("arm")
    }
    assert (
        metrics.groupby("arm")["estimate"].first().to_dict() == pytest.approx(aucs)
        and len(aucs) == 4
    )


def test_the_report_and_the_papers_files(jaws):
    text = view(jaws.output / "s" / "report.html")
    assert all(
        part in text
        for part in ("Synthetic", "Table 1", "Nogueira", "Decision curves", "(clinical)")
    )
    paper = jaws.output / "s" / "paper"
    assert {path.suffix for path in paper.glob("figures/decision_curves.*")} == {".png", ".pdf"}
    assert "20 patient bootstraps" in (paper / "methods.txt").read_text()
    assert pd.read_csv(paper / "checklist-clear.csv")["status"].nunique() == 3
    behind = jaws.table("s/verdicts").query("question == 'beats_plain'")["estimate"].item() < 0
    assert ("kind: auto" in text) == behind
    assert set(jaws.table("s/subgroups")["by"]) == {"center", "sex", "age"}


def test_a_folds_model_gives_the_workflows_predictions_from_the_scans(jaws, tmp_path):
    stored = jaws.table("s/predictions").query("fold == '0' and headline and arm == 'fusion'")
    manifest = jaws.subset("data/manifest.csv", stored["sample_id"][:4])
    dentflow(
        "predict",
        jaws.output / "s/classifiers/logistic_regression/internal/0/seed-0",
        manifest,
        "--output",
        tmp_path,
    )
    assert_same_probabilities(pd.read_csv(tmp_path / "predictions.csv"), stored)
    assert "SHAP toward" in view(tmp_path / "index.html")


def test_table_one_counts_each_patient_once_and_keeps_the_holdout_apart(tabular):
    held = tabular.table("s/splits").query("protocol == 'holdout'")["role"].value_counts()
    for name, role in {"table_1": "train", "table_1_holdout": "test"}.items():
        heads = " ".join(pd.read_csv(tabular.output / "s" / "paper" / "tables" / f"{name}.csv"))
        assert sum(map(int, re.findall(r"n = (\d+)", heads))) == held[role]


def test_each_centre_is_judged_against_a_control_that_stays_out_of_the_results(tabular):
    gaps = tabular.table("s/verdicts").query("question == 'centre_gap'")
    assert set(gaps["center"]) == {"A", "B", "mean"} and gaps["p"].notna().all()
    assert "yes" not in set(gaps["answer"])  # the two centres are alike
    assert set(tabular.table("s/control_predictions")["fold"]) == {"A-1", "A-2", "B-1", "B-2"}
    assert {"MCC", "Recall of 1"} <= set(pd.read_csv(tabular.output / "s/paper/tables/centers.csv"))


def test_the_saved_threshold_is_youdens_on_the_out_of_fold_probabilities(tabular):
    rows = tabular.table("s/predictions").query("headline and protocol == 'internal'")
    false, true, _ = roc_curve(rows["label"] == "1", rows["p_1"])
    threshold = read_json(tabular.output / "s" / "model" / "model.json")["calibration"]["threshold"]
    called = (rows["p_1"] >= threshold).groupby(rows["label"]).mean()
    assert called["1"] - called["0"] == pytest.approx((true - false).max())
    assert f"a probability of {threshold:.3f}" in (tabular.output / "s/model/card.md").read_text()


def test_the_probe_stays_in_its_own_table(tabular):
    assert set(tabular.table("s/predictions")["protocol"]) == {
        "internal",
        "cross_center",
        "holdout",
    }
    probe = (
        tabular.table("s/leakage_probe").query("metric == 'auc'").set_index("result")["estimate"]
    )
    honest = tabular.table("s/metrics").query(
        "protocol == 'internal' and scope == 'pooled' and metric == 'auc'"
    )
    assert probe["honest"] == honest["estimate"].iloc[0]
    assert probe["inflation"] == pytest.approx(probe["leaky"] - probe["honest"])
    assert "wrong on purpose" in view(tabular.output / "s" / "report.html")


def test_the_final_model_validates_on_new_rows_and_refuses_its_own(tabular, tmp_path):
    model, columns = tabular.output / "s" / "model", {"patient_id": "ID", "label": "Target"}
    rows = predict(model, [tabular.folder / "new.csv"], tmp_path, columns)
    auc = pd.read_csv(tmp_path / "metrics.csv").query("metric == 'auc'")["estimate"].iloc[0]
    assert auc == pytest.approx(roc_auc_score(rows["label"], rows["p_1"]))
    with pytest.raises(InputError, match="trained on these"):
        predict(model, [tabular.folder / "t.csv"], tmp_path, columns)
    assert not any(b"secret" in path.read_bytes() for path in model.iterdir())


def test_the_model_remembers_its_column_names_and_keeps_the_patients(tabular, tmp_path):
    model, new = tabular.output / "s" / "model", pd.read_csv(tabular.folder / "new.csv")
    rows = predict(model, [tabular.folder / "new.csv"], tmp_path, explain=False)
    assert list(rows["label"]) == list(new["Target"].astype(str))
    assert (tmp_path / "metrics.csv").exists()
    twice = pd.concat([new[:1], new[1:2].assign(ID=new["ID"][0])]).drop(columns="Target")
    for table in (twice, twice.rename(columns={"ID": "patient_id"})):
        rows = load_model(model).predict(table.assign(sample_id=["left", "right"]))
        assert rows[["sample_id", "patient_id"]].to_numpy().tolist() == [
            [side, new["ID"][0]] for side in ("left", "right")
        ]


def test_radiographs_with_one_plain_mask_make_a_signature_too(tmp_path):
    table = pd.read_csv(write_tooth_cohort(tmp_path, 20, shape=(64, 48)))
    Image.fromarray(np.pad(np.full((40, 24), 255, np.uint8), 12)).save(tmp_path / "mask.png")
    table.assign(mask="mask.png").to_csv(tmp_path / "manifest.csv", index=False)
    study = STUDY | {"cohort": "c", "positive": "Crowned", "smote": False}
    project = Project(
        tmp_path, {"cohorts": {"c": {"manifest": "manifest.csv"}}, "studies": {"s": study}}
    )
    project.run_here()
    assert project.table("cohorts/c/features").filter(regex="^original_").shape == (len(table), 102)
    assert project.table("s/splits").query("role == 'test'")["sample_id"].is_unique


def test_an_empty_selection_is_a_result(tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(40, 50))).add_prefix("f").assign(label=["a", "b"] * 20)
    table.to_csv(tmp_path / "t.csv", index=False)
    study = STUDY | {
        "cohort": "c",
        "positive": "b",
        "selection": {"bootstraps": 20, "min_frequency": 0.99},
    }
    project = Project(
        tmp_path,
        {
            "cohorts": {"c": {"table": "t.csv", "each_row_is_a_patient": True}},
            "studies": {"s": study},
        },
    )
    project.run_here()
    assert not project.table("s/selection")["selected"].any()
    page = (project.output / "s" / "report.html").read_text()
    assert "no stable signature" in page and "In 2 of 2 folds the signature was empty" in page
    assert project.answer("beats_chance") == project.answer("below_chance") == "unclear"
    assert project.table("s/verdicts").query("question == 'beats_chance'")["high"].item() > 0.65
    assert "did better" not in page and "Check whether labels are swapped" not in page
    assert project.answer("beats_plain") == "unclear"
    cases = tmp_path / "new.csv"
    table.drop(columns="label").to_csv(cases, index=False)
    assert predict(project.output / "s" / "model", [cases], tmp_path / "out")["p_b"].nunique() == 1


def test_where_the_plain_baseline_wins_the_report_says_so_and_points_to_auto(tmp_path):
    """Many weak features: none is chosen steadily, yet together they tell the classes apart."""
    random, labels = np.random.default_rng(0), np.arange(160) % 2
    table = pd.DataFrame(random.normal(size=(160, 30)) + 0.6 * labels[:, None]).add_prefix("f")
    table.assign(label=labels).to_csv(tmp_path / "t.csv", index=False)
    selection = {"bootstraps": 10, "inner_folds": 2, "min_frequency": 0.99, "max_correlation": 0.05}
    study = STUDY | {"cohort": "c", "positive": "1", "selection": selection}
    cohort = {"table": "t.csv", "each_row_is_a_patient": True}
    project = Project(tmp_path, {"cohorts": {"c": cohort}, "studies": {"s": study}})
    project.run_here()
    assert project.answer("beats_plain") == "no"
    for page in ("s/report.html", "index.html"):
        text = (project.output / page).read_text()
        assert "did worse than the plain baseline" in text and "kind: auto" in text
