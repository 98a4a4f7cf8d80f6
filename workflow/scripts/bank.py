from pathlib import Path
from typing import Any

from dentflow.cnn.bank import build_bank
from dentflow.cnn.device import choose_device
from dentflow.cnn.network import Network
from dentflow.cnn.settings import Augmentation
from dentflow.cnn.sources import Bank
from dentflow.files import content_hash, read_json, write_json
from dentflow.images.store import PixelStore
from dentflow.pipeline.code import digest
from dentflow.pipeline.job import run_job


def main(
    pretrained: Path,
    keys_file: Path,
    bank: Path,
    cache: str,
    pixels: str,
    unfreeze: str,
    augmentation: dict[str, Any],
    most_gb: float,
    code: str,
    require_gpu: bool,
    threads: int,
) -> None:
    network = Network.pretrained(pretrained, unfreeze, choose_device(require_gpu, threads))
    folder = Path(cache) / digest([content_hash(pretrained), unfreeze, augmentation, code])
    store = PixelStore(Path(pixels), network.backbone.image_size)
    source = Bank(network, store, Augmentation(**augmentation), folder)
    built = build_bank(source, read_json(keys_file), most_gb, threads)
    write_json(bank, str(folder) if built else None)


run_job(main)
