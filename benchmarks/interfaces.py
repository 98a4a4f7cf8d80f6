"""The commands from a cold start, and `predict` against the bare network. Run `make demo` first."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import torch
from harness import CORES, ROOT, arguments, best_time, show

from dentflow.cnn.network import Network
from dentflow.model.predict import predict

COMMAND = Path(sys.executable).with_name("dentflow")


def cold(*words):
    return best_time(lambda: subprocess.run([COMMAND, *words], check=True, capture_output=True), 2)


def bare_seconds(weights, count):
    """The network alone, on tensors that are ready, at its best batch size."""
    network = Network.trained(weights, torch.device("cpu"))
    torch.set_num_threads(CORES)
    side, times = network.backbone.image_size, []
    for size in (4, 8, 32):
        batch = network.normalise(torch.rand(size, side, side))
        with torch.no_grad():
            times.append(best_time(lambda batch=batch: network.model(batch), 5) * count / size)
    return min(times)


if __name__ == "__main__":
    options = arguments(__doc__, demo=ROOT / "results" / "demo", model=Path())
    demo, images = options.demo, options.data / "periapical" / "whole"
    model = options.model if options.model.name else demo / "teeth_cnn" / "model"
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
