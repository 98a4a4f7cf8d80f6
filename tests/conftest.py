import gc
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import settings
from networks import CLASSES
from support import TINY_MODEL, TINY_SIZE, random_weights

from dentflow.cnn.backbone import save_weights
from dentflow.cnn.pretrained import fetch_backbone
from dentflow.cnn.settings import Pretrained
from dentflow.common.console import collect_garbage_seldom
from dentflow.images.store import PixelStore, content_key
from dentflow.phantoms.teeth import draw_tooth
from dentflow.report import canvas, page

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
torch.set_num_threads(1)
collect_garbage_seldom()
# Quicker figures for the studies that run in this process. Snakemake's are drawn in full.
page.PRINT_DPI = 60
canvas.matplotlib.rcParams["pdf.fonttype"] = 3


@pytest.fixture(scope="session")
def real_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def tiny_weights(tmp_path_factory):
    return random_weights(TINY_MODEL, tmp_path_factory.mktemp("weights") / "tiny.safetensors")


@pytest.fixture(scope="session")
def tiny_pretrained(tiny_weights):
    path = tiny_weights.with_name("pretrained.safetensors")
    save_weights(path, *fetch_backbone(Pretrained(TINY_MODEL, TINY_SIZE), tiny_weights))
    return path


@pytest.fixture(scope="session")
def images(tmp_path_factory):
    store, random, keys = (
        PixelStore(tmp_path_factory.mktemp("px"), TINY_SIZE),
        np.random.default_rng(0),
        [],
    )
    for number in range(48):
        picture, _ = draw_tooth(CLASSES[number % 2], np.zeros(4), random, (64, 48))
        keys.append(content_key(picture))
        store.add(keys[-1], picture)
    return store, keys


def pytest_collection_modifyitems(items):
    """The longest file goes first, so that one worker is not left alone with it at the end."""
    items.sort(key=lambda item: item.path.name != "test_reruns.py")
    gc.freeze()  # or each collection of garbage goes through all that has been imported
