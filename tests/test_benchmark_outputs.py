"""What a finished benchmark leaves behind, and what it does when its run is cut short."""

import os
import resource
import shutil
import signal
import subprocess
import time

import numpy as np
import pandas as pd
import psutil
import pytest
from browser import view
from PIL import Image
from support import ROOT, TINY_MODEL, TINY_SIZE, Project, assert_same_probabilities, dentflow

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
        "training": {"finetune_epochs": 20, "patience": 20},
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
    assert "patient-bootstrap interval" in (project.output / "dag-report.html").read_text()


def test_the_probe_splits_patients_and_stays_out_of_the_results(project):
    samples = project.table("cohorts/c/samples")[["sample_id", "patient_id"]]
    tested = (
        project.table("s/plan/other-splits")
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
    stored = project.table("s/predictions").query("fold == '0'")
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


def test_a_killed_training_resumes_to_the_same_weights(project):
    weights = project.output / FOLD / "weights.safetensors"
    expected, log = (
        content_hash(weights),
        project.output / f"logs/s/{TINY_MODEL}/train-internal-0-0.log",
    )
    weights.unlink()
    log.unlink()
    with subprocess.Popen(
        project.command(), stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    ) as snakemake:
        while snakemake.poll() is None and not (log.exists() and "epoch 4 " in log.read_text()):
            time.sleep(0.01)
        for job in psutil.Process(snakemake.pid).children(recursive=True):
            job.send_signal(signal.SIGKILL)
    assert snakemake.returncode and not weights.exists()
    assert project.rerun()["train"] == 1 and "resuming after epoch" in project.log
    assert content_hash(weights) == expected and not list(weights.parent.glob("*unfinished*"))


def test_a_full_disk_leaves_no_half_written_result(project):
    weights = project.output / FOLD / "weights.safetensors"
    expected, room = content_hash(weights), weights.stat().st_size // 2
    weights.unlink()
    done = subprocess.run(
        project.command(),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
    )
    assert done.returncode and os.strerror(27) in done.stdout + done.stderr
    assert not list(weights.parent.glob("*weights*")) and not list(weights.parent.glob(".*"))
    assert project.rerun()["train"] == 1 and content_hash(weights) == expected


def test_report_code_trains_nothing_and_training_code_trains(project, tmp_path):
    changed = project.copy_to(tmp_path / "study")
    changed.root = shutil.copytree(
        ROOT, tmp_path / "code", ignore=shutil.ignore_patterns(".*", "results", "tests")
    )
    changed.config["studies"]["s"]["leakage_probe"] = False
    changed.run()

    def edit(module):
        with (changed.root / "src" / "dentflow" / module).open("a") as file:
            file.write("# changed\n")

    edit("report/words.py")
    assert set(changed.run()) == {"report", "package", "index", "all"}
    edit("cnn/train.py")
    assert changed.rerun()["train"] == 3
