import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
from networks import CLASSES, CPU, fit, losses, open_source
from sklearn.linear_model import LogisticRegression
from support import calibration_pictures, random_weights

from dentflow.cnn.augment import render_views
from dentflow.cnn.backbone import Backbone, load_weights
from dentflow.cnn.bank import build_banks
from dentflow.cnn.device import choose_device
from dentflow.cnn.gradcam import grad_cam
from dentflow.cnn.head import Head
from dentflow.cnn.network import Network
from dentflow.cnn.pretrained import fetch_backbone
from dentflow.cnn.score import describe_images
from dentflow.cnn.settings import Augmentation, FixedViews, Pretrained
from dentflow.cnn.sources import Stream
from dentflow.common.errors import InputError

FIRST_TO_LEARN = {
    "densenet121": "features.denseblock4",
    "efficientnet_b0": "blocks.6",
    "mobilenetv2_100": "blocks.6",
    "resnet50": "layer4",
    "efficientnet_b1": "blocks.6",
    "efficientnet_b4": "blocks.6",
    "tf_efficientnetv2_s": "blocks.5",
    "tf_efficientnetv2_m": "blocks.6",
    "legacy_xception": "conv4",
}


@pytest.mark.parametrize("name", FIRST_TO_LEARN)
def test_each_backbone_is_cut_at_its_last_block_and_explained_like_plain_autograd(tmp_path, name):
    backbone, weights = fetch_backbone(
        Pretrained(name, 96), random_weights(name, tmp_path / "w.safetensors")
    )
    pictures, targets = calibration_pictures()[:2], torch.tensor([0, 2])
    with torch.device("meta"):
        whole = timm.create_model(name, num_classes=0).eval()
    whole.load_state_dict(weights, assign=True)
    head = Head(whole.num_features, 3)
    torch.nn.init.normal_(head.weight)
    mean, std = (torch.tensor(whole.pretrained_cfg[key]).view(3, 1, 1) for key in ("mean", "std"))
    features = whole.forward_features((pictures[:, None] - mean) / std)
    features.retain_grad()
    head(features.mean(dim=(2, 3)))[[0, 1], targets].sum().backward()
    expected = (features.grad.mean(dim=(2, 3), keepdim=True) * features).sum(1).relu().detach()
    expected /= expected.amax(dim=(1, 2), keepdim=True).clamp_min(1e-12)

    for unfreeze in ("all", "last_block"):
        network = Network(backbone, weights, unfreeze, CPU)
        network.head = head
        # Not through fp16: a deep network with random weights magnifies its rounding.
        activations = network.trunk(network.backbone.normalise(pictures)).movedim(1, -1)
        feature_map = network.feature_map(activations)
        assert (feature_map - features).norm() < 0.005 * features.norm()
        maps = grad_cam(network, activations, feature_map)[[0, 1], targets]
        assert (maps - expected).abs().max() < 0.01
    assert network.tail[0] is network.model.get_submodule(FIRST_TO_LEARN[name])


@pytest.mark.parametrize("name", ["test_vit", "test_convnext", "mobilenetv3_small_050"])
def test_other_timm_families_work(name):
    arguments = {"img_size": 64} if "vit" in name else {}
    backbone = Backbone(name, name, arguments, 64, [0.5] * 3, [0.5] * 3)
    whole, pictures = backbone.build(), torch.rand(2, 64, 64)
    network = Network(backbone, whole.state_dict(), "last_block", CPU)
    expected = whole(network.backbone.normalise(pictures))
    assert (
        network.embed(network.activations(pictures)) - expected
    ).norm() <= 0.01 * expected.norm()
    network.new_head(CLASSES)
    torch.nn.init.normal_(network.head.weight)
    activations = network.activations(pictures)
    maps = grad_cam(network, activations, network.feature_map(activations))
    assert maps.shape[:2] == (2, 2) and maps.shape[2] == maps.shape[3] > 1 and maps.max() == 1


@pytest.mark.filterwarnings("ignore")
def test_chest_weights_give_torchxrayvisions_own_features(tmp_path, monkeypatch):
    import torchxrayvision as xrv

    published = xrv.models.DenseNet().eval()
    name = "densenet121-res224-all"
    monkeypatch.setattr(xrv.utils, "get_cache_dir", lambda: str(tmp_path))
    published.op_threshs = None
    torch.save(published, tmp_path / Path(xrv.models.model_urls[name]["weights_url"]).name)
    torch.save(published.state_dict(), tmp_path / "state.pt")
    pictures = torch.rand(1, 64, 64)
    expected = published.features2(pictures[:, None] * 2048 - 1024)
    for local in (None, tmp_path / "state.pt"):
        network = Network(*fetch_backbone(Pretrained(f"xrv:{name}", 64), local), "last_block", CPU)
        assert (
            network.embed(network.activations(pictures)) - expected
        ).norm() < 0.01 * expected.norm()


@pytest.mark.parametrize(("name", "left"), [("resnet18", False), ("resnetv2_18", True)])
def test_frozen_norms_are_folded_away_unless_that_changes_the_features(tmp_path, name, left):
    backbone, weights = fetch_backbone(
        Pretrained(name, 96), random_weights(name, tmp_path / "w.safetensors")
    )
    network = Network(backbone, weights, "last_block", CPU)
    assert any(isinstance(own, torch.nn.BatchNorm2d) for own in network.trunk.modules()) == left
    pictures = network.backbone.normalise(calibration_pictures())
    torch.testing.assert_close(
        network.tail(network.trunk(pictures)),
        network.model.forward_features(pictures),
        rtol=1e-3,
        atol=1e-3,
    )
    assert all(torch.equal(own, weights[key]) for key, own in network.model.state_dict().items())


def test_a_view_depends_only_on_its_picture_and_number():
    pictures, settings = torch.rand(1, 32, 32).expand(3, -1, -1), Augmentation()
    views = render_views(pictures, ["ab"] * 3, [0, 1, 2], settings)
    assert torch.equal(views[0], pictures[0]) and not torch.allclose(views[1], views[2])
    assert torch.allclose(render_views(pictures[:1], ["ab"], [2], settings)[0], views[2], atol=1e-6)


def test_the_test_time_views_are_fixed():
    picture = torch.rand(1, 32, 32) * 0.8
    views = render_views(
        picture.expand(4, -1, -1), ["ab", "cd", "ef", "01"], range(4), FixedViews()
    )
    torch.testing.assert_close(views[[0, 3]], torch.cat([picture.flip(2), picture * 1.1]))
    assert not torch.allclose(views[1], views[2])


def test_bank_and_stream_give_the_same_activations_and_training(tmp_path, tiny_pretrained, images):
    keys, views = images[1], [0, 1, 2] * 16
    stream, bank = (
        open_source(tiny_pretrained, images),
        open_source(tiny_pretrained, images, tmp_path),
    )
    bank.fill(keys, workers=2)
    assert not bank.missing(keys)
    stored = bank.activations(keys, views)
    torch.testing.assert_close(stored, stream.activations(keys, views), rtol=2e-3, atol=1e-4)
    torch.testing.assert_close(bank.embeddings(keys), stream.embeddings(keys))
    assert losses(fit(bank, keys)) == pytest.approx(losses(fit(stream, keys)), rel=1e-2)


def test_bfloat16_changes_augmented_views_a_little_and_scored_ones_not_at_all(
    tiny_pretrained, images, monkeypatch
):
    monkeypatch.setattr("dentflow.cnn.network.has_bfloat16", lambda _: True)
    rough, exact = (open_source(tiny_pretrained, images, bfloat16=on) for on in (True, False))
    keys = images[1][:8]
    ours, theirs = (source.activations(keys, [1, 2] * 4).float() for source in (rough, exact))
    assert 0 < (ours - theirs).norm() < 0.05 * theirs.norm()
    for source in (rough, exact):
        source.network.new_head(CLASSES)
    scored = [
        describe_images(source, keys, Stream(source.network, images[0], FixedViews()))
        for source in (rough, exact)
    ]
    assert np.array_equal(scored[0].embeddings, scored[1].embeddings)
    assert np.array_equal(scored[0].averaged_embeddings, scored[1].averaged_embeddings)
    histories = [fit(source, images[1]) for source in (rough, exact)]
    assert losses(histories[0]) == pytest.approx(losses(histories[1]), abs=0.03)
    assert [history[-1]["precision"] for history in histories] == ["bfloat16", "float32"]


def test_a_bank_over_its_budget_is_not_built(tmp_path, tiny_pretrained, images):
    bank = open_source(tiny_pretrained, images, tmp_path / ("0" * 16))
    budget = bank.bytes_per_image * 48 / 1e9
    assert build_banks([bank], images[1], budget * 1.01, 1)
    assert sum(path.stat().st_size for path in bank.folder.iterdir()) == bank.bytes_per_image * 48
    assert not build_banks([bank], images[1], budget * 0.99, 1) and not any(bank.folder.iterdir())


@pytest.mark.parametrize("damage", [lambda kept: kept[:100], lambda kept: bytes(len(kept))])
def test_a_damaged_file_of_the_bank_is_made_again(tmp_path, tiny_pretrained, images, damage):
    expected = losses(fit(bank := open_source(tiny_pretrained, images, tmp_path), images[1]))
    path = bank.path(images[1][3])
    sound = path.read_bytes()
    path.write_bytes(damage(sound))
    assert losses(fit(open_source(tiny_pretrained, images, tmp_path), images[1])) == expected
    assert path.read_bytes() == sound


def test_training_follows_its_seed(tiny_pretrained, images):
    first, again, other = (
        fit(open_source(tiny_pretrained, images), images[1], s) for s in (0, 0, 1)
    )
    assert losses(first) == losses(again) != losses(other)


@pytest.mark.parametrize("unfreeze", ["last_block", "all"])
def test_only_unfrozen_weights_learn(tiny_pretrained, images, unfreeze, monkeypatch):
    rising = iter(range(99))  # so that the last epoch is kept
    monkeypatch.setattr("dentflow.cnn.losses.macro_f1", lambda _: next(rising))
    source = open_source(tiny_pretrained, images, unfreeze=unfreeze)
    fit(source, images[1])
    before, after = load_weights(tiny_pretrained)[1], source.network.model.state_dict()
    changed = {name for name in before if not torch.equal(before[name], after[name])}
    layers = {name.split(".")[0] for name in changed}
    assert layers == {"layer4"} if unfreeze == "last_block" else {"conv1", "layer4"} < layers
    assert not any("running" in name for name in changed)


def test_training_stops_early_and_saves_the_best_epoch(tmp_path, tiny_pretrained, images):
    source, keys = open_source(tiny_pretrained, images, tmp_path / "bank"), images[1]
    history = fit(source, keys, finetune_epochs=30, patience=2)
    scores = [epoch["validation_macro_f1"] for epoch in history]
    (kept,) = (epoch for epoch in history if epoch["kept"])
    assert kept["epoch"] == np.argmax(scores) and len(history) == 2 + np.argmax(scores[2:]) + 3

    source.network.save(tmp_path / "weights.safetensors")
    saved = Network.trained(tmp_path / "weights.safetensors", CPU)
    logits = describe_images(Stream(saved, images[0], Augmentation()), keys[32:]).logits
    loss = torch.nn.functional.cross_entropy(torch.from_numpy(logits), torch.tensor([0, 1] * 8))
    assert loss.item() == pytest.approx(kept["validation_loss"], rel=1e-2)


def test_the_head_starts_as_scikit_learns_regression():
    torch.manual_seed(0)
    labels = torch.arange(90) % 4 % 3
    embeddings = torch.randn(90, 6) + labels[:, None] / 2
    head = Head(6, 3)
    head.start_from_regression(embeddings, labels, 90 / (3 * labels.bincount()), 0.1)
    standardised = (embeddings - head.centre) / head.spread
    theirs = LogisticRegression(C=1 / 9, class_weight="balanced", tol=1e-8).fit(
        standardised, labels
    )
    ours = head(embeddings).softmax(1).detach().numpy()
    assert ours == pytest.approx(theirs.predict_proba(standardised), abs=2e-3)


def test_require_gpu_fails_clearly_without_one(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match="require_gpu"):
        choose_device(require_gpu=True)


def test_networks_need_no_workflow_libraries():
    program = (
        "import importlib, pkgutil, sys\n"
        "sys.modules.update(snakemake=None, SimpleITK=None, pydantic=None)\n"
        "import dentflow.cnn as cnn\n"
        "for m in pkgutil.iter_modules(cnn.__path__):\n"
        "    importlib.import_module('dentflow.cnn.' + m.name)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
