"""Helpers that tests share."""

import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import timm
import torch
import yaml
from safetensors.torch import save_file

from dentflow.splits.balance import stratified_folds
from dentflow.splits.fold import Fold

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
            Fold(["no", "yes"], rest[~aside], rest[aside], table.loc[assigned == name, ["key"]])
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


@dataclass
class Project:
    """A user's folder with a config, on which the real workflow runs."""

    folder: Path
    config: dict
    log: str = ""
    root: Path = ROOT
    target: str = "all"

    @property
    def output(self):
        return self.folder / "results"

    def write_config(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder / "study.yaml"
        path.write_text(yaml.safe_dump(self.config))
        return path

    def command(self, *options):
        command = [
            "env",
            f"PYTHONPATH={self.root / 'src'}",
            sys.executable,
            "-m",
            "snakemake",
            self.target,
        ]
        command += ["-s", self.root / "Snakefile", "--configfile", self.write_config()]
        return command + list(options if "--profile" in options else ["--cores", "2", *options])

    def run(self, *options, succeeds=True):
        """Return how many jobs of each rule were executed."""
        done = subprocess.run(
            self.command(*options), cwd=self.folder.parent, capture_output=True, text=True
        )
        self.log = done.stdout + done.stderr
        assert (done.returncode == 0) == succeeds, self.log[-6000:]
        return Counter(re.findall(r"Finished jobid: \d+ \(Rule: (\w+)\)", self.log))

    def rerun(self):
        """Like `run`, but stop at the predictions. What follows them is the same each time."""
        return self.run("--omit-from", "evaluate", "shortcuts", "probe", "permute")

    def edit(self, name, change):
        change(pd.read_csv(self.folder / name)).to_csv(self.folder / name, index=False)

    def subset(self, name, images):
        """A manifest of some of the images, without their labels."""
        table, path = pd.read_csv(self.folder / name), (self.folder / name).with_name("subset.csv")
        table[table["image"].isin(images)].drop(columns="label").to_csv(path, index=False)
        return path

    def table(self, name):
        return pd.read_parquet(self.output / f"{name}.parquet")

    def copy_to(self, folder):
        shutil.copytree(self.folder, folder)
        return Project(folder, yaml.safe_load(yaml.safe_dump(self.config)))
