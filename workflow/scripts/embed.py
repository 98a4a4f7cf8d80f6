from pathlib import Path
from typing import Any

from dentflow.cnn.bank import open_source
from dentflow.cnn.described import Described
from dentflow.cnn.device import choose_device
from dentflow.cnn.network import Network
from dentflow.cnn.score import describe_images
from dentflow.cnn.settings import Augmentation, FixedViews
from dentflow.common.files import read_json
from dentflow.pipeline.job import run_job
from dentflow.studies.fold import Fold


def main(
    weights: Path,
    bank: Path,
    fit: Path,
    test: Path,
    embedded: Path,
    pixels: str,
    augmentation: dict[str, Any],
    tta: bool,
    require_gpu: bool,
    threads: int,
) -> None:
    network = Network.trained(weights, choose_device(require_gpu, threads))
    fold = Fold.load(fit, test)
    source = open_source(network, Path(pixels), Augmentation(**augmentation), read_json(bank))
    views = open_source(network, Path(pixels), FixedViews(), read_json(bank)) if tta else None
    keys, count = list(fold.everyone), len(fold.train)
    # Test-time views are for the cases that a classifier scores, not for those it learns from.
    parts = [describe_images(source, keys[:count]), describe_images(source, keys[count:], views)]
    Described.joined(parts).save(embedded, list(fold.everyone.index))


run_job(main)
