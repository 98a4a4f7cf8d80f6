"""Checking a machine or a cluster before the first study."""

import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from dentflow.cnn.pretrained import fetch_backbone
from dentflow.cnn.trial import try_training
from dentflow.commands.run import profile_folder
from dentflow.common.errors import InputError
from dentflow.common.yamlfile import read_yaml
from dentflow.sources.pooled import DENSENET

_SECONDS_IN_QUEUE = 45
_ON_A_NODE = """
from dentflow.cnn.trial import try_training
from dentflow.common.console import run_plainly
run_plainly(lambda: print(try_training(require_gpu={})))
"""


def examine(profile: str | None) -> Iterator[tuple[str, bool, str]]:
    """Each check's name, whether it passed, and what it found."""
    checks: dict[str, Callable[[], str]] = {
        "driver": _driver,
        "training": partial(try_training, require_gpu=False),
        "weights": _weights,
    }
    if profile:
        checks |= {"conda": partial(_output, "conda", "--version")}
        checks |= {"slurm": partial(_slurm_job, profile_folder(profile))}
    for name, check in checks.items():
        try:
            yield name, True, check()
        except (InputError, OSError, RuntimeError) as error:
            yield name, False, str(error)


def _driver() -> str:
    if not shutil.which("nvidia-smi"):
        return "this machine has no NVIDIA driver"
    query = "--query-gpu=name,memory.total,driver_version"
    return _output("nvidia-smi", query, "--format=csv,noheader")


def _weights() -> str:
    return f"{fetch_backbone(DENSENET.pretrained)[0].source} loads"


def _slurm_job(profile: Path) -> str:
    site = read_yaml(profile / "config.yaml").get("default-resources")
    if not isinstance(site, dict):
        raise InputError(f"{profile / 'config.yaml'} needs `default-resources`, as a mapping")
    has_gpus = "gpu_partition" in site
    options = {
        "partition": site.get("gpu_partition", site.get("slurm_partition")),
        "account": site.get("slurm_account"),
        "gpus": int(has_gpus),
        "mem": 3000,
        "time": 5,
        "immediate": _SECONDS_IN_QUEUE,
    }
    srun = ["srun", "--quiet", *(f"--{name}={value}" for name, value in options.items() if value)]
    return _output(*srun, sys.executable, "-P", "-c", _ON_A_NODE.format(has_gpus))


def _output(*command: str) -> str:
    if not shutil.which(command[0]):
        raise InputError(f"`{command[0]}` is not on the PATH")
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise InputError((done.stdout + done.stderr).strip())
    return done.stdout.strip()
