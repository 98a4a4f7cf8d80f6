"""The layout of the output folder."""

import hashlib
import re
from pathlib import Path

# Where jobs work. No study can have this name.
JOBS = Path("_jobs")
LISTINGS, PLANS, LOCK = JOBS / "listings", JOBS / "plans", JOBS / "lock"
GPU_LOCKS = JOBS / ".gpus"
DESCRIPTION, RECORD = "job.json", "record.json"  # in each job's folder
LOGS = Path("logs")

# Caches, by content.
COHORTS = Path("cohorts")
PIXELS_FOLDER, OVERLAYS_FOLDER, CROPS_FOLDER = "pixels", "overlays", "crops"
PREVIEW = Path(CROPS_FOLDER, "preview.jpg")
FEATURE_CACHE = Path("radiomics", "cache")
NATIVE, THUMBNAIL = "native", "thumbnail"  # pixel stores, besides those of a network's size
BANK_CACHE = "cache"

# What cannot be computed again.
ASSIGNMENTS = Path("assignments")
LOOKS = ASSIGNMENTS / "_looks"

INDEX, DAG_REPORT, STUDY_REPORT = "index.html", "dag-report.html", "report.html"
RESERVED_NAMES = {folder.name for folder in (ASSIGNMENTS, COHORTS, LOGS)}


def assignments_path(study: str, resplit: int) -> Path:
    return ASSIGNMENTS / study / f"split-{resplit}.json"


def slug(name: str) -> str:
    """A user's text as one safe path component. Different texts get different ones."""
    if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", name):
        return name
    readable = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")[:40] or "x"
    return f"{readable}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def overlay_path(folder: Path, case: str) -> Path:
    return folder / f"{case}.jpg"
