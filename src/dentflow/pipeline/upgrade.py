"""Taking over what versions up to 0.2 wrote. They kept no ledger of their files."""

import csv
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from dentflow.common.digests import digest
from dentflow.common.files import content_hash, read_cached_json
from dentflow.common.paths import ASSIGNMENTS, COHORTS, DAG_REPORT, INDEX, LOGS
from dentflow.common.published import PublishedFolder
from dentflow.pipeline.config import Config
from dentflow.pipeline.design import study_looks
from dentflow.splits.looks import Look

_PAGE_MARKS = {INDEX: b"Made by dentflow", DAG_REPORT: b"A dentflow run."}
_MODEL_FILES = (
    "model.json",
    "weights.safetensors",
    "classifier.safetensors",
    "novelty.safetensors",
)
_PLAN_FILES = (
    "plan/keys.json",
    "plan/*/*/fit.json",
    "plan/*/*/test.json",
    "*/.snakemake_timestamp",
)
_PHANTOM_FILES = ("manifest.csv", "images/P[0-9]*.png", "scans/J[0-9]*.nii*")
_SECONDS_TO_WRITE = 2


def open_published(root: Path, folder: Path) -> PublishedFolder:
    published = PublishedFolder(root / folder)
    if not published.ledger.exists():
        published.written = {
            path.relative_to(root / folder).as_posix(): [content_hash(path)] if as_written else []
            for path, as_written in _old_files(root, folder)
            if path.is_file()
        }
    return published


def _old_files(root: Path, folder: Path) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether it is still as it was written."""
    base = root / folder
    if folder == Path():
        pages = (base / name for name in _PAGE_MARKS if (base / name).is_file())
        yield from ((page, True) for page in pages if _PAGE_MARKS[page.name] in page.read_bytes())
        return
    outputs = [root / path for path in _old_outputs(root) if Path(path).is_relative_to(folder)]
    if folder.name == "phantoms" and folder.parent.parent == COHORTS:
        patterns = _PHANTOM_FILES if outputs else ()
        yield from ((path, True) for pattern in patterns for path in base.glob(pattern))
        return
    yield from ((path, True) for path in outputs if path.parent.name != "phantoms")
    if _old_provenance(base) is None:
        return
    made = [
        base / "provenance.json",
        base / "report.html",
        *(base / "model" / n for n in _MODEL_FILES),
    ]
    yield from ((path, True) for path in made)
    yield from ((path, True) for pattern in _PLAN_FILES for path in base.glob(pattern))
    yield _unless_changed_after(base / "model" / "card.md", base / "model" / "model.json")
    for path in _old_paper_files(base / "paper"):
        yield _unless_changed_after(path, base / "report.html")


def _unless_changed_after(path: Path, last: Path) -> tuple[Path, bool]:
    both = path.exists() and last.exists()
    return path, both and path.stat().st_mtime <= last.stat().st_mtime + _SECONDS_TO_WRITE


def _old_paper_files(paper: Path) -> Iterator[Path]:
    names = ["captions.csv", "methods.txt", "checklist-claim.csv", "checklist-clear.csv"]
    if (paper / "captions.csv").is_file():
        with (paper / "captions.csv").open(encoding="utf-8-sig", errors="replace") as file:
            listed = [row.get("file") or "" for row in csv.DictReader(file)]
        names += [name for name in listed if name.startswith(("figures/", "tables/"))]
        names += [name.removesuffix("pdf") + "png" for name in names if name.endswith(".pdf")]
    return (paper / name for name in names if ".." not in name)


def _old_outputs(root: Path) -> set[str]:
    """Each job listed its outputs beside its log, and the provenance repeats most of that."""
    jobs = [read_cached_json(path) for path in (root / LOGS).rglob("*.json")]
    for path in root.glob("*/provenance.json"):
        jobs += (_old_provenance(path.parent) or {}).get("jobs", [])
    ours = (job for job in jobs if isinstance(job, dict) and {"rule", "code", "outputs"} <= {*job})
    return {path for job in ours for path in job["outputs"]}


def _old_provenance(study: Path) -> dict[str, Any] | None:
    stored = read_cached_json(study / "provenance.json")
    is_old = isinstance(stored, dict) and "dentflow" in stored and stored.get("format") == 1
    return stored if is_old else None


def looks_of_old_runs(root: Path) -> list[Look]:
    """The scores that stand in the folder have been seen, and so have those they replaced."""
    looks = []
    for path in sorted(root.glob("*/provenance.json")):
        if provenance := _old_provenance(path.parent):
            looks += _looks_of_old_study(root, path.parent.name, provenance)
    together = [look.name for look in looks]
    looks = [replace(look, planned_together=together) for look in looks]
    return looks + [earlier for look in looks for earlier in _earlier_looks(root, look)]


def _looks_of_old_study(root: Path, name: str, provenance: dict[str, Any]) -> list[Look]:
    config = Config.model_validate(provenance["config"])
    ((first_name, study),) = config.studies.items()  # its folder may have been renamed
    tables = root / COHORTS / study.cohort / "samples.parquet", root / name / "splits.parquet"
    if not all(path.exists() for path in tables):
        return []
    samples, splits = map(pd.read_parquet, tables)
    if "case_number" in samples:  # a later run has replaced it, and has recorded these looks
        return []
    target = study.labelling.target(samples["label"])
    looks = study_looks(config, first_name, target, target.labelled(samples), splits)
    written = pd.Timestamp(tables[1].stat().st_mtime, unit="s", tz="UTC")
    time = written.isoformat(timespec="milliseconds")
    return [replace(look, time=time) for look in looks]


def _earlier_looks(root: Path, last: Look) -> Iterator[Look]:
    """A hold-out had a record for each model and seed, each time that it was scored."""
    folder = root / ASSIGNMENTS / last.study / "holdout-looks"
    records = list(filter(None, map(read_cached_json, folder.glob("[!.]*.json"))))
    if last.protocol == "holdout" and records:
        ((most, _),) = Counter((each["model"], each["seed"]) for each in records).most_common(1)
        times = sorted(each["time"] for each in records if (each["model"], each["seed"]) == most)
        for number, time in enumerate(times[:-1]):
            yield replace(
                last, name=digest([last.study, number, time]), time=time, planned_together=[]
            )
