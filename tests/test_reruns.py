"""The real workflow on small cohorts with awkward names, and each row of "What runs again".

The tests change one project in turn, each on top of the last.
"""

import html
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
import SimpleITK as sitk
from PIL import Image
from project import SMALL_SIGNATURE, Project, fitting, small_benchmark
from sklearn.metrics import f1_score
from support import TINY_MODEL, dentflow

from dentflow.common.errors import InputError
from dentflow.common.files import content_hash
from dentflow.phantoms.jaws import write_jaw_cohort
from dentflow.phantoms.teeth import write_tooth_cohort
from dentflow.pipeline.lock import lock_output

HOSTILE_LABEL = "<script>$x$"
HOSTILE_CENTER = "../{a} $(touch pwned) 'b'"
REPORTED = [("internal", 0), ("internal", 1), ("holdout", 0)]
FOLD = f"s/networks/{TINY_MODEL}/internal/0/seed-0"


def network(protocol, fold, model=TINY_MODEL, seed=0):
    return f"s: {model}, {protocol} fold {fold}, seed {seed}"


@pytest.fixture(scope="module")
def project(tmp_path_factory, tiny_weights):
    folder = tmp_path_factory.mktemp("reruns") / "my {study}"
    manifest = write_tooth_cohort(folder / "teeth", 48, shape=(64, 48))
    renamed = {"label": {"Caries": HOSTILE_LABEL}, "center": {"South": HOSTILE_CENTER}}
    pd.read_csv(manifest).replace(renamed).to_csv(manifest, index=False)
    write_jaw_cohort(folder / "jaws", 30, spacing=2.5)
    benchmark = {"protocols": ["internal", "cross_center", "holdout"], "cross_center_seeds": [0]}
    config = {
        "output": "out {0}",
        "cohorts": {
            "teeth": {"manifest": "teeth/manifest.csv", "find_copies": False},
            "jaws": {"manifest": "jaws/manifest.csv", "regions": {"lower": 2}},
        },
        "studies": {
            "s": small_benchmark(tiny_weights) | benchmark | {"cohort": "teeth"},
            "j": SMALL_SIGNATURE | {"cohort": "jaws", "positive": "stenosis"},
        },
    }
    project = Project(folder, config)
    jobs = project.run()
    assert (jobs["train"], jobs["select"]) == (10, 3)
    assert project.log.count("Report: ") == 2
    return project


def sample_tested_in(project, study, fold="0", protocol="internal"):
    splits = project.table(f"{study}/splits")
    return splits.query("protocol == @protocol and fold == @fold and role == 'test'")[
        "sample_id"
    ].iloc[0]


def test_tables_hold_each_test_sample_once_and_agree_with_scikit_learn(project):
    predictions, splits = (
        project.table("s/predictions").query("headline"),
        project.table("s/splits"),
    )
    key = ["protocol", "fold", "sample_id"]
    tested = splits.query("role == 'test'")[key].sort_values(key, ignore_index=True)
    pd.testing.assert_frame_equal(predictions[key].sort_values(key, ignore_index=True), tested)
    assert np.allclose(predictions.filter(regex="^p_").sum(axis=1), 1)
    metrics = project.table("s/metrics").query(
        "headline and metric == 'macro_f1' and scope == 'pooled'"
    )
    for row in metrics.itertuples():
        rows = predictions[predictions["protocol"] == row.protocol]
        assert row.estimate == pytest.approx(
            f1_score(rows["label"], rows["predicted"], average="macro")
        )
        assert row.low < row.estimate < row.high
    assert len(metrics) == 3
    assert project.table("s/history").groupby(["protocol", "fold"])["kept"].sum().eq(1).all()


def test_the_report_is_self_contained_and_users_text_stays_text(project):
    page = (project.output / "s" / "report.html").read_text()
    assert (
        "Synthetic data" in page and "&lt;script&gt;" in page and page.count("<script") == 2
    )  # ours, and its data
    assert "<script" not in (project.output / "dag-report.html").read_text()
    assert set(re.findall(r'(?:src|href)="(data:|#|paper/|[^"]*)', page)) == {
        "data:",
        "#",
        "paper/",
    }
    assert project.answer("holdout_independent") == "yes"
    across = project.table("s/verdicts").query("protocol == 'cross_center'").set_index("question")
    assert across.loc["beats_plain", "sentence"] in html.unescape(page)
    assert not list(project.folder.parent.rglob("pwned"))


def test_touching_and_deleting_snakemakes_records_only_read_the_cohorts_again(project):
    for cohort in ("teeth", "jaws"):
        for path in (project.folder / cohort).rglob("*.*"):
            path.touch()
    shutil.rmtree(project.output / ".snakemake")
    assert set(project.run()) <= {"ingest", "all"} and len(project.titles("ingest")) == 2
    assert not project.run()


def test_a_backdated_image_and_a_redrawn_mask_redo_only_the_fits_that_saw_them(project):
    image = project.folder / "teeth" / sample_tested_in(project, "s", "North", "cross_center")
    Image.open(image).rotate(180).save(image)
    os.utime(image, (0, 0))
    scan = sample_tested_in(project, "j")
    path = project.folder / "jaws" / scan.replace(".nii", "_jaws.nii.gz")
    mask = sitk.ReadImage(path)
    mask[:12, :, :] = 0
    sitk.WriteImage(mask, path)
    cache = project.output / "cohorts" / "jaws" / "radiomics" / "cache"
    cached, features = set(cache.iterdir()), project.table("cohorts/jaws/features")

    jobs = project.run_here()
    external = {title for title in project.titles("train") if "cross_center" in title}
    assert external == {network("cross_center", HOSTILE_CENTER)}
    assert network("cross_center", "North") in project.titles("score")
    assert len(set(cache.iterdir()) - cached) == 1
    assert project.titles("select") == {"j: internal fold 1", "j: final fold all"}
    assert jobs["classify_signature"] == 3
    assert (features != project.table("cohorts/jaws/features")).any(axis=1).sum() == 1


def test_a_corrected_label_spares_its_own_fold_and_undoing_it_fits_nothing(project):
    project.config["studies"]["s"]["protocols"].remove("cross_center")
    swapped = {"stenosis": "no stenosis", "no stenosis": "stenosis", "Healthy": "Crowned"}
    manifests = {"s": "teeth/manifest.csv", "j": "jaws/manifest.csv"}
    originals = {name: (project.folder / name).read_bytes() for name in manifests.values()}
    metrics = project.table("s/metrics").query("protocol != 'cross_center'").reset_index(drop=True)
    for study, name in manifests.items():
        sample = sample_tested_in(project, study)
        corrected = lambda labels: labels.map(swapped).fillna("Healthy")  # noqa: E731
        table = pd.read_csv(project.folder / name)
        table["label"] = table["label"].mask(table["image"] == sample, corrected(table["label"]))
        table.iloc[::-1].to_csv(project.folder / name, index=False)  # and the rows reordered

    said = dentflow("run", project.write_config(), "-n")
    assert f"train: {network('internal', 1)}: the label of 1 case changed" in said
    assert "select: j: internal fold 1: the label of 1 case changed" in said
    assert "internal fold 0" not in said and "jobid" not in said
    jobs = project.run()
    assert re.search(rf"{jobs.total() - 1} of \d+ jobs will run, in about \d+ (s|min)", said)
    assert project.titles("select") == {"j: internal fold 1", "j: final fold all"}
    assert project.titles("train") == {
        network(*run) for run in [("internal", 1), ("holdout", 0), ("final", "all")]
    }
    assert jobs["extract"] == jobs["bank"] == 0

    for name, content in originals.items():
        (project.folder / name).write_bytes(content)
    assert not fitting(project.run_here())
    pd.testing.assert_frame_equal(project.table("s/metrics"), metrics)


def test_a_new_model_classifier_seed_setting_or_grid_runs_only_its_own_jobs(project):
    benchmark, signature = project.config["studies"].values()
    shutil.rmtree(project.output / ".snakemake")
    benchmark["models"].append(benchmark["models"][0] | {"alias": "second"})
    signature["classifiers"] = ["logistic_regression", "svm"]
    assert fitting(project.run()) == {"bank": 1, "train": 3, "score": 3, "classify_signature": 2}
    assert project.titles("train") == {network(*run, "second") for run in REPORTED}
    assert project.table("s/predictions")["model"].nunique() == 3  # with the baseline

    benchmark["models"][1]["training"] = {"finetune_epochs": 15, "patience": 15}
    benchmark["seeds"] = [0, 1]
    signature["grids"] = {"svm": {"C": [0.1, 1]}}
    assert "`finetune_epochs` went from 1 to 15" in project.explained()
    assert fitting(project.run_here()) == {"train": 9, "score": 9, "classify_signature": 2}
    first_models = {title for title in project.titles("train") if "second" not in title}
    assert first_models == {network(*run, seed=1) for run in REPORTED}


def test_after_kill_9_the_next_run_goes_on_but_a_live_one_excludes_others(project):
    title = network("internal", 0, "second")
    folder = project.folder_of("train", title)
    log = project.output / "logs" / "train" / f"{folder.name}.log"
    expected = content_hash(folder / "weights.safetensors")
    (folder / "weights.safetensors").unlink()
    assert not log.exists()  # the job last ran in this process
    command = [Path(sys.executable).with_name("dentflow"), "run", project.write_config()]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as run:
        while run.poll() is None and not (log.exists() and "Epoch 3 " in log.read_text()):
            time.sleep(0.01)
        with pytest.raises(InputError, match="another run is at work"):
            lock_output(project.output)
        jobs = psutil.Process(run.pid).children(recursive=True)
        run.send_signal(signal.SIGKILL)
    assert not (folder / "weights.safetensors").exists()
    assert fitting(project.run()) == {"train": 1, "score": 1}
    assert "Resuming after epoch" in project.log
    assert content_hash(folder / "weights.safetensors") == expected and not list(
        folder.glob(".*.*")
    )
    assert not any(job.is_running() and job.status() != "zombie" for job in jobs)


def test_a_full_disk_leaves_no_half_written_result(project):
    studies = project.config["studies"]
    del studies["s"]["models"][1], studies["s"]["seeds"]
    folder = project.folder_of("train", network("internal", 0))
    weights = folder / "weights.safetensors"
    expected, room = content_hash(weights), weights.stat().st_size // 2
    weights.unlink()
    done = subprocess.run(
        project.command(),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
    )
    assert done.returncode and os.strerror(27) in done.stderr.rpartition("dentflow stopped:")[2]
    assert {path.name for path in folder.iterdir()} == {"job.json", ".lock"}
    assert project.run_here()["train"] == 1 and content_hash(weights) == expected


def test_one_result_can_be_asked_for_from_scratch(project, tmp_path):
    fresh = project.copy_to(tmp_path / "fresh")
    for folder in ("_jobs", "s", "j", "cohorts"):
        shutil.rmtree(fresh.output / folder)
    fresh.target = f"{FOLD}/predictions.parquet"
    assert fitting(fresh.run()) == {"bank": 1, "train": 1, "score": 1}
    for name in ("weights.safetensors", "predictions.parquet"):
        assert content_hash(fresh.output / FOLD / name) == content_hash(
            project.output / FOLD / name
        )


def test_comments_run_nothing_report_code_fits_nothing_and_training_code_trains(project, tmp_path):
    package = project.use_copy_of_code(tmp_path / "code")

    def append(module, text):
        (package / module).write_text((package / module).read_text() + text)

    kernels = {package / "selection" / f"{name}.py" for name in ("lasso", "redundancy", "vectors")}
    for module in set(package.rglob("*.py")) - kernels:  # which the report would compile again
        append(module, '\n# A comment.\n"""And a stray docstring."""\n')
    append("report/templates/page.html", "<!-- changed -->")
    assert set(project.run()) == {"report", "package", "index", "dag_report", "publish", "all"}
    append("cnn/train.py", "CHANGED = True\n")
    append("radiomics/cube_surfaces.json", " ")
    project.run("--dry-run")
    assert f"train: {network('internal', 0)}: its code changed" in project.log
    assert "extract: jaws: features, shard 0: its code changed" in project.log
    del project.config["studies"]["j"]
    assert fitting(project.run()) == {"train": 4, "score": 4}
