"""Dropping what no current plan uses. It touches only files whose names dentflow made."""

import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pandas as pd

from dentflow.common.files import read_cached_json, write_json
from dentflow.common.paths import (
    BANK_CACHE,
    COHORTS,
    CROPS_FOLDER,
    FEATURE_CACHE,
    JOBS,
    LISTINGS,
    LOGS,
    OVERLAYS_FOLDER,
    PIXELS_FOLDER,
    PLANS,
)
from dentflow.jobs.plan import Plan
from dentflow.pipeline.store import StoredPlan

_KEY = re.compile(r"[0-9a-f]{16}")
_CACHED_CASE = re.compile(r"([0-9a-f]{16}|[0-9a-f]{32})(-[0-9a-f]{16})?\.(npy|jpg|json|bin|tif)")


def clean_output(plan: Plan) -> tuple[int, int]:
    """Keep what `plan` uses, and what each config that still exists used in its last run.

    Returns the number of files removed, and their bytes.
    """
    root, jobs, listings = plan.root, set(plan.steps), set(plan.listings)
    unused = []
    for path in (root / PLANS).glob("*.json"):
        stored = StoredPlan.load(path)
        if (root / stored.config).is_file():
            jobs |= set(map(Path, stored.jobs.values()))
            listings |= set(map(Path, stored.listings))
        else:
            unused.append(path)
    unused += [
        path for path in (root / LISTINGS).glob("*") if path.relative_to(root) not in listings
    ]
    for folder in (root / JOBS).glob("*/*/"):
        if _KEY.fullmatch(folder.name) and folder.relative_to(root) not in jobs:
            unused += [folder, *(root / LOGS / folder.parent.name).glob(f"{folder.name}.log")]
    cases = _cases_in(root, jobs)
    unused += [*_unused_cases(root, cases), *_unused_banks(root, jobs, cases)]

    files = [file for path in unused for file in (path, *path.rglob("*")) if file.is_file()]
    size = sum(file.stat().st_size for file in files)
    for path in unused:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
        with suppress(OSError):  # it is not empty
            path.parent.rmdir()
    _forget_files(root, cases)
    return len(files), size


def _cases_in(root: Path, jobs: set[Path]) -> set[str]:
    tables = (root / job / "samples.parquet" for job in jobs)
    columns = ["key", "case", "radiograph_key"]
    keys = (pd.read_parquet(path).filter(columns) for path in tables if path.exists())
    return {key for table in keys for key in table.to_numpy().ravel()}


def _is_of_another_case(path: Path, cases: set[str]) -> bool:
    match = _CACHED_CASE.fullmatch(path.name)
    return bool(match and match[1] not in cases)


def _unused_cases(root: Path, cases: set[str]) -> Iterator[Path]:
    for cache in (PIXELS_FOLDER, OVERLAYS_FOLDER, CROPS_FOLDER, FEATURE_CACHE):
        paths = (root / COHORTS).glob(f"*/{cache}/**/*")
        yield from (path for path in paths if _is_of_another_case(path, cases))


def _unused_banks(root: Path, jobs: set[Path], cases: set[str]) -> Iterator[Path]:
    described = (read_cached_json(root / job / "bank.json") or {} for job in jobs)
    banks = {root / folder for each in described for folder in each.values()}
    for path in root.glob(f"*/{BANK_CACHE}/*/*/*.bin"):
        if _is_of_another_case(path, cases if path.parent in banks else set()):
            yield path


def _forget_files(root: Path, cases: set[str]) -> None:
    """The indexes of the caches hold the names of the user's files."""
    for cache in (PIXELS_FOLDER, OVERLAYS_FOLDER, CROPS_FOLDER):
        for path in (root / COHORTS).glob(f"*/{cache}/index*.json"):
            index = read_cached_json(path) or {}
            kept = {name: facts for name, facts in index.items() if facts["key"] in cases}
            if kept != index:
                write_json(path, kept)
