"""The GPU's side of training. What needs a real one is skipped without it."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from networks import CPU, fit, losses, open_source
from support import TINY_SIZE

from dentflow.cnn import steps
from dentflow.cnn.backbone import Backbone, save_weights
from dentflow.cnn.device import choose_device
from dentflow.cnn.finetune import fine_tune
from dentflow.cnn.graphs import Recorded
from dentflow.cnn.network import Network
from dentflow.cnn.resume import Resume
from dentflow.cnn.score import describe_images
from dentflow.cnn.settings import Augmentation, FineTuning, FixedViews
from dentflow.cnn.sources import Stream
from dentflow.cnn.tapped import Tapped
from dentflow.cnn.train import Examples
from dentflow.common.errors import InputError
from dentflow.pipeline.environments import environment_file
from dentflow.pipeline.gpus import GPUS_VARIABLE, claimed_gpu, local_gpus

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


def with_room_for(most, module):
    """Make the module run out of memory on more images than that."""

    def refuse(_, inputs):
        if len(inputs[0]) > most:
            raise torch.OutOfMemoryError

    module.register_forward_pre_hook(refuse)


@pytest.mark.skipif(torch.cuda.is_available(), reason="the real one is tested")
def test_no_network_path_mixes_devices(tmp_path):
    program = [sys.executable, Path(__file__).with_name("network_paths.py"), tmp_path]
    done = subprocess.run(program, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-4000:]


def test_short_memory_changes_neither_training_nor_scores(tiny_pretrained, images):
    results = []
    for most in (999, 3):
        source = open_source(tiny_pretrained, images, device=choose_device(), bfloat16=False)
        with_room_for(most, source.network.trunk)
        with_room_for(most, source.network.tail)
        history = fit(source, images[1])
        trained = [epoch["train_loss"] for epoch in history]
        results.append([*trained, *describe_images(source, images[1]).logits.ravel()])
    assert results[1] == pytest.approx(results[0], abs=2e-3)


def test_memory_that_ends_in_the_backward_pass_leaves_no_trace():
    def weights_after_two_steps(most):
        torch.manual_seed(0)
        body, inputs = torch.nn.Linear(4, 4), torch.randn(8, 4)
        head = torch.nn.Sequential(torch.nn.BatchNorm1d(4), torch.nn.Dropout())

        def refuse(_, gradients):
            if len(gradients[0]) > most:
                raise torch.OutOfMemoryError

        body.register_full_backward_pre_hook(refuse)
        learning = [[body.weight, *head.parameters()]]
        step = steps.Stepper(body, head, lambda features: head(features).exp().mean(), learning)
        for _ in range(2):
            step([0.1], inputs.requires_grad_())
        return body.state_dict() | head.state_dict()

    torch.testing.assert_close(weights_after_two_steps(2), weights_after_two_steps(8))
    with pytest.raises(torch.OutOfMemoryError):
        weights_after_two_steps(0)


def test_a_full_gpu_is_not_blamed_on_the_model(tiny_pretrained, monkeypatch):
    def full(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr("dentflow.cnn.cut._Features.forward", full)
    with pytest.raises(torch.OutOfMemoryError):
        Network.pretrained(tiny_pretrained, "last_block", CPU)


@pytest.mark.parametrize(
    ("card", "built_for", "runs"),
    [
        ((7, 0), "sm_75 sm_90 sm_100 compute_120", False),
        ((12, 0), "sm_50 sm_60 sm_70 sm_86 sm_90", False),
        ((8, 9), "sm_50 sm_60 sm_70 sm_86 sm_90", True),
        ((13, 0), "sm_75 sm_90 sm_100 compute_120", True),
    ],
)
def test_a_card_that_torch_has_no_kernels_for_is_named(monkeypatch, card, built_for, runs):
    facts = {
        "is_available": True,
        "get_device_capability": card,
        "get_device_name": "card",
        "get_arch_list": built_for.split(),
    }
    for name, value in facts.items():
        monkeypatch.setattr(torch.cuda, name, lambda value=value: value)
    monkeypatch.setattr("dentflow.cnn.device._make_cuda_exact", lambda: None)
    if runs:
        assert choose_device().type == "cuda"
    else:
        with pytest.raises(InputError, match="no kernels for the card"):
            choose_device()


def test_a_site_can_choose_another_build_of_torch(tmp_path):
    shipped = environment_file("cnn", None, tmp_path)
    assert environment_file("cnn", "cu126", tmp_path) == shipped
    assert environment_file("data", "cu130", tmp_path).parent == shipped.parent
    before, after = (
        set(path.read_text().split())
        for path in (shipped, environment_file("cnn", "cu130", tmp_path))
    )
    assert before ^ after == {f"https://download.pytorch.org/whl/cu{n}" for n in (126, 130)}
    assert not any(pin.startswith(("nvidia", "cuda")) for pin in after)
    assert "pytorch.org" not in environment_file("cnn", "pypi", tmp_path).read_text()
    with pytest.raises(InputError, match="like cu126"):
        environment_file("cnn", "13.0", tmp_path)


@pytest.mark.parametrize(
    ("script", "visible", "expected"),
    [
        ("echo 81559; echo 16160", None, (["0", "1"], 4)),
        ("echo 81559; echo 81559", "1", (["1"], 13)),
        ("echo 4096", None, (["0"], 1)),
        ("echo 81559", "MIG-a,MIG-b", (["MIG-a", "MIG-b"], 2)),
        ("echo 81559", "", ([], 0)),
        ("echo no driver; exit 9", None, ([], 0)),
    ],
)
def test_as_many_jobs_run_as_the_visible_gpus_hold(
    tmp_path, monkeypatch, script, visible, expected
):
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert local_gpus() == expected


def test_jobs_spread_over_the_gpus_and_free_their_place(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(GPUS_VARIABLE, "2,5")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,5")
    seen = []
    with claimed_gpu():
        seen.append(os.environ["CUDA_VISIBLE_DEVICES"])
        for _ in range(2):
            with claimed_gpu():
                seen.append(os.environ["CUDA_VISIBLE_DEVICES"])
                with claimed_gpu():
                    seen.append(os.environ["CUDA_VISIBLE_DEVICES"])
    assert seen == ["2", "5", "2", "5", "2"]


@pytest.fixture
def replays(monkeypatch):
    """The batch sizes of the steps that ran as CUDA graphs."""
    sizes, replay = [], Recorded.replay

    def counted(recorded, batch):
        sizes.append(len(batch[0]))
        return replay(recorded, batch)

    monkeypatch.setattr(Recorded, "replay", counted)
    return sizes


def pretrained(name, path):
    arguments = {"img_size": TINY_SIZE} if "vit" in name else {}
    backbone = Backbone(name, name, arguments, TINY_SIZE, [0.5] * 3, [0.5] * 3)
    torch.manual_seed(0)
    save_weights(path, backbone, backbone.build().state_dict())
    return path


@needs_gpu
@pytest.mark.parametrize("unfreeze", ["last_block", "all"])
@pytest.mark.parametrize("name", ["resnet18", "test_vit", "test_convnext", "test_efficientnet"])
def test_gpu_training_repeats_exactly_with_or_without_graphs(
    tmp_path, images, replays, monkeypatch, name, unfreeze
):
    path, device = pretrained(name, tmp_path / "weights"), choose_device()

    def train():
        source = open_source(path, images, tmp_path / "bank", unfreeze, device)
        return losses(fit(source, images[1], batch_size=12, finetune_epochs=3))

    first = train()
    assert replays.count(12) == 1 + 5 and replays.count(8) == 2
    assert train() == first
    monkeypatch.setattr(Recorded, "of", lambda *_: None)
    assert train() == first


@needs_gpu
def test_gpu_training_follows_the_cpus(tiny_pretrained, images):
    ours, cpus = (
        losses(fit(open_source(tiny_pretrained, images, device=device), images[1], dropout=0))
        for device in (choose_device(), CPU)
    )
    assert ours == pytest.approx(cpus, abs=0.02)


@needs_gpu
def test_a_gpus_scores_are_the_cpus(tmp_path, tiny_pretrained, images):
    source = open_source(tiny_pretrained, images, tmp_path / "bank", device=choose_device())
    fit(source, images[1])
    source.network.save(tmp_path / "trained")
    on_cpu = Stream(Network.trained(tmp_path / "trained", CPU), images[0], Augmentation())
    ours, cpus = (
        describe_images(each, images[1], Stream(each.network, images[0], FixedViews()))
        for each in (source, on_cpu)
    )
    assert ours.logits == pytest.approx(cpus.logits, abs=1e-3)
    assert ours.averaged_logits == pytest.approx(cpus.averaged_logits, abs=1e-3)
    assert ours.maps == pytest.approx(cpus.maps, abs=0.01)


@needs_gpu
def test_fine_tuning_gives_the_same_with_graphs(tmp_path, images, replays, monkeypatch):
    path, examples = pretrained("test_convnext", tmp_path / "w"), Examples(images[1], [0, 1] * 24)

    def train():
        network = Tapped(path, ["stages.2"], choose_device())
        fine_tune(network, images[0], examples, FineTuning(), 0, tmp_path)
        return network(images[0].read(images[1]))[0].cpu().numpy()

    first = train()
    assert len(replays) == 6 * 3 - 1
    monkeypatch.setattr(Recorded, "of", lambda *_: None)
    assert np.array_equal(train(), first)


@needs_gpu
def test_a_network_that_waits_for_the_gpu_still_trains(tiny_pretrained, images, replays):
    source = open_source(tiny_pretrained, images, device=choose_device())
    source.network.tail.register_forward_hook(lambda _, __, output: output * int(output.max() > 0))
    history = fit(source, images[1], head_epochs=0)
    assert len(history) == 3 and not replays


@needs_gpu
def test_a_batch_that_really_does_not_fit_gives_the_same_step(caplog):
    device, whole = choose_device(), torch.cuda.get_device_properties().total_memory

    def losses_within(megabytes):
        torch.cuda.empty_cache()
        torch.cuda.set_per_process_memory_fraction(min(1.0, megabytes * 2**20 / whole))
        torch.manual_seed(0)
        model = Backbone("", "resnet18", {}, 224, [], []).build().to(device)
        head, inputs = torch.nn.Linear(512, 1).to(device), torch.rand(128, 3, 224, 224).to(device)
        step = steps.Stepper(model, head, lambda f: head(f).square().mean(), [model.parameters()])
        return [step([1e-6], inputs).item() for _ in range(4)]

    with caplog.at_level("INFO", "dentflow"):
        short, ample = losses_within(1500), losses_within(10**6)
    assert "memory is short" in caplog.text
    assert short == pytest.approx(ample, rel=1e-3) and ample[3] < ample[0]


@needs_gpu
def test_a_killed_gpu_training_goes_on_to_the_same_weights(tmp_path, images, monkeypatch):
    path, examples = pretrained("test_convnext", tmp_path / "w"), Examples(images[1], [0, 1] * 24)
    save = Resume.save

    def train():
        network = Tapped(path, ["stages.2"], choose_device())
        fine_tune(network, images[0], examples, FineTuning(), 0, tmp_path)
        return network(images[0].read(images[1]))[0].cpu().numpy()

    def save_and_die(resume, state, device):
        save(resume, state, device)
        if len(state["history"]) == 2:
            raise SystemExit

    whole = train()
    monkeypatch.setattr("dentflow.cnn.resume._GPU_SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(Resume, "save", save_and_die)
    with pytest.raises(SystemExit):
        train()
    assert np.array_equal(train(), whole)
