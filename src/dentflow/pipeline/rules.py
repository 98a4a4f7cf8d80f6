"""What the Snakefile's rules say about their jobs: inputs, outputs, resources and the command."""

import os
import re
import shlex
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from dentflow.common.bundle import ROOT
from dentflow.common.errors import FAILURE_HEADING
from dentflow.common.paths import COHORTS, DAG_REPORT, INDEX, JOBS, LOGS, RECORD, STUDY_REPORT
from dentflow.common.yamlfile import read_yaml
from dentflow.jobs.job import Growth, Job
from dentflow.pipeline import launch
from dentflow.pipeline.environments import environment_file
from dentflow.pipeline.gpus import GPUS_VARIABLE, local_gpus
from dentflow.pipeline.lifeline import end_with_lifeline
from dentflow.pipeline.load import parse_config
from dentflow.pipeline.server import start_server
from dentflow.pipeline.session import Session, ending_plainly

_JOB_ENVIRONMENT = {
    # glibc would hand each large tensor back to the kernel; the page faults cost a third of a pass.
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": "4000000000",
    # Jobs start their own threads. More inside BLAS would make results depend on their number.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
}
OfWildcards = Callable[[Any], Any]


class Rules:
    def __init__(self, workflow: Any, overrides: dict[str, Any]) -> None:
        end_with_lifeline()
        # The demo is no `configfile:` default, since Snakemake would merge a user's config into it.
        given = [Path(path).absolute() for path in workflow.config_settings.configfiles]
        config_file = given[0] if given else ROOT / "config" / "demo.yaml"
        with ending_plainly():
            self.config = parse_config(read_yaml(config_file) | overrides, config_file)
        methods = workflow.deployment_settings.deployment_method
        self.in_conda = any(method.name == "CONDA" for method in methods)
        self.workflow, self.started = workflow, time.time()
        self.session = Session(workflow, self.config, config_file, self.in_conda)
        self.gpus, slots = local_gpus()
        if self.gpus and "gpu_slots" not in workflow.global_resources:
            workflow.register_resource("gpu_slots", slots)
        # These are default resources, since --set-resources and --config replace the profile's own.
        defaults = workflow.resource_settings.default_resources
        stated = dict(each.split("=", 1) for each in defaults.args) if defaults else {}
        self.gpu_partition, self.torch_build = (
            stated.get(name, "").strip("'\"") for name in ("gpu_partition", "torch_build")
        )
        self.require_gpu = self.config.require_gpu
        if self.gpu_partition and "require_gpu" not in workflow.config_settings.config:
            self.require_gpu = True

    @property
    def output(self) -> Path:
        return self.config.output

    def environment(self, name: str) -> str:
        with ending_plainly():
            return str(environment_file(name, self.torch_build, self.output))

    def targets(self, checkpoints: Any) -> OfWildcards:
        return lambda wildcards: self.session.targets(checkpoints)

    def inputs(self, job: type[Job]) -> OfWildcards:
        return lambda wildcards: self.session.waits_for(JOBS / job.rule / wildcards.key)

    def record(self, job: type[Job]) -> str:
        return f"{JOBS}/{job.rule}/{{key}}/{RECORD}"

    def log(self, job: type[Job]) -> str:
        return f"{LOGS}/{job.rule}/{{key}}.log"

    def shown(self, job: type[Job], name: str, caption: str) -> dict[str, Any]:
        """An output for `snakemake --report`, which embeds it. So it must name no patient."""
        return {
            "value": f"{JOBS}/{job.rule}/{{key}}/{name}",
            "caption": str(ROOT / "workflow" / "report" / f"{caption}.rst"),
            "category": lambda wildcards: self._described(job, wildcards)["title"],
            "labels": {"result": name},
        }

    def resources(self, job: type[Job]) -> dict[str, Any]:
        """Memory and time follow the job's size, and double on a retry."""

        def amount(growth: Growth) -> Callable[..., int]:
            return lambda wildcards, attempt: (
                growth.at(self._described(job, wildcards)["size"]) * 2 ** (attempt - 1)
            )

        asked = {"mem_mb": amount(job.cost.megabytes), "runtime": amount(job.cost.minutes)}
        return asked | self._gpu_resources if job.cost.gpu else asked

    @property
    def _gpu_resources(self) -> dict[str, Any]:
        if self.gpu_partition:
            # Snakemake would add up a `gpu` resource over the folds that share a job.
            return {"gres": "gpu:1", "slurm_partition": self.gpu_partition}
        # Only once the rules are read is it known where jobs will run.
        return {"gpu_slots": lambda wildcards: int(self._is_local)} if self.gpus else {}

    @property
    def _is_local(self) -> bool:
        return self.workflow.local_exec and not self.workflow.remote_exec

    def command(self, job: type[Job]) -> str:
        return self.launch(f"{JOBS}/{job.rule}/{{wildcards.key}}")

    def launch(self, folder: str) -> str:
        # -I keeps PYTHONPATH and the user's own packages out of a conda environment.
        python = f"{shlex.quote(sys.executable)} -P"
        if self.in_conda:
            python = '"$CONDA_PREFIX/bin/python" -I'
        variables = " ".join(f"{name}={value}" for name, value in _JOB_ENVIRONMENT.items())
        start = f"{variables} {python} {shlex.quote(launch.__file__)}"
        start = start.replace("{", "{{").replace("}", "}}")
        device = "gpu" if self.require_gpu else "any"
        return f"{start} {folder} {{threads}} {device} 2>&1 | tee {{log:q}} >&2"

    @property
    def result_pattern(self) -> str:
        folders = "|".join(map(re.escape, [*self.config.studies, COHORTS.name]))
        return f"(?:{folders})/.+|{re.escape(INDEX)}|{re.escape(DAG_REPORT)}"

    def result_job(self, checkpoints: Any) -> OfWildcards:
        return lambda wildcards: str(self.session.one_result(Path(wildcards.path), checkpoints))

    def result_inputs(self, checkpoints: Any) -> OfWildcards:
        return lambda wildcards: self.session.waits_for(
            self.session.one_result(Path(wildcards.path), checkpoints)
        )

    def start(self) -> None:
        if self._is_local:
            os.environ[GPUS_VARIABLE] = ",".join(self.gpus)
        if self.workflow.local_exec and not self.in_conda and sys.platform == "linux":
            start_server(_JOB_ENVIRONMENT)  # elsewhere forking is not safe

    def name_reports(self) -> None:
        for path in [*(Path(name, STUDY_REPORT) for name in self.config.studies), Path(INDEX)]:
            if path.exists():
                kind = "Report" if path.parent.name else "All studies"
                print(f"{kind}: {path.resolve()}", file=sys.stderr)

    def repeat_problems(self) -> None:
        """End on the causes, which Snakemake's own messages would bury."""
        causes: dict[str, str] = {}
        for folder, step in self.session.due.items():
            log = LOGS / step.job.rule / f"{folder.name}.log"
            ran = log.exists() and log.stat().st_mtime >= self.started
            if ran and not step.record.path.exists():
                text = log.read_text(encoding="utf-8", errors="replace").strip()
                cause = text.partition("\ndentflow: ")[2] or text.rpartition("\n")[2]
                causes.setdefault(cause, f"{step.name} failed; its log is {log.resolve()}")
        if causes:
            lines = (f"{job}\n{cause}" for cause, job in causes.items())
            print("\n".join(["", FAILURE_HEADING, *lines]), file=sys.stderr)

    def _described(self, job: type[Job], wildcards: Any) -> dict[str, Any]:
        return self.session.about(JOBS / job.rule / wildcards.key)
