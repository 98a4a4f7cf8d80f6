"""What a finished benchmark leaves behind."""

import re
import shutil

import lxml.html
import numpy as np
import pandas as pd
import pytest
from browser import view
from PIL import Image
from project import Project
from pypdf import PdfReader
from support import ROOT, TINY_MODEL, TINY_SIZE, assert_same_probabilities, dentflow

from dentflow.commands.predict import predict
from dentflow.common.errors import InputError
from dentflow.common.files import content_hash, read_json
from dentflow.phantoms.teeth import write_tooth_cohort

FOLD = f"s/networks/{TINY_MODEL}/internal/0/seed-0"


@pytest.fixture(scope="module")
def project(tmp_path_factory, tiny_weights):
    folder = tmp_path_factory.mktemp("outputs") / "study"
    manifest = write_tooth_cohort(folder / "data", 70, shape=(96, 72))
    table = pd.read_csv(manifest)
    table[table["patient_id"] >= "P0055"].to_csv(manifest.with_name("new.csv"), index=False)
    table = table[table["patient_id"] < "P0055"]
    Image.open(folder / "data" / table["image"][0]).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(
        folder / "data" / "copy.png"
    )
    pd.concat([table, table[:1].assign(image="copy.png", patient_id="P9999")]).to_csv(
        manifest, index=False
    )
    study = {
        "kind": "benchmark",
        "cohort": "c",
        "models": [{"name": TINY_MODEL, "weights": str(tiny_weights)}],
        "image_size": TINY_SIZE,
        "folds": 2,
        "training": {"finetune_epochs": 2},
        "augmentation": {"views": 2},
        "bootstraps": 100,
        "leakage_probe": True,
    }
    project = Project(
        folder, {"cohorts": {"c": {"manifest": "data/manifest.csv"}}, "studies": {"s": study}}
    )
    project.log = dentflow("run", project.write_config(), "--cores", "2")
    return project


def test_the_pages(project):
    text = view(project.output / "s" / "report.html")
    assert "P9999" in text and "Shortcuts" in text and "wrong on purpose" in text
    assert "The full report" in view(project.output / "index.html")


def test_the_command_ends_on_the_headline_and_leaves_snakemakes_lines_in_a_log(project):
    assert len(project.log.splitlines()) < 20 and "jobid" not in project.log
    assert (
        "s (synthetic data): " in project.log
        and str(project.output / "s" / "report.html") in project.log
    )
    (log,) = (project.output / "logs").glob("snakemake-*.log")
    assert "Finished jobid" in log.read_text()


def test_the_dag_report_leads_from_a_table_to_a_networks_settings_and_code(project):
    path = project.output / "dag-report.html"
    text, page = view(path), lxml.html.parse(path).getroot()
    assert "<function" not in text and "printf" not in text and '\\"' not in text
    (job,) = page.xpath('//tr[td="s/metrics.parquet"]//a/@href')
    for rule in ("collect_predictions", "score", "train"):
        links = page.get_element_by_id(job[1:]).xpath(".//li/a/@href")
        job = next(link for link in links if link.startswith(f"#{rule}-"))
    training = page.get_element_by_id(job[1:])
    assert (
        "finetune_epochs: 2" in training.text_content()
        and " cases (hash " in training.text_content()
    )
    (script,) = training.xpath('.//a[.="its code"]/@href')
    code = (ROOT / "workflow" / "scripts" / "train.py").read_text()
    assert page.get_element_by_id(script[1:]).text_content() == code


def test_what_is_made_for_sharing_names_no_patient_and_no_file(project, tmp_path):
    project.run("--report", tmp_path / "report.zip")
    shutil.unpack_archive(tmp_path / "report.zip", tmp_path / "report")
    study = project.output / "s"
    folders = [study / "paper", study / "model", tmp_path / "report"]
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    assert any(path.name == "metrics.parquet" for path in files)
    texts = {
        path: "".join(page.extract_text() for page in PdfReader(path).pages)
        if path.suffix == ".pdf"
        else path.read_bytes().decode("latin-1")
        for path in [*files, study / "provenance.json", project.output / "dag-report.html"]
        if path.suffix != ".png"
    }
    planted = re.compile(r"P9999|P00[0-5]\d|copy\.png")
    assert planted.search((study / "report.html").read_text())
    assert not [path for path, text in texts.items() if planted.search(text)]

    key = pd.read_csv(
        project.output / "cohorts" / "c" / "case-numbers.csv", index_col="case_number"
    )
    (pair,) = pd.read_csv(study / "paper" / "tables" / "copies.csv").to_numpy()[:, :2]
    assert set(key.loc[pair, "patient_id"]) == {"P0000", "P9999"}
    pictured = re.findall(r"case (\d{7})", texts[study / "paper" / "figures" / "gradcam.pdf"])
    assert pictured and set(map(int, pictured)) <= set(key.index)


def test_the_probe_splits_patients_and_stays_out_of_the_results(project):
    samples = project.table("cohorts/c/samples")[["sample_id", "patient_id"]]
    tested = (
        pd.read_parquet(project.folder_of("split", "s") / "other-splits.parquet")
        .query("protocol == 'probe' and role == 'test'")
        .merge(samples)
    )
    assert tested.groupby("patient_id")["fold"].nunique().max() == 2
    assert {*project.table("s/splits")["protocol"], *project.table("s/metrics")["protocol"]} == {
        "internal"
    }
    assert set(project.table("s/leakage_probe")["result"]) == {"honest", "leaky", "inflation"}


def test_provenance_names_inputs_weights_versions_and_jobs(project):
    record = read_json(project.output / "s" / "provenance.json")
    assert record["inputs"]["sha256"] == content_hash(project.folder / "data" / "manifest.csv")
    assert record["weights"][f"{FOLD}/weights.safetensors"] == content_hash(
        project.output / FOLD / "weights.safetensors"
    )
    assert record["config"]["studies"]["s"]["models"][0]["training"]["head_epochs"] == 3
    assert {"torch", "timm", "dentflow"} <= record["packages"].keys()
    assert sum(job["rule"] == "train" and job["seconds"] > 0 for job in record["jobs"]) == 5


def test_a_folds_model_gives_the_workflows_predictions(project, tmp_path):
    stored = project.table("s/predictions").query("fold == '0' and headline")
    manifest = project.subset("data/manifest.csv", stored["sample_id"])
    assert_same_probabilities(predict(project.output / FOLD, [manifest], tmp_path), stored)


def test_the_final_model_stands_alone_and_flags_strange_images(project, tmp_path):
    model = shutil.copytree(project.output / "s" / "model", tmp_path / "model")
    assert not any(b"P0001" in path.read_bytes() for path in model.iterdir())
    (tmp_path / "in").mkdir()
    Image.fromarray((np.indices((96, 72)).sum(axis=0) // 6 % 2 * 255).astype(np.uint8)).save(
        tmp_path / "in" / "<b>.png"
    )
    teeth = [
        project.folder / "data" / name
        for name in pd.read_csv(project.folder / "data" / "new.csv")["image"]
    ]
    dentflow(
        "predict", model, tmp_path / "in", *teeth, "--output", tmp_path / "out", HF_HUB_OFFLINE="1"
    )
    flags = pd.read_csv(tmp_path / "out" / "predictions.csv")["unlike_training"]
    assert flags[0] and flags[1:].mean() < 0.25
    assert "<b>.png" in view(tmp_path / "out" / "index.html")


def test_validation_gives_metrics_but_refuses_a_training_image_even_re_encoded(project, tmp_path):
    model, data = project.output / "s" / "model", project.folder / "data"
    rows = predict(model, [data / "new.csv"], tmp_path)
    accuracy = (
        pd.read_csv(tmp_path / "metrics.csv").query("metric == 'accuracy'")["estimate"].item()
    )
    assert accuracy == pytest.approx((rows["label"] == rows["predicted"]).mean())
    assert "External validation" in view(tmp_path / "index.html")
    Image.open(data / "images" / "P0002_0.png").save(tmp_path / "again.jpg", quality=90)
    (tmp_path / "m.csv").write_text("image,label\nagain.jpg,Healthy\n")
    with pytest.raises(InputError, match=r"(?s)trained on these.*again\.jpg"):
        predict(model, [tmp_path / "m.csv"], tmp_path / "refused")
    assert not (tmp_path / "refused").exists()
