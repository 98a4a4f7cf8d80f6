"""A folder that dentflow 0.2.0 wrote, with its figures emptied and its pages' pictures cut out."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml
from project import Project
from support import assert_same_probabilities

import dentflow

STORED = Path(__file__).parent / "data" / "folder-0.2.0.tar.xz"


@pytest.fixture
def project(tmp_path):
    shutil.unpack_archive(STORED, tmp_path, filter="data")
    return Project(tmp_path, yaml.safe_load((tmp_path / "study.yaml").read_text()))


def test_its_tables_open_and_its_models_predict_the_same(project):
    results = dentflow.load_results(project.output / "s")
    assert len(results.metrics) and results.verdicts.empty
    model = dentflow.load_model(
        project.output / "s/classifiers/logistic_regression/internal/0/seed-0"
    )
    stored = results.predictions.query("protocol == 'internal' and fold == '0'")
    predicted = model.predict(project.folder / "t.csv")
    assert_same_probabilities(predicted[predicted["sample_id"].isin(stored["sample_id"])], stored)


def test_a_run_keeps_its_folds_and_the_users_files_and_is_no_second_look(project):
    study, splits = project.output / "s", project.table("s/splits")
    for name in ("paper/letter.txt", "paper/methods.txt", "model/card.md"):
        (study / name).write_text("mine")
    project.run_here()
    pd.testing.assert_frame_equal(project.table("s/splits"), splits)
    kept = {
        str(path.relative_to(study))
        for path in study.rglob("*.*")
        if path.is_file() and path.read_bytes() == b"mine"
    }
    assert kept == {"paper/letter.txt", "paper/methods.edited-1.txt", "model/card.edited-1.md"}
    assert not (study / "plan").exists() and not (study / "selection").exists()
    assert project.answer("holdout_independent") == "yes"


def test_a_change_after_the_upgrade_is_a_second_look(project):
    project.config["studies"]["s"]["smote"] = False
    project.run_here()
    assert "scored 2 times" in (project.output / "s" / "report.html").read_text()
