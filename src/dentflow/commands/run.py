"""Starting Snakemake on the bundled workflow, and showing only what a user needs of it."""

import re
import subprocess
import sys
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from tqdm import tqdm

from dentflow.common.bundle import ROOT
from dentflow.common.errors import FAILURE_HEADING, InputError
from dentflow.common.files import read_cached_json
from dentflow.common.paths import DAG_REPORT, INDEX, LOGS, STUDY_REPORT
from dentflow.pipeline.config import Config
from dentflow.pipeline.lifeline import lifeline
from dentflow.pipeline.load import load_config
from dentflow.pipeline.reasons import DRY_RUN_HEADING
from dentflow.pipeline.store import StoredPlan, plan_path

DRY_RUN = {"-n", "--dry-run", "--dryrun"}
_PROGRESS = re.compile(r"(\d+) of (\d+) steps")
_STARTED = re.compile(r"(?:rule|checkpoint) (\w+):$")
_FAREWELL = re.compile(r"\n(?:Terminating processes|Complete log|Elapsed time|WorkflowError)")
_LAST_LINES = 20


def run_workflow(config_file: Path, options: Sequence[str] = ()) -> Config:
    """Run all studies. A failure raises an error that names its cause."""
    config, command = load_config(config_file), _command(config_file, options)
    if DRY_RUN & set(options):
        said = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
        plan = re.search(rf"^{DRY_RUN_HEADING}(\n  .*)*", said.stdout, re.MULTILINE)
        if said.returncode or not plan:
            raise InputError(f"the dry run failed\n{_last_lines(said.stdout)}")
        print(plan[0])
        return config
    log = config.output / LOGS / f"snakemake-{datetime.now():%Y-%m-%dT%H%M%S.%f}.log"
    if _follow(command, log):
        text = log.read_text(encoding="utf-8", errors="replace")
        cause = _FAREWELL.split(text.partition(FAILURE_HEADING)[2])[0].strip()
        raise InputError(f"{cause or _last_lines(text)}\nSnakemake's log: {log}")
    return config


def _last_lines(text: str) -> str:
    return "\n".join(text.splitlines()[-_LAST_LINES:])


def headlines(config: Config, config_file: Path) -> str:
    """Each study's result in a sentence or two, its alarms, and its page."""
    root, lines = config.output.resolve(), []
    stored = StoredPlan.load(plan_path(root, config_file))
    for name, path in stored.summaries.items():
        if summary := read_cached_json(root / path):
            synthetic = " (synthetic data)" if summary["synthetic"] else ""
            lines += [f"{name}{synthetic}: {summary['opening']}"]
            lines += [f"  Alarm: {alarm}" for alarm in summary["alarms"]]
            lines += [f"  Report: {root / name / STUDY_REPORT}", ""]
    pages = {"All studies": root / INDEX, "DAG report": root / DAG_REPORT}
    return "\n".join(
        [*lines, *(f"{name}: {page}" for name, page in pages.items() if page.exists())]
    )


def _command(config_file: Path, options: Sequence[str]) -> list[str]:
    command = [sys.executable, "-m", "snakemake", "all", "--snakefile", str(ROOT / "Snakefile")]
    command += ["--configfile", str(config_file.absolute())]
    if not any(option.startswith("--profile") for option in options):
        command += ["--cores", "all", "--scheduler", "greedy"]  # later options win
    for before, option in zip(["", *options], options, strict=False):
        command.append(str(profile_folder(option)) if before == "--profile" else option)
    return command


def profile_folder(name: str) -> Path:
    """`slurm` is dentflow's own, unless the project has a copy."""
    return ROOT / name if name == "slurm" and not Path(name).is_dir() else Path(name)


def _follow(command: list[str], log: Path) -> int:
    """Snakemake's messages go to the log, and move a progress bar."""
    log.parent.mkdir(parents=True, exist_ok=True)
    layout = "{desc:<20} {percentage:3.0f}%|{bar}| {n}/{total} jobs [{elapsed}]"
    interval = 0.1 if sys.stderr.isatty() else 30
    with (
        log.open("w", encoding="utf-8", buffering=1) as file,
        tqdm(desc="planning", total=1, bar_format=layout, mininterval=interval, miniters=0) as bar,
        lifeline() as tied,
        subprocess.Popen(
            command, stderr=subprocess.PIPE, encoding="utf-8", errors="replace", **tied
        ) as run,
    ):
        assert run.stderr
        try:
            for line in run.stderr:
                file.write(line)
                _advance(bar, line)
        except KeyboardInterrupt:  # Snakemake has got it too, and must cancel its cluster jobs
            file.writelines(run.stderr)
            raise
        if run.wait() == 0:
            bar.n, bar.desc = bar.total, "done"
    return run.returncode


def _advance(bar: tqdm, line: str) -> None:
    if started := _STARTED.search(line):
        bar.set_description_str(started[1], refresh=False)
    if counts := _PROGRESS.match(line):
        bar.n, bar.total = map(int, counts.groups())
    bar.update(0)
