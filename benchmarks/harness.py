"""What the benchmarks share: running the real workflow, timing, and printing."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import yaml
from threadpoolctl import threadpool_limits

ROOT = Path(__file__).resolve().parent.parent
CORES = len(os.sched_getaffinity(0))
PUBLISHED_MODELS = [
    *("densenet121.tv_in1k", "efficientnet_b0.ra_in1k", "resnet50.tv_in1k"),
    *("mobilenetv2_100.ra_in1k", "xrv:densenet121-res224-all"),
]
INGESTED = ["cohorts/data/samples.parquet"]


def arguments(description: str | None, **options: object) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "data")
    parser.add_argument("--work", type=Path, help="a folder to work in")
    for name, default in options.items():
        kind = {"nargs": "+"} if isinstance(default, list) else {"type": type(default)}
        parser.add_argument(f"--{name.replace('_', '-')}", default=default, **kind)
    parsed = parser.parse_args()
    parsed.data = parsed.data.resolve()
    parsed.work = (parsed.work or Path(tempfile.mkdtemp(prefix="dentflow-"))).resolve()
    return parsed


def run_parts(description: str | None, *parts) -> None:
    """Run the chosen parts, each in a folder of its own. Their data are large, so none is kept."""
    known = {part.__name__: part for part in parts}
    options = arguments(description, parts=list(known))
    for name in options.parts:
        known[name](options.work / name)
        shutil.rmtree(options.work / name)


def run_study(folder: Path, cohort: dict, study: dict, targets=("all",)) -> tuple[Path, float]:
    """Run the workflow on one study; return its folder and the wall time."""
    folder.mkdir(parents=True, exist_ok=True)
    config = {
        "output": ".",
        "cohorts": {"data": cohort},
        "studies": {"study": study | {"cohort": "data"}},
    }
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    command = [sys.executable, "-m", "snakemake", *targets, "-s", ROOT / "Snakefile"]
    command += ["--cores", str(CORES), "--configfile", "config.yaml"]
    started = time.perf_counter()
    with (folder / "snakemake.log").open("w") as log:
        subprocess.run(command, cwd=folder, stdout=log, stderr=log, check=True)
    return folder / "study", time.perf_counter() - started


def megabytes(path: Path) -> float:
    return sum(own.stat().st_size for own in [path, *path.rglob("*")] if own.is_file()) / 1e6


def job_costs(study: Path) -> pd.DataFrame:
    """Each rule's jobs, total seconds, peak memory, and the size of its outputs."""
    jobs = pd.DataFrame(
        json.loads(path.read_text()) | {"rule": path.parts[-3], "mb": megabytes(path.parent)}
        for path in study.parent.glob("_jobs/*/*/record.json")
    )
    costs = {
        "jobs": ("seconds", "size"),
        "seconds": ("seconds", "sum"),
        "cpu_seconds": ("cpu_seconds", "sum"),
        "peak_mb": ("peak_mb", "max"),
        "output_mb": ("mb", "sum"),
    }
    return jobs.groupby("rule").agg(**costs).round(1)


def show_costs(title: str, study: Path, seconds: float) -> None:
    show(
        f"{title}: {seconds:.0f} s, {megabytes(study.parent):,.0f} MB with caches", job_costs(study)
    )


def pooled(study: Path, metric: str) -> pd.DataFrame:
    metrics = pd.read_parquet(study / "metrics.parquet")
    chosen = (
        (metrics["metric"] == metric) & (metrics["scope"] == "pooled") & (metrics["class"] == "")
    )
    return metrics.loc[chosen, ["model", "arm", "variant", "headline", "estimate", "low", "high"]]


def folds_of(study: Path, cohort: str = "data") -> list[dict[str, pd.DataFrame]]:
    """Each internal fold's samples by role, so that a baseline runs on the same folds."""
    samples = pd.read_parquet(study.parent / "cohorts" / cohort / "samples.parquet")
    samples = samples.drop(columns="fold").assign(row=range(len(samples)))
    rows = pd.read_parquet(study / "splits.parquet").query("protocol == 'internal'").merge(samples)
    return [dict(list(fold.groupby("role"))) for _, fold in rows.groupby("fold")]


@contextmanager
def one_core():
    """Hold this process, and those it starts, to one core and one BLAS thread."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    with threadpool_limits(1):
        yield
    os.sched_setaffinity(0, allowed)


def best_time(action, repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return min(times)


def show(title: str, table: object) -> None:
    text = table.round(3).to_string() if isinstance(table, pd.DataFrame) else table
    print(f"\n## {title}\n{text}", flush=True)
