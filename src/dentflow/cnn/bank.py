"""Deciding whether a model gets an activation bank, and opening whichever source it has."""

import logging
import shutil
from collections.abc import Sequence
from pathlib import Path

import torch

from dentflow.cnn.network import Network
from dentflow.cnn.settings import Augmentation
from dentflow.cnn.sources import Bank, Stream
from dentflow.images.store import PixelStore

log = logging.getLogger(__name__)
_FREE_DISK_SHARE = 0.8


def build_bank(bank: Bank, keys: Sequence[str], most_gb: float, threads: int) -> bool:
    """Bring the bank up to date if it pays and fits. Banks of earlier settings are removed."""
    bank.folder.mkdir(parents=True, exist_ok=True)
    for earlier in bank.folder.parent.iterdir():
        if earlier != bank.folder:
            shutil.rmtree(earlier)
    for stale in set(bank.folder.iterdir()) - {bank.path(key) for key in keys}:
        stale.unlink()

    total, to_add = (bank.bytes_per_image * len(some) for some in (keys, bank.missing(keys)))
    free = _FREE_DISK_SHARE * shutil.disk_usage(bank.folder).free
    if bank.network.unfreeze == "all" or total > most_gb * 1e9 or to_add > free:
        log.info(f"No activation bank ({total / 1e9:.1f} GB): training will run the whole network")
        shutil.rmtree(bank.folder)
        return False
    on_gpu = bank.network.device.type == "cuda"
    # Images side by side scale better than threads inside one, and give one result for any count.
    torch.set_num_threads(1)
    bank.fill(keys, 1 if on_gpu else threads)
    return True


def open_source(
    network: Network, pixels: Path, augmentation: Augmentation, bank: str | None
) -> Stream:
    store = PixelStore(pixels, network.backbone.image_size)
    if bank is None:
        return Stream(network, store, augmentation)
    return Bank(network, store, augmentation, Path(bank))
