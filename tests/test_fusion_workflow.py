"""A whole fusion study, with two backbones and four classes."""

import numpy as np
import pandas as pd
import pytest
from browser import view
from PIL import Image
from project import Project
from support import TINY_MODEL, TINY_SIZE, assert_same_probabilities

from dentflow.commands.predict import predict
from dentflow.common.files import content_hash, read_json
from dentflow.phantoms.teeth import write_tooth_cohort


@pytest.fixture(scope="module")
def project(tmp_path_factory, tiny_weights):
    folder = tmp_path_factory.mktemp("fusion") / "study"
    manifest = write_tooth_cohort(folder / "data", 60, shape=(64, 48))
    Image.fromarray(np.pad(np.ones((24, 32), bool), ((4, 36), (8, 8)))).save(folder / "crown.png")
    pd.read_csv(manifest).assign(mask="../crown.png").to_csv(manifest, index=False)
    model = {"name": TINY_MODEL, "weights": str(tiny_weights)}
    study = {
        "kind": "fusion",
        "cohort": "c",
        "models": [model | {"alias": "a"}, model | {"alias": "b", "image_size": 96}],
        "ensembles": [["a", "b"]],
        "image_size": TINY_SIZE,
        "folds": 2,
        "protocols": ["internal", "holdout"],
        "training": {"head_epochs": 1, "finetune_epochs": 1},
        "augmentation": {"views": 1},
        "reductions": ["kbest", "none"],
        "classifiers": ["xgboost"],
        "grids": {"xgboost": {"trees": [5], "depth": [2], "min_child_weight": [1]}},
        "masks": {"max_border": 0.6},
        "tta_views": ["mirror", "darker"],
        "interval_level": 0.9,
        "permutations": 10,
        "bootstraps": 100,
    }
    project = Project(
        folder,
        {
            "cohorts": {"c": {"manifest": "data/manifest.csv", "find_copies": False}},
            "studies": {"s": study},
        },
    )
    assert project.run_here()["train"] == 7
    return project


def test_all_arms_run_on_the_same_cases_and_each_has_one_headline(project):
    rows = project.table("s/predictions").query("protocol == 'internal'")
    assert rows.groupby(["model", "arm", "variant"])["sample_id"].agg(frozenset).nunique() == 1
    assert set(rows["model"]) == {"a", "b", "a + b", "plain"}
    assert rows[rows["headline"]].groupby("arm")["variant"].agg(set).to_dict() == {
        "blend": {"kbest+xgboost+tta"},
        "cnn": {"tta"},
        "embedding": {"kbest+xgboost+tta"},
        "fusion": {"kbest+xgboost+tta"},
        "radiomics": {"kbest+xgboost"},
    }
    assert len(project.table("s/permutations")) == 11
    assert (
        project.table("s/comparisons")
        .query("protocol == 'holdout' and family == 'tta'")["p_mcnemar"]
        .count()
        == 3
    )


def test_no_test_or_holdout_patient_is_in_what_a_fit_is_given(project):
    splits = project.table("s/splits").merge(
        project.table("cohorts/c/samples")[["sample_id", "group"]]
    )
    held = set(splits.query("protocol == 'holdout' and role == 'test'")["group"])
    fits = project.jobs("classify_fusion")
    assert len({(job.run.protocol, job.run.fold) for job in fits.values()}) == 4 and held
    for job in fits.values():
        tested = splits.query("protocol == @job.run.protocol and fold == @job.run.fold")
        tested = tested[tested["role"] == "test"]
        train, validation, test = (
            read_json(project.output / f.path) for f in vars(job.cases).values()
        )
        assert not {*train["group"], *validation["group"]} & {*tested["group"], *held}
        assert "label" not in test and set(test["sample_id"]) == set(tested["sample_id"])


def test_the_report_answers_its_question_first(project):
    text = view(project.output / "s" / "report.html")
    assert text.index(
        project.table("s/verdicts").query("question == 'radiomics_adds'")["sentence"].iloc[0]
    ) < text.index("it had never seen")
    assert "conditional on them" in text and "SHAP toward" in text


def test_each_backbone_and_ensemble_is_explained_and_the_level_is_the_configs(project):
    assert set(project.table("s/shap")["model"]) == {"a", "b", "a + b"}
    figures = {path.stem.partition("-")[0] for path in project.output.glob("s/paper/figures/*.png")}
    assert {"shap_summary_b", "shap_summary_a_b", "confusion_a_b", "gradcam_a_b"} <= figures
    page = (project.output / "s" / "report.html").read_text()
    assert "90% interval" in page and "95% i" not in page and "mirror and darker" in page


def test_the_result_is_given_with_and_without_the_mask_check(project):
    rows = project.table("s/predictions").query(
        "protocol == 'internal' and model == 'a' and arm == 'fusion'"
    )
    by_variant = rows.pivot(index="sample_id", columns="variant", values="p_Caries")
    assert (by_variant["kbest+xgboost+tta"] != by_variant["kbest+xgboost+tta+unchecked"]).any()
    masks = project.table("s/networks/a/internal/0/seed-0/radiomics")
    on_border = masks[masks["diagnostics_outcome"] == "on_border"]
    assert len(on_border) and on_border["original_firstorder_Mean"].isna().all()
    assert on_border["unchecked_original_firstorder_Mean"].notna().all()


def test_drawn_masks_are_a_variant_with_a_verdict_of_their_own(project):
    rows = project.table("s/predictions").query("protocol == 'internal' and model == 'a'")
    drawn = rows[rows["variant"].str.endswith("+drawn")]
    assert set(drawn["arm"]) == {"fusion", "radiomics", "blend"} and not drawn["headline"].any()
    radiomics = rows.query("arm == 'radiomics'")
    right = (radiomics["label"] == radiomics["predicted"]).groupby(radiomics["variant"]).mean()
    assert right["kbest+xgboost+drawn"] > right["kbest+xgboost"]  # the mask is on the crown
    gains = project.table("s/verdicts").query("family == 'drawn_gain' and protocol == 'internal'")
    assert (
        gains["question"].item() == "radiomics_adds" and "drawn masks" in gains["sentence"].item()
    )


@pytest.mark.parametrize("model", ["a", "a + b"])
def test_a_folds_model_gives_the_workflows_predictions(project, tmp_path, model):
    stored = project.table("s/predictions").query(
        "protocol == 'internal' and fold == '0' and arm == 'fusion'"
    )
    stored = stored[(stored["model"] == model) & (stored["variant"] == "kbest+xgboost+tta")]
    (folder,) = project.output.glob(
        f"s/classifiers/{'a' if model == 'a' else 'a_b-*'}/internal/0/seed-0"
    )
    manifest = project.subset("data/manifest.csv", stored["sample_id"][:10])
    assert_same_probabilities(predict(folder, [manifest], tmp_path), stored)


def test_a_new_grid_trains_no_network(project, monkeypatch):
    monkeypatch.setitem(project.config["studies"]["s"]["grids"]["xgboost"], "depth", [3])
    jobs = project.due()
    assert jobs["classify_fusion"] == 10
    assert jobs["train"] == jobs["embed"] == jobs["mask_features"] == 0


def test_flipped_test_labels_leave_masks_features_and_probabilities_the_same(project):
    held = project.table("s/splits").query("protocol == 'holdout' and role == 'test'")["sample_id"]
    title = "s: a, holdout fold 0, seed 0"
    trained, embedded, masked = (
        project.folder_of(rule, title) for rule in ("train", "embed", "mask_features")
    )

    def state():
        rows = project.table("s/predictions").query("protocol == 'holdout'")
        return (
            rows,
            np.load(embedded / "described.npz")["maps"],
            pd.read_parquet(masked / "radiomics.parquet"),
        )

    def flip(table):
        chosen = table["image"].isin(held)
        table.loc[chosen, "label"] = np.roll(table.loc[chosen, "label"], 1)
        return table

    (rows, maps, features), weights = state(), content_hash(trained / "weights.safetensors")
    project.edit("data/manifest.csv", flip)
    (trained / "weights.safetensors").unlink()  # so that all of it is really computed again
    jobs = project.run_here()
    assert jobs["train"] == jobs["embed"] == jobs["mask_features"] == 1
    new_rows, new_maps, new_features = state()
    assert content_hash(trained / "weights.safetensors") == weights and np.array_equal(
        maps, new_maps
    )
    pd.testing.assert_frame_equal(features, new_features)
    pd.testing.assert_frame_equal(rows.drop(columns="label"), new_rows.drop(columns="label"))
    assert (rows["label"] != new_rows["label"]).any()
