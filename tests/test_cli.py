import shutil
from pathlib import Path

import pandas as pd
import pytest
from support import ROOT, Project, dentflow
from test_radiographs import DEEP, write_dicom

from dentflow.commands.init import init_project
from dentflow.commands.predict import predict
from dentflow.common.errors import InputError
from dentflow.common.results import write_csv
from dentflow.phantoms.teeth import write_tooth_cohort
from dentflow.pipeline.load import load_config

STORED = Path(__file__).parent / "data" / "models"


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
    cohorts = {"few": {"manifest": "few/manifest.csv"}, "bad": {"manifest": "bad.csv"}}
    project = Project(
        tmp_path, {"cohorts": cohorts, "studies": {n: study | {"cohort": n} for n in cohorts}}
    )
    said = dentflow("check", project.write_config(), succeeds=False)
    faults = ["gone.png does not exist", "row 2: label is empty", "too few patients for 5 folds"]
    assert all(fault in said for fault in [*faults, "not a timm model"])
    project.run("--keep-going", succeeds=False)
    assert all(fault in project.log.rpartition("Exiting because")[2] for fault in faults)


def test_formulas_stay_text_in_csv(tmp_path):
    write_csv(
        pd.DataFrame({"=head": ["=cmd()", "@x", "-2+3", "-2.5", "plain"], "n": -1.5}),
        tmp_path / "t.csv",
    )
    table = pd.read_csv(tmp_path / "t.csv")
    assert table["'=head"].tolist() == ["'=cmd()", "'@x", "'-2+3", "-2.5", "plain"]
    assert (table["n"] == -1.5).all()


@pytest.mark.parametrize(
    "folder", sorted(STORED.glob("*/*")), ids=lambda p: f"{p.parent.name}-{p.name}"
)
def test_a_model_stored_by_a_release_still_gives_its_predictions(tmp_path, folder):
    ours = predict(folder / "model", [folder / "cases.csv"], tmp_path).filter(regex="^p_|predicted")
    stored = pd.read_csv(folder / "predictions.csv", dtype={"predicted": str})
    pd.testing.assert_frame_equal(ours, stored[ours.columns], atol=1e-3)


def test_a_newer_format_and_a_wrong_folder_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"has no model\.json"):
        predict(tmp_path, [], tmp_path)
    (tmp_path / "model.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="newer dentflow"):
        predict(tmp_path, [], tmp_path)
