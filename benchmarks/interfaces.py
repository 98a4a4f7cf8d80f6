"""The commands from a cold start, and `predict` against the bare network. Run `make demo` first."""

import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pandas as pd
import torch
from harness import CORES, ROOT, arguments, best_time, show

from dentflow.cnn.backbone import fetch_backbone
from dentflow.cnn.network import Network
from dentflow.evaluation.calibration import Calibration
from dentflow.model.predict import predict
from dentflow.model.saved import SavedModel

COMMAND = Path(sys.executable).with_name("dentflow")


def cold(*words):
    return best_time(lambda: subprocess.run([COMMAND, *words], check=True, capture_output=True), 2)


def bare_seconds(weights, count):
    """The network alone, on tensors that are ready, at its best batch size."""
    network = Network.trained(weights, torch.device("cpu"))
    torch.set_num_threads(CORES)
    side, times = network.backbone.image_size, []
    for size in (1, 4, 16):
        batch = network.normalise(torch.rand(size, side, side))
        with torch.no_grad():
            times.append(best_time(lambda batch=batch: network.model(batch), 5) * count / size)
    return min(times)


def default_sized_model(folder):
    """DenseNet121 at 224 px. Its head is untrained, which changes no timing."""
    network = Network(
        *fetch_backbone("densenet121.tv_in1k", 224, None), "last_block", torch.device("cpu")
    )
    network.new_head(list("abcd"))
    network.save(folder / "weights.safetensors")
    calibration = asdict(Calibration(1, [0] * 4))
    SavedModel("benchmark", network.classes, calibration, {"m": "weights.safetensors"}).save(folder)
    return folder


if __name__ == "__main__":
    options = arguments(__doc__, demo=ROOT / "results" / "demo")
    demo, images = options.demo, options.data / "periapical" / "whole"
    model = default_sized_model(options.work / "model")
    one, scans = images / "ptf001.jpg", options.data / "sarcoma-pet" / "manifest.csv"
    output = ("--output", options.work / "out")
    seconds = {
        "--help": cold("--help"),
        "predict and explain one radiograph": cold("predict", model, one, *output),
        "the same with the fusion model": cold(
            "predict", demo / "caries_fusion" / "model", one, *output
        ),
        "extract 51 PET volumes": best_time(
            lambda: subprocess.run(
                [COMMAND, "extract", scans, "--output", options.work / "f.parquet"],
                check=True,
                capture_output=True,
            ),
            1,
        ),
    }
    show("Seconds from a cold start", pd.Series(seconds).to_frame())
    bare = bare_seconds(model / "weights.safetensors", len(list(images.iterdir())))
    ours = best_time(
        lambda: predict(model, [images], options.work / "out", explain=False, threads=CORES), 2
    )
    show(
        "A batch of 424 JPEGs, loading the model included",
        f"{ours:.1f} s: {bare / ours:.0%} of the bare network's speed",
    )
