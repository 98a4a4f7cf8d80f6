from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from dentflow.cnn.bank import open_source
from dentflow.cnn.device import choose_device
from dentflow.cnn.network import Network
from dentflow.cnn.score import score_images
from dentflow.cnn.settings import Augmentation
from dentflow.evaluation.calibration import fit_calibration
from dentflow.evaluation.predictions import prediction_rows
from dentflow.files import atomic, read_json, write_json
from dentflow.pipeline.job import run_job
from dentflow.pipeline.looks import record_look
from dentflow.results import write_table


def main(
    weights: Path,
    bank: Path,
    fit: Path,
    test: Path,
    predictions: Path,
    calibration: Path,
    maps: Path,
    pixels: str,
    looks: str,
    run: dict[str, Any],
    augmentation: dict[str, Any],
    binary: bool,
    target_sensitivity: float | None,
    require_gpu: bool,
    threads: int,
) -> None:
    network = Network.trained(weights, choose_device(require_gpu, threads))
    source = open_source(network, Path(pixels), Augmentation(**augmentation), read_json(bank))
    parts, tested = read_json(fit), read_json(test)

    logits, _ = score_images(source, parts["validation"]["key"])
    prevalence = np.bincount(parts["train"]["label"]) / len(parts["train"]["label"])
    labels = np.array(parts["validation"]["label"])
    fitted = fit_calibration(logits, labels, np.log(prevalence), binary, target_sensitivity)

    if run["protocol"] == "holdout":
        record_look(Path(looks), run["model"], run["seed"])
    logits, cams = score_images(source, tested["key"])
    rows = prediction_rows(tested["sample_id"], logits, fitted, network.classes)
    write_json(calibration, asdict(fitted))
    with atomic(maps) as temporary:
        np.savez(temporary, sample_id=tested["sample_id"], maps=cams)
    write_table(rows.assign(**run, arm="cnn", variant="plain"), predictions)


run_job(main)
