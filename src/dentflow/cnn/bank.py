"""Deciding whether a model gets an activation bank, and opening whichever source it has."""

import logging
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch

from dentflow.cnn.network import Network
from dentflow.cnn.settings import Augmentation
from dentflow.cnn.sources import Bank, Stream
from dentflow.images.store import PixelStore

log = logging.getLogger(__name__)
_FREE_DISK_SHARE = 0.8


def build_banks(banks: Sequence[Bank], keys: Sequence[str], most_gb: float, threads: int) -> bool:
    """Bring one model's banks up to date if they pay and fit. Earlier banks are removed."""
    network, cache = banks[0].network, banks[0].folder.parent
    for bank in banks:
        bank.folder.mkdir(parents=True, exist_ok=True)
        for stale in set(bank.folder.iterdir()) - {bank.path(key) for key in keys}:
            stale.unlink()
    for earlier in set(cache.iterdir()) - {bank.folder for bank in banks}:
        shutil.rmtree(earlier)

    total = sum(bank.bytes_per_image * len(keys) for bank in banks)
    to_add = sum(bank.bytes_per_image * len(bank.missing(keys)) for bank in banks)
    free = _FREE_DISK_SHARE * shutil.disk_usage(cache).free
    if network.unfreeze == "all" or total > most_gb * 1e9 or to_add > free:
        log.info(f"No activation bank ({total / 1e9:.1f} GB): training will run the whole network")
        shutil.rmtree(cache)
        return False
    # Images side by side scale better than threads inside one, and give one result for any count.
    torch.set_num_threads(1)
    for bank in banks:
        bank.fill(keys, 1 if network.device.type == "cuda" else threads)
    return True


def open_source(
    network: Network, pixels: Path, augmentation: Augmentation, banks: Mapping[str, str]
) -> Stream:
    store = PixelStore(pixels, network.backbone.image_size)
    bank = banks.get(augmentation.purpose)
    if bank is None:
        return Stream(network, store, augmentation)
    return Bank(network, store, augmentation, Path(bank))
