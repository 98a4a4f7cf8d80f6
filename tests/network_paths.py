"""Every way through a network, on the pretend device and on the CPU. `test_gpu.py` starts this."""

import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from pretend_device import CPU, pretend_device

from dentflow.cnn import finetune, sources
from dentflow.cnn.backbone import Backbone, save_weights
from dentflow.cnn.bank import build_banks
from dentflow.cnn.finetune import fine_tune
from dentflow.cnn.network import Network
from dentflow.cnn.pool import Pooler, stored
from dentflow.cnn.resume import Resume
from dentflow.cnn.score import describe_images
from dentflow.cnn.settings import Augmentation, FineTuning, FixedViews, Training
from dentflow.cnn.sources import Bank, Stream
from dentflow.cnn.tapped import Tapped
from dentflow.cnn.train import Examples, train_network
from dentflow.images.store import PixelStore

SIZE, KEYS = 32, [f"{number:032x}" for number in range(6)]
TRAIN, VALIDATION = Examples(KEYS[:4], [0, 1] * 2), Examples(KEYS[4:], [0, 1])
TRAINING = Training(head_epochs=1, finetune_epochs=1, batch_size=4, bfloat16=False)


def trained_scores(weights, pixels, folder, device, unfreeze):
    network, views = Network.pretrained(weights, unfreeze, device), Augmentation(views=1)
    source = Bank(network, pixels, views, folder / "bank" / "views")
    if not build_banks([source], KEYS, 1, 1):
        source = Stream(network, pixels, views)
    plain = source.plain_embeddings(KEYS)
    train_network(source, ["a", "b"], TRAIN, VALIDATION, TRAINING, 0)
    network.save(folder / "trained")
    network = Network.trained(folder / "trained", device)
    source, tta = (Stream(network, pixels, each) for each in (views, FixedViews(names=["mirror"])))
    described = describe_images(source, KEYS, tta)
    return plain, described.averaged_logits, described.maps


def fine_tuned_scores(weights, pixels, folder, device, layer):
    for _ in ("at first", "resumed"):
        network = Tapped(weights, [layer], device)
        fine_tune(network, pixels, TRAIN, FineTuning(most_epochs=2), 0, folder)
    network.save(folder / "tuned")
    pooler = Pooler.load({"frozen": folder / "tuned"}, {"frozen": [layer]}, device)
    images = stored(pixels.root, KEYS)
    values = pooler(KEYS, images)[0]["frozen"].values
    vectors, maps = pooler(KEYS, images, images, {"frozen": (values[:2].T, values[2])})
    return vectors["region"].values, maps


def main(folder):
    torch.manual_seed(0)
    # The pretence holds in this thread alone.
    sources.ThreadPoolExecutor = lambda workers: nullcontext(SimpleNamespace(map=map))
    Resume.discard = lambda resume: None
    finetune.has_bfloat16 = lambda device: False
    pixels = PixelStore(folder, SIZE)
    for key, picture in zip(KEYS, np.random.default_rng(0).random((6, SIZE, SIZE)), strict=True):
        pixels.add(key, picture)
    for name, arguments, path, setting in [
        ("test_resnet", {}, trained_scores, "last_block"),
        ("test_vit", {"img_size": SIZE, "global_pool": "token"}, trained_scores, "all"),
        ("test_convnext", {}, fine_tuned_scores, "stages.2"),
    ]:
        backbone, weights = Backbone(name, name, arguments, SIZE, [0.5], [0.5]), folder / name
        backbone.arguments["in_chans"] = 1
        save_weights(weights, backbone, backbone.build().state_dict())
        expected = path(weights, pixels, folder / f"{name}-cpu", CPU, setting)
        with pretend_device() as device:
            found = path(weights, pixels, folder / f"{name}-device", device, setting)
        for ours, cpus in zip(found, expected, strict=True):
            assert ours == pytest.approx(cpus, abs=0.02), name
    with pretend_device() as device, pytest.raises(RuntimeError, match="two devices"):
        torch.ones(2, device=device) + torch.ones(2)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
