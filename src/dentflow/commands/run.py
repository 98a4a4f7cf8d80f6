"""Starting Snakemake on the bundled workflow."""

import subprocess
import sys
from pathlib import Path

from dentflow.common.paths import DAG_REPORT, INDEX
from dentflow.config import load_config
from dentflow.pipeline.bundle import ROOT


def run_workflow(config_file: Path, options: list[str]) -> int:
    """Run all studies, then write Snakemake's own report. Returns the exit status."""
    config = load_config(config_file)
    command = [sys.executable, "-m", "snakemake", "all", "--snakefile", str(ROOT / "Snakefile")]
    command += ["--configfile", str(config_file.absolute())]
    if not Path("slurm").is_dir():
        options = [
            str(ROOT / "slurm") if own == "slurm" and before == "--profile" else own
            for before, own in zip(["", *options], options, strict=False)
        ]
    cores = [] if any(own.startswith("--profile") for own in options) else ["--cores", "all"]
    index, report = config.output / INDEX, config.output / DAG_REPORT
    before = index.stat().st_mtime_ns if index.exists() else None
    status = subprocess.call([*command, *cores, *options])  # a later --cores wins
    # A dry run, or one that stopped early, leaves nothing new to report.
    if status or not index.exists() or (index.stat().st_mtime_ns == before and report.exists()):
        return status
    if {"-n", "--dry-run", "--dryrun"} & set(options):
        return status
    status = subprocess.call([*command, "--quiet", "all", "--report", str(report)])
    if not status:
        print(f"DAG report: {report}", file=sys.stderr)
    return status
