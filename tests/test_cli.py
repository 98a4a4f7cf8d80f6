import shutil

import pandas as pd
import pytest
from project import Project
from support import ROOT, dentflow
from test_radiographs import DEEP, write_dicom

from dentflow.commands.init import init_project
from dentflow.common.results import write_csv
from dentflow.phantoms.teeth import write_tooth_cohort
from dentflow.pipeline.load import load_config


def test_init_writes_a_manifest_from_class_folders_and_check_describes_it(tmp_path):
    table = pd.read_csv(write_tooth_cohort(tmp_path / "made", 40, shape=(64, 48)))
    for row in table.itertuples():
        (tmp_path / "project" / row.label).mkdir(parents=True, exist_ok=True)
        shutil.copy(tmp_path / "made" / row.image, tmp_path / "project" / row.label)
    assert "--patient-pattern" in dentflow("init", tmp_path / "project", succeeds=False)
    dentflow("init", tmp_path / "project", "--patient-pattern", r"^(P\d+)_")
    said = dentflow("check", tmp_path / "project" / "study.yaml")
    assert f"{len(table)} cases, 40 patients" in said and "6 networks to train" in said
    assert not (tmp_path / "project" / "results" / "assignments").exists()
    assert "exists already" in dentflow("init", tmp_path / "project", succeeds=False)


def test_init_takes_the_patient_from_dicom_and_nothing_else(tmp_path):
    (tmp_path / "in" / "Caries").mkdir(parents=True)
    write_dicom(tmp_path / "in" / "Caries" / "IM1", DEEP, PatientID="007", PatientName="Secret")
    init_project(tmp_path / "out", tmp_path / "in", None)
    assert (tmp_path / "out" / "manifest.csv").read_text().split()[1:] == [
        "../in/Caries/IM1,007,Caries"
    ]


@pytest.mark.parametrize(
    "path", sorted((ROOT / "resources" / "init").iterdir()), ids=lambda p: p.name
)
def test_the_first_configs_are_valid(path):
    assert load_config(path).studies


def test_check_lists_the_problems_of_all_cohorts_and_studies_and_so_does_the_workflow(tmp_path):
    write_tooth_cohort(tmp_path / "few", 4, shape=(64, 48))
    (tmp_path / "bad.csv").write_text("image,patient_id,label\ngone.png,1,\n")
    study = {"kind": "benchmark", "models": ["resnet51x"]}
    cohorts = {
        "few": {"manifest": "few/manifest.csv", "find_copies": False},
        "bad": {"manifest": "bad.csv"},
    }
    project = Project(
        tmp_path, {"cohorts": cohorts, "studies": {n: study | {"cohort": n} for n in cohorts}}
    )
    said = dentflow("check", project.write_config(), succeeds=False)
    faults = ["gone.png does not exist", "row 2: label is empty", "too few patients for 5 folds"]
    assert all(fault in said for fault in [*faults, "not a timm model"])
    said = dentflow("run", project.write_config(), "--keep-going", succeeds=False)
    assert all(fault in said for fault in faults[:2]) and len(said.splitlines()) < 15


def test_a_problem_that_shows_once_the_cohort_is_read_ends_the_first_run(tmp_path):
    cohorts = {"few": {"phantoms": {"patients": 4}, "find_copies": False}}
    studies = {"s": {"kind": "benchmark", "cohort": "few", "models": ["resnet18.a1_in1k"]}}
    project = Project(tmp_path, {"cohorts": cohorts, "studies": studies})
    said = dentflow("run", project.write_config(), succeeds=False)
    assert "too few patients for 5 folds" in said and "Terminating" not in said


def test_formulas_stay_text_in_csv(tmp_path):
    write_csv(
        pd.DataFrame({"=head": ["=cmd()", "@x", "-2+3", "-2.5", "plain"], "n": -1.5}),
        tmp_path / "t.csv",
    )
    table = pd.read_csv(tmp_path / "t.csv")
    assert table["'=head"].tolist() == ["'=cmd()", "'@x", "'-2+3", "-2.5", "plain"]
    assert (table["n"] == -1.5).all()
