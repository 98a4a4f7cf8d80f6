"""Whole studies with the options that the other studies leave at their defaults."""

import pandas as pd
import pytest
from browser import view
from project import Project
from sklearn.metrics import roc_auc_score
from support import TINY_MODEL, TINY_SIZE, assert_same_probabilities

from dentflow.commands.predict import predict
from dentflow.phantoms.teeth import write_tooth_cohort


@pytest.fixture(scope="module")
def project(tmp_path_factory, tiny_weights):
    folder = tmp_path_factory.mktemp("options") / "study"
    write_tooth_cohort(folder / "data", 60, shape=(64, 48))
    model = {"name": TINY_MODEL, "weights": str(tiny_weights)}
    shared = {
        "cohort": "c",
        "image_size": TINY_SIZE,
        "protocols": ["cross_center"],
        "training": {"head_epochs": 0, "finetune_epochs": 1},
        "augmentation": {"views": 1},
        "bootstraps": 100,
    }
    best = {
        "kind": "benchmark",
        "models": [model | {"alias": "coarse", "image_size": 32}, model],
        "reference": "best",
        "cross_center_seeds": [0],
    }
    fusion = {
        "kind": "fusion",
        "positive": "Crowned",
        "models": [model],
        "seeds": [3, 1],
        "tta": False,
        "reductions": ["pca"],
        "classifiers": ["random_forest"],
        "grids": {"random_forest": {"trees": [10], "depth": [2, 4]}},
        "masks": {"zero_fill": True, "max_border": 0.5},
        "permutations": 5,
    }
    studies = {"best": shared | best, "fusion": shared | fusion}
    project = Project(
        folder,
        {
            "cohorts": {"c": {"manifest": "data/manifest.csv", "find_copies": False}},
            "studies": studies,
        },
    )
    project.run_here()
    return project


def test_the_best_reference_is_chosen_on_validation_patients(project):
    kept = project.table("best/history").query("kept")
    chosen = kept.loc[kept.groupby("fold")["validation_macro_f1"].idxmax()].set_index("fold")
    marked = project.table("best/predictions").query("headline").groupby("fold")["model"].agg(set)
    assert marked.to_dict() == {fold: {name} for fold, name in chosen["model"].items()}
    assert "Across centres" in view(project.output / "best" / "report.html")


def test_a_metric_is_averaged_over_seeds(project):
    rows = project.table("fusion/predictions").query("arm == 'fusion' and headline")
    assert set(rows["variant"]) == {"pca+random_forest"} and set(rows["seed"]) == {1, 3}
    aucs = [
        roc_auc_score(own["label"] == "Crowned", own["p_Crowned"])
        for _, own in rows.groupby("seed")
    ]
    pooled = project.table("fusion/metrics").query(
        "arm == 'fusion' and headline and scope == 'pooled' and metric == 'auc' and `class` == ''"
    )
    assert pooled["estimate"].item() == pytest.approx(pd.Series(aucs).mean())
    assert "gives zeros" in view(project.output / "fusion" / "report.html")


def test_a_model_with_pca_and_zero_fill_gives_the_workflows_predictions(project, tmp_path):
    stored = project.table("fusion/predictions").query(
        "arm == 'fusion' and headline and fold == 'North' and seed == 1"
    )
    folder = project.output / "fusion" / "classifiers" / TINY_MODEL / "cross_center" / "North"
    manifest = project.subset("data/manifest.csv", stored["sample_id"])
    predicted = predict(folder / "seed-1", [manifest], tmp_path, explain=False)
    assert predicted["mask"].nunique() > 1
    assert_same_probabilities(predicted, stored)
