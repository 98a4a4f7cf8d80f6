"""Sharing out one machine's GPUs among the jobs of a local run."""

import fcntl
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

from dentflow.common.paths import GPU_LOCKS

GPUS_VARIABLE = "DENTFLOW_GPUS"
_VISIBLE = "CUDA_VISIBLE_DEVICES"
_MEGABYTES_PER_JOB = 6000


def local_gpus() -> tuple[list[str], int]:
    """The GPUs that this run may use, and how many jobs fit on them all at once."""
    if not shutil.which("nvidia-smi"):
        return [], 0
    query = ["nvidia-smi", "--query-gpu=memory.total", "--format=csv,noheader,nounits"]
    listed = subprocess.run(query, capture_output=True, text=True, check=False)
    sizes = [] if listed.returncode else listed.stdout.splitlines()
    names = os.environ.get(_VISIBLE, ",".join(map(str, range(len(sizes))))).split(",")
    names = [name for name in names if sizes and name not in ("", "-1")]
    # A part of a card (MIG) has less memory than the card, and how much is not listed.
    is_known = all(size.isdigit() for size in sizes) and not any("MIG" in n for n in names)
    jobs_per_gpu = min(map(int, sizes), default=0) // _MEGABYTES_PER_JOB if is_known else 1
    return names, len(names) * max(1, jobs_per_gpu)


@contextmanager
def claimed_gpu() -> Iterator[None]:
    """Show this process only one GPU. None gets a second job until each has a first."""
    if not (listed := os.environ.get(GPUS_VARIABLE)):
        yield
        return
    names = listed.split(",")
    GPU_LOCKS.mkdir(parents=True, exist_ok=True)
    for place in count():
        with (GPU_LOCKS / str(place)).open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            os.environ[_VISIBLE] = names[place % len(names)]
            yield
            return
