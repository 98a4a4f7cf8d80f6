from dataclasses import asdict
from pathlib import Path
from typing import Any

from dentflow.cnn.bank import build_banks
from dentflow.cnn.device import choose_device
from dentflow.cnn.network import Network
from dentflow.cnn.settings import Augmentation, FixedViews
from dentflow.cnn.sources import Bank
from dentflow.common.digests import digest
from dentflow.common.files import content_hash, read_json, write_json
from dentflow.images.store import PixelStore
from dentflow.pipeline.job import run_job


def main(
    pretrained: Path,
    keys_file: Path,
    bank: Path,
    cache: str,
    pixels: str,
    unfreeze: str,
    bfloat16: bool,
    augmentation: dict[str, Any],
    tta: bool,
    most_gb: float,
    code: str,
    require_gpu: bool,
    threads: int,
) -> None:
    network = Network.pretrained(
        pretrained, unfreeze, choose_device(require_gpu, threads), bfloat16
    )
    store = PixelStore(Path(pixels), network.backbone.image_size)
    views = [Augmentation(**augmentation), *[FixedViews()] * tta]
    made_from = [content_hash(pretrained), unfreeze, code, network.training_precision]
    banks = [
        Bank(network, store, own, Path(cache) / digest([*made_from, own.purpose, asdict(own)]))
        for own in views
    ]
    built = build_banks(banks, read_json(keys_file), most_gb, threads)
    write_json(bank, {own.augmentation.purpose: str(own.folder) for own in banks if built})


run_job(main)
