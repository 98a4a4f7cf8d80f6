"""Helpers that tests share."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import timm
import torch
from safetensors.torch import save_file

from dentflow.splits.balance import stratified_folds
from dentflow.splits.fold import Fold
from dentflow.targets.binary import Binary

ROOT = Path(__file__).parent.parent
TINY_MODEL, TINY_SIZE = "test_resnet", 64


def calibration_pictures():
    return torch.rand(4, 96, 96, generator=torch.Generator().manual_seed(0))


def random_weights(name, path):
    """A local weights file whose norms have seen data, so that activations keep a sane scale."""
    torch.manual_seed(0)
    model = timm.create_model(name)
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1
            torch.nn.init.uniform_(module.weight, 0.5, 1)
    with torch.no_grad():
        mean, std = (torch.tensor(model.pretrained_cfg[k]).view(3, 1, 1) for k in ("mean", "std"))
        model.train()((calibration_pictures()[:, None] - mean) / std)
    save_file(model.state_dict(), path)
    return path


def random_cohort(seed, patients, classes=3, centers=2):
    """A table of samples in which patients have several labels, and some visit two centres."""
    random = np.random.default_rng(seed)
    owners = np.repeat(np.arange(patients), random.integers(1, 5, patients))
    center = (owners + (random.random(len(owners)) < 0.03)) % centers
    table = pd.DataFrame(
        {
            "sample_id": [f"s{number:05d}" for number in range(len(owners))],
            "patient_id": [f"p{owner}" for owner in owners],
            "label": [f"class{label}" for label in random.integers(classes, size=len(owners))],
            "center": [f"site{number}" for number in center],
            "fold": "",
        }
    )
    return table.assign(group=table["patient_id"], key=table["sample_id"])


def folds_from(table, count, validation=False):
    """Folds of a table that has `key`, `label` and `group`, and is indexed by sample."""
    assigned, folds = stratified_folds(table, count, "0"), []
    for name in sorted(set(assigned)):
        rest = table[assigned != name]
        aside = stratified_folds(rest, 5, "0") == ("0" if validation else "")
        folds.append(
            Fold(
                Binary(["no", "yes"]),
                rest[~aside],
                rest[aside],
                table.loc[assigned == name, ["key"]],
            )
        )
    return folds


def dentflow(*arguments, succeeds=True, **environment):
    """Run the command, and return what it said."""
    command = [Path(sys.executable).with_name("dentflow"), *arguments]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    said = done.stdout + done.stderr
    assert (done.returncode == 0) == succeeds and "Traceback" not in said, said[-6000:]
    return said


def assert_same_probabilities(predicted, stored):
    ours = predicted.set_index("sample_id").filter(regex="^p_")
    assert len(ours) and ours.std().max() > 0
    pd.testing.assert_frame_equal(
        ours, stored.set_index("sample_id").loc[ours.index, ours.columns], atol=1e-3
    )
