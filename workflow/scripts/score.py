from dataclasses import asdict
from pathlib import Path
from typing import Any

from dentflow.cnn.bank import open_source
from dentflow.cnn.device import choose_device
from dentflow.cnn.network import Network
from dentflow.cnn.score import describe_images
from dentflow.cnn.settings import Augmentation
from dentflow.common.files import read_json
from dentflow.common.results import write_table
from dentflow.evaluation.predictions import prediction_rows
from dentflow.model.saved import SavedModel
from dentflow.pipeline.job import run_job
from dentflow.splits.looks import record_look
from dentflow.studies.fold import Fold
from dentflow.targets.calibration import fit_calibration


def main(
    weights: Path,
    bank: Path,
    fit: Path,
    test: Path,
    predictions: Path,
    saved: Path,
    scored: Path,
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
    fold = Fold.load(fit, test)
    source = open_source(network, Path(pixels), Augmentation(**augmentation), read_json(bank))
    record_look(Path(looks), run)
    # The final fit has no test cases. Its training cases show what a usual image is like.
    keys = fold.everyone[len(fold.train) :] if len(fold.test) else fold.everyone
    described = describe_images(source, list(keys))
    parts = (keys.index.get_indexer(part.index) for part in (fold.validation, fold.test))
    validation, tested = (described.logits[rows] for rows in parts)
    labels = fold.validation["label"].to_numpy()
    fitted = fit_calibration(validation, labels, fold.log_prevalence, binary, target_sensitivity)

    described.save(scored, list(keys.index))
    networks = {run["model"]: weights.name}
    SavedModel("benchmark", fold.classes, asdict(fitted), networks, seen=fold.seen).save(
        saved.parent
    )
    rows = prediction_rows(list(fold.test.index), tested, fitted, fold.classes)
    write_table(rows.assign(**run, arm="cnn", variant="plain"), predictions)


run_job(main)
