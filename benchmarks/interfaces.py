"""Each job's start-up, the commands from a cold start, and the library's calls, on small and large
inputs. Run `make demo` first."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from generated import correlated_features, feature_table
from harness import CORES, ROOT, arguments, best_time, show
from PIL import Image

from dentflow.arms.arm import Fit
from dentflow.arms.network import NetworkArm
from dentflow.arms.saved import SavedModel
from dentflow.classifiers.learners import LEARNERS, Cases, fit_candidates
from dentflow.cnn.network import Network
from dentflow.cnn.pretrained import fetch_backbone
from dentflow.cnn.settings import Pretrained
from dentflow.commands.predict import predict
from dentflow.common.files import write_json
from dentflow.evaluation.bootstrap import PatientBootstrap
from dentflow.images import read_radiograph
from dentflow.report.figures import curves
from dentflow.report.page import Page
from dentflow.selection import BootstrapSelector
from dentflow.targets.binary import Binary
from dentflow.targets.calibration import Calibration
from dentflow.targets.multiclass import Multiclass

COMMAND = Path(sys.executable).with_name("dentflow")


def cold(*words, program=COMMAND, repeats=2):
    return best_time(
        lambda: subprocess.run([program, *words], check=True, capture_output=True), repeats
    )


def bare_seconds(weights, count):
    """The network alone, on tensors that are ready, at its best batch size."""
    network = Network.trained(weights, torch.device("cpu"))
    torch.set_num_threads(CORES)
    side, times = network.backbone.image_size, []
    for size in (1, 4, 16):
        batch = network.backbone.normalise(torch.rand(size, side, side))
        with torch.no_grad():
            times.append(best_time(lambda batch=batch: network.model(batch), 5) * count / size)
    return min(times)


def default_sized_model(folder):
    """DenseNet121 at 224 px. Its head is untrained, which changes no timing."""
    network = Network(
        *fetch_backbone(Pretrained("densenet121.tv_in1k", 224)), "last_block", torch.device("cpu")
    )
    network.new_head(list("abcd"))
    network.save(folder / "weights.safetensors")
    fit = Fit(Multiclass(network.classes), Calibration(1, [0] * 4))
    saved = SavedModel("benchmark", "backbone", networks={"m": "weights.safetensors"})
    NetworkArm().save(fit, folder, saved)
    return folder


def start_up(options):
    """Each script, run as far as its imports go, which each job on a cluster pays."""
    seconds = {}
    for script in sorted((ROOT / "workflow" / "scripts").glob("*.py")):
        imports = script.read_text(encoding="utf-8")
        program = f"import gc, os\ngc.disable()\n{imports}os._exit(0)"
        seconds[script.stem] = cold("-c", program, program=sys.executable)
    show("Seconds until a job starts its work", pd.Series(seconds).sort_values().to_frame())


def commands(options):
    demo, work, images = options.demo, options.work, options.data / "periapical" / "whole"
    model, output = default_sized_model(work / "model"), ("--output", work / "out")
    seconds = {
        "--help": cold("--help"),
        "init": cold("init", work / "project", repeats=1),
        "check its phantoms": cold("check", work / "project" / "study.yaml"),
        "a dry run of the finished demo": cold("run", ROOT / "config" / "demo.yaml", "--dry-run"),
    }
    for rows in (279, 27_900):
        study = {"kind": "signature", "cohort": "c", "positive": "1"}
        config = {"cohorts": {"c": feature_table(work / str(rows), rows)}, "studies": {"s": study}}
        write_json(work / "check.yaml", config)
        seconds[f"check a table of {rows:,}×206"] = cold("check", work / "check.yaml", repeats=1)
    for name, folder in {"DenseNet121": model, "fusion": demo / "caries_fusion" / "model"}.items():
        seconds[f"predict one radiograph, {name}"] = cold(
            "predict", folder, images / "ptf001.jpg", *output
        )
        seconds[f"predict 424, {name}"] = cold("predict", folder, images, *output, repeats=1)
    scans = demo / "cohorts" / "jaws" / "phantoms" / "manifest.csv"
    pd.read_csv(scans).drop(columns="label").assign(
        image=lambda t: f"{scans.parent}/" + t["image"],
        mask=lambda t: f"{scans.parent}/" + t["mask"],
    ).to_csv(work / "scans.csv", index=False)
    signature = demo / "stenosis_signature" / "model"
    seconds["predict 100 jaw phantoms"] = cold("predict", signature, work / "scans.csv", *output)
    extract = (
        "extract",
        options.data / "sarcoma-pet" / "manifest.csv",
        "--output",
        work / "f.parquet",
    )
    for state in ("new", "done before"):
        seconds[f"extract 51 PET volumes, {state}"] = cold(*extract, repeats=1)
    show("Seconds from a cold start", pd.Series(seconds).to_frame())

    bare = bare_seconds(model / "weights.safetensors", len(list(images.iterdir())))
    ours = best_time(
        lambda: predict(model, [images], work / "out", explain=False, threads=CORES), 2
    )
    show(
        "424 JPEGs, loading the model included",
        f"{ours:.1f} s: {bare / ours:.0%} of the bare network's speed",
    )


def library_seconds(work, rows):
    cases, outcome = correlated_features(rows)
    chance, names = 1 / (1 + np.exp(-cases[:, 0])), np.array(["no", "yes"])
    predictions = pd.DataFrame(
        {"label": names[outcome], "predicted": names[chance.round().astype(int)], "seed": 0}
    ).assign(p_no=1 - chance, p_yes=chance, group=lambda table: table.index.astype(str))
    target = Binary(list(names))
    side = round(60 * rows**0.5)
    Image.fromarray(
        np.random.default_rng(0).integers(4096, size=(side, side), dtype=np.uint16)
    ).save(work / "image.png")
    actions = {
        "read a 16-bit PNG of 3,600 pixels a row": lambda: read_radiograph(work / "image.png"),
        "select, 100 bootstraps": lambda: BootstrapSelector(100, CORES).fit(cases, outcome),
        "all intervals, 2,000 resamples": lambda: PatientBootstrap(
            predictions["group"], 2000, 0
        ).metrics(predictions, target),
        "plot ROC, precision and reliability": lambda: Page("", "").figure(
            "", curves({"yes": (outcome == 1, chance)}), ""
        ),
    }
    train, test = np.split(cases[:, :10], [4 * rows // 5])
    for name, learner in LEARNERS.items():
        grid = {key: values[-1:] for key, values in learner.grid.items()}
        ((_, model),) = fit_candidates(
            name, Cases(train, outcome[: len(train)], np.ones(len(train))), grid, 0
        )
        actions[f"SHAP of a fifth, 10 features, {name}"] = lambda model=model: model.explain(test)
    return {name: best_time(action, 2) for name, action in actions.items()}


def library(options):
    options.work.mkdir(parents=True, exist_ok=True)
    seconds = {rows: library_seconds(options.work, rows) for rows in (279, 2790)}
    show("Seconds, by rows", pd.DataFrame(seconds))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (start_up, commands, library)}
    options = arguments(__doc__, demo=ROOT / "results" / "demo", parts=list(parts))
    for name in options.parts:
        parts[name](options)
