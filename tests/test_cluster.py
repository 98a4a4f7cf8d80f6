"""A small study through a real Slurm, in the conda environments. `.ci/cluster` runs this."""

import subprocess
import sys

import pytest
import yaml
from project import Project
from support import ROOT, TINY_MODEL, TINY_SIZE

pytestmark = pytest.mark.cluster
SLURM = [
    *("--profile", ROOT / "slurm", "--slurm-status-command", "squeue"),
    *("--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"),
]


def lend(folder, packages):
    command = [sys.executable, ROOT / "tools" / "lend_packages.py", folder, *packages]
    subprocess.run(command, check=True)
    return folder


def test_only_networks_get_a_gpu_and_they_insist_on_it(tmp_path, tiny_weights, monkeypatch):
    study = {
        "kind": "fusion",  # it uses both environments
        "cohort": "teeth",
        "positive": "Caries",
        "models": [{"name": TINY_MODEL, "weights": str(tiny_weights)}],
        "image_size": TINY_SIZE,
        "protocols": ["holdout"],
        "training": {"head_epochs": 1, "finetune_epochs": 1},
        "augmentation": {"views": 1},
        "reductions": ["kbest"],
        "classifiers": ["xgboost"],
        "permutations": 0,
        "bootstraps": 100,
    }
    cohort = {"phantoms": {"patients": 40}, "find_copies": False}
    project = Project(tmp_path / "study", {"cohorts": {"teeth": cohort}, "studies": {"s": study}})
    # pip finds the pins in `listed`, which has no modules, since conda would import them too.
    # Each environment then gets its own pins, and no others.
    (listed := tmp_path / "listed").mkdir()
    for metadata in lend(tmp_path / "lent", ["dentflow[xrv]"]).glob("*.dist-info"):
        metadata.rename(listed / metadata.name)
    project.python_path = [listed]
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    project.run("--sdm", "conda", "--conda-create-envs-only")
    project.python_path = []
    environments = list(project.output.glob(".snakemake/conda/*.yaml"))
    assert len(environments) == 2
    for path in environments:
        pins = yaml.safe_load(path.read_text())["dependencies"][-1]["pip"]
        pins = [pin for pin in pins if "==" in pin]
        lend(path.with_suffix("") / "lib" / "python3.11" / "site-packages", pins)

    # These replace whole keys of a profile, and must not take the GPU with them.
    others = ["--set-resources", "report:mem_mb=2500", "--config", "seed=0"]
    project.run(*SLURM, "--retries", "0", *others, succeeds=False)
    assert "sees no CUDA device" in project.log.rpartition("dentflow stopped:")[2]

    project.run(*SLURM, "--config", "require_gpu=false")
    assert (project.output / "s" / "report.html").exists()
    listed = subprocess.check_output(
        ["squeue", "-h", "-t", "all", "-O", "Comment:200,tres-per-node"], text=True
    )
    jobs = [line.split() for line in listed.splitlines()]
    for name, gres in jobs:
        runs_a_network = name.startswith(("rule_bank", "rule_train", "rule_embed", "rule_network"))
        assert gres.endswith("gpu:1") == runs_a_network, name
    # In each of the two runs, the hold-out's network and the final one shared a job.
    assert sum(name.startswith("rule_network") for name, _ in jobs) <= 2
    assert 0 < len(jobs) < len(list(project.output.glob("_jobs/*/*/record.json"))) / 2
