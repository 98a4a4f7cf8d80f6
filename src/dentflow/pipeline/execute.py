"""Running one job from its description."""

import fcntl
import logging
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from dentflow.common.console import run_plainly
from dentflow.common.files import read_json
from dentflow.common.paths import DESCRIPTION
from dentflow.jobs.encoding import decode
from dentflow.jobs.job import Job, Workspace
from dentflow.jobs.records import clear_outputs, is_finished, write_record
from dentflow.pipeline.gpus import claimed_gpu

log = logging.getLogger(__name__)


def load_job(folder: Path) -> Job:
    return decode(read_json(folder / DESCRIPTION)["job"])


@cache
def load_script(path: Path) -> Callable[[Job, Workspace], None]:
    spec = spec_from_file_location(f"dentflow_script_{path.stem}", path)
    assert spec and spec.loader
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.main


def run_job(folder: Path, threads: int = 1, require_gpu: bool = False) -> None:
    """The working directory must be the output folder."""
    # A killed run's job, or `check`, may be at work on the same one.
    with (folder / ".lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if is_finished(Path(), folder):
            return
        started, cpu_started = time.time(), time.process_time()
        job, workspace = load_job(folder), Workspace(folder, threads, require_gpu)
        clear_outputs(folder)
        with claimed_gpu() if job.cost.gpu else nullcontext():
            load_script(job.script_path())(job, workspace)
        seconds, cpu_seconds = time.time() - started, time.process_time() - cpu_started
        write_record(folder, workspace.watched, seconds, cpu_seconds)


def run_from_arguments(arguments: list[str]) -> None:
    folder, threads, device = arguments

    def run() -> None:
        log.info("{rule}: {title}".format(**read_json(Path(folder, DESCRIPTION))))
        run_job(Path(folder), int(threads), require_gpu=device == "gpu")

    run_plainly(run)
