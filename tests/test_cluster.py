"""A small study through a real Slurm, in the conda environments. `.ci/cluster` runs this."""

import subprocess
import sys

import pytest
from project import Project
from support import ROOT, TINY_MODEL, TINY_SIZE

pytestmark = pytest.mark.cluster
SLURM = [
    *("--profile", ROOT / "slurm", "--slurm-status-command", "squeue"),
    *("--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"),
]


def test_only_networks_get_a_gpu_and_they_insist_on_it(tmp_path, tiny_weights, monkeypatch):
    study = {
        "kind": "fusion",  # it uses both environments
        "cohort": "teeth",
        "positive": "Caries",
        "models": [{"name": TINY_MODEL, "weights": str(tiny_weights)}],
        "image_size": TINY_SIZE,
        "folds": 2,
        "training": {"head_epochs": 1, "finetune_epochs": 1},
        "augmentation": {"views": 1},
        "reductions": ["kbest"],
        "classifiers": ["xgboost"],
        "permutations": 0,
        "bootstraps": 100,
    }
    project = Project(
        tmp_path / "study",
        {"cohorts": {"teeth": {"phantoms": {"patients": 40}}}, "studies": {"s": study}},
    )
    # pip installs all else into the environments, and finds the torch that they pin in `lent`.
    subprocess.run(
        [sys.executable, ROOT / "tools" / "lend_torch.py", lent := tmp_path / "lent"], check=True
    )
    monkeypatch.setenv("PIP_COMPILE", "false")
    project.python_path = [lent]
    project.run("--sdm", "conda", "--conda-create-envs-only")
    project.python_path = []
    (timm,) = project.output.glob(".snakemake/conda/*/lib/python3.11/site-packages/timm")
    (timm.parent / "lent.pth").write_text(str(lent))

    project.run(*SLURM, "--retries", "0", succeeds=False)
    assert "sees no CUDA device" in project.log.rpartition("dentflow stopped:")[2]

    project.run(*SLURM, "--config", "require_gpu=false")
    assert (project.output / "s" / "report.html").exists()
    listed = subprocess.check_output(
        ["squeue", "-h", "-t", "all", "-O", "Comment:200,tres-per-job"], text=True
    )
    jobs = [line.split() for line in listed.splitlines()]
    for name, gres in jobs:
        runs_a_network = name.startswith(("rule_bank", "rule_train", "rule_embed", "rule_network"))
        assert gres.endswith("gpu:1") == runs_a_network, name
    assert 0 < len(jobs) < len(list(project.output.glob("_jobs/*/*/record.json"))) / 2
