"""The real workflow on a small cohort with awkward names, and what runs again after each change."""

import os
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.metrics import f1_score
from support import TINY_MODEL, TINY_SIZE, Project

from dentflow.common.files import content_hash
from dentflow.phantoms.teeth import write_tooth_cohort

HOSTILE_LABEL = "<script>$x$"
HOSTILE_CENTER = "../{a} $(touch pwned) 'b'"


@pytest.fixture(scope="module")
def finished(tmp_path_factory, tiny_weights):
    folder = tmp_path_factory.mktemp("benchmark") / "my study"
    manifest = write_tooth_cohort(folder / "data", 60, shape=(64, 48))
    renamed = {"label": {"Caries": HOSTILE_LABEL}, "center": {"South": HOSTILE_CENTER}}
    pd.read_csv(manifest).replace(renamed).to_csv(manifest, index=False)
    study = {
        "kind": "benchmark",
        "cohort": "teeth",
        "models": [{"name": TINY_MODEL, "weights": str(tiny_weights)}],
        "image_size": TINY_SIZE,
        "folds": 2,
        "protocols": ["internal", "cross_center", "holdout"],
        "cross_center_seeds": [0],
        "training": {"head_epochs": 1, "finetune_epochs": 1},
        "augmentation": {"views": 2},
        "bootstraps": 100,
    }
    project = Project(
        folder, {"cohorts": {"teeth": {"manifest": "data/manifest.csv"}}, "studies": {"s": study}}
    )
    assert project.run()["train"] == 6
    return project


@pytest.fixture
def project(finished, tmp_path):
    return finished.copy_to(tmp_path / "copy")


def weights(project):
    paths = (project.output / "s" / "networks").rglob("weights.safetensors")
    return {
        "/".join(path.parts[-5:-1]): (content_hash(path), path.stat().st_mtime_ns) for path in paths
    }


def retrained(project, before):
    return {name for name, state in weights(project).items() if before.get(name) != state}


def only_internal(project):
    project.config["studies"]["s"]["protocols"].remove("cross_center")


def test_tables_hold_each_test_sample_once_and_agree_with_scikit_learn(finished):
    predictions, splits = finished.table("s/predictions"), finished.table("s/splits")
    key = ["protocol", "fold", "sample_id"]
    tested = splits.query("role == 'test'")[key].sort_values(key, ignore_index=True)
    pd.testing.assert_frame_equal(predictions[key].sort_values(key, ignore_index=True), tested)
    assert np.allclose(predictions.filter(regex="^p_").sum(axis=1), 1)
    metrics = finished.table("s/metrics").query("metric == 'macro_f1' and scope == 'pooled'")
    for row in metrics.itertuples():
        rows = predictions[predictions["protocol"] == row.protocol]
        assert row.estimate == pytest.approx(
            f1_score(rows["label"], rows["predicted"], average="macro")
        )
        assert row.low < row.estimate < row.high
    assert len(metrics) == 3
    assert finished.table("s/history").groupby(["protocol", "fold"])["kept"].sum().eq(1).all()


def test_the_report_is_self_contained_and_users_text_stays_text(finished):
    page = (finished.output / "s" / "report.html").read_text()
    assert "Synthetic data" in page and "&lt;script&gt;" in page and "<script" not in page
    assert set(re.findall(r'(?:src|href)="(data:|#|[^"]*)', page)) == {"data:", "#"}
    assert "hold-out so far: 1." in page
    assert not list(finished.folder.parent.rglob("pwned"))
    assert finished.log.count("Report: ") == 1


def test_nothing_touching_and_reordering_train_nothing(project):
    for path in (project.folder / "data").rglob("*.*"):
        path.touch()
    project.edit("data/manifest.csv", lambda table: table.iloc[::-1])
    jobs = project.rerun()
    assert jobs["ingest"] == 1 and jobs["train"] == jobs["score"] == jobs["bank"] == 0
    assert not project.rerun()


def test_changed_test_labels_leave_that_folds_weights_alone(project):
    only_internal(project)
    before = weights(project)
    tested = project.table("s/splits").query(
        "protocol == 'internal' and fold == '0' and role == 'test'"
    )

    def rotate_labels(table):
        chosen = table["image"].isin(tested["sample_id"])
        table.loc[chosen, "label"] = np.roll(table.loc[chosen, "label"], 1)
        return table

    project.edit("data/manifest.csv", rotate_labels)
    project.rerun()
    fold_0, fold_1 = (f"{TINY_MODEL}/internal/{fold}/seed-0" for fold in "01")
    assert retrained(project, before) == {fold_1} | {
        f"{TINY_MODEL}/{run}/seed-0" for run in ("holdout/0", "final/all")
    }
    assert weights(project)[fold_1][0] != before[fold_1][0]

    (project.output / "s" / "networks" / fold_0 / "weights.safetensors").unlink()
    jobs = project.rerun()
    assert jobs["train"] == 1 and jobs["bank"] == 0
    assert weights(project)[fold_0][0] == before[fold_0][0]


def test_a_backdated_image_in_one_centre_keeps_the_other_centres_network(project):
    before = weights(project)
    splits = project.table("s/splits").query("protocol == 'cross_center'")
    path = (
        project.folder
        / "data"
        / splits.query("fold == 'North' and role == 'test'")["sample_id"].iloc[0]
    )
    Image.open(path).rotate(180).save(path)
    os.utime(path, (0, 0))
    project.rerun()
    external = {name.split("/")[2] for name in retrained(project, before) if "cross_center" in name}
    assert len(external) == 1 and "North" not in external


def test_a_new_model_seed_or_setting_runs_only_its_own_jobs(project):
    only_internal(project)
    study, before = project.config["studies"]["s"], weights(project)
    study["models"].append(study["models"][0] | {"alias": "second"})
    assert project.rerun()["train"] == 3
    assert {name.split("/")[0] for name in retrained(project, before)} == {"second"}
    assert project.table("s/predictions")["model"].nunique() == 2

    before = weights(project)
    study["models"][1]["training"] = {"finetune_epochs": 0}
    assert project.rerun()["bank"] == 0
    assert {name.split("/")[0] for name in retrained(project, before)} == {"second"}

    before = weights(project)
    study["models"].pop()
    study["seeds"] = [0, 1]
    assert project.rerun()["train"] == 3
    assert {name.split("/")[-1] for name in retrained(project, before)} == {"seed-1"}


def test_one_result_can_be_asked_for_from_scratch(project):
    expected = weights(project)[f"{TINY_MODEL}/internal/1/seed-0"][0]
    shutil.rmtree(project.output)
    project.target = f"s/networks/{TINY_MODEL}/internal/1/seed-0/predictions.parquet"
    assert project.run()["train"] == 1
    assert [own[0] for own in weights(project).values()] == [expected]


def test_a_leak_in_the_splits_stops_the_run(project):
    splits = project.table("s/splits").merge(
        project.table("cohorts/teeth/samples")[["sample_id", "patient_id"]]
    )
    tests = splits.query("protocol == 'internal' and role == 'test'")
    leaked = tests[tests["patient_id"].duplicated()].index[0]
    splits.loc[leaked, "role"] = "train"
    splits.drop(columns="patient_id").to_parquet(project.output / "s" / "splits.parquet")
    project.config["studies"]["s"]["seeds"] = [5]
    # A copy is ingested again, which would repair the splits; leave those rules out.
    allowed = ["--allowed-rules", "all", "check_splits", "train", "score", "collect"]
    assert project.run(*allowed, succeeds=False)["train"] == 0
    assert f"patient {splits.loc[leaked, 'patient_id']!r} is in 'test', 'train'" in project.log
