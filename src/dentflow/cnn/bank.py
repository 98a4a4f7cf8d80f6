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
_GPU_WRITERS = 3  # each holds a pass in the GPU's memory
_BANK_FILES = f"{'[0-9a-f]' * 16}/{'[0-9a-f]' * 32}.bin"


def build_banks(banks: Sequence[Bank], keys: Sequence[str], most_gb: float, threads: int) -> bool:
    """Bring one model's banks up to date if they pay and fit. Earlier banks are removed."""
    network, cache = banks[0].network, banks[0].folder.parent
    cache.mkdir(parents=True, exist_ok=True)
    _remove_all_but(cache, {bank.path(key) for bank in banks for key in keys})

    total = sum(bank.bytes_per_image * len(keys) for bank in banks)
    to_add = sum(bank.bytes_per_image * len(bank.missing(keys)) for bank in banks)
    free = _FREE_DISK_SHARE * shutil.disk_usage(cache).free
    if network.unfreeze == "all" or total > most_gb * 1e9 or to_add > free:
        log.info(f"No activation bank ({total / 1e9:.1f} GB): training will run the whole network")
        _remove_all_but(cache, set())
        return False
    # Images side by side scale better than threads inside one, and give one result for any count.
    torch.set_num_threads(1)
    for bank in banks:
        bank.fill(keys, min(threads, _GPU_WRITERS) if network.device.type == "cuda" else threads)
    return True


def _remove_all_but(cache: Path, kept: set[Path]) -> None:
    for path in set(cache.glob(_BANK_FILES)) - kept:
        path.unlink()


def open_source(network: Network, pixels: Path, views: Augmentation, bank: Path | None) -> Stream:
    store = PixelStore(pixels, network.backbone.image_size)
    return Bank(network, store, views, bank) if bank else Stream(network, store, views)
