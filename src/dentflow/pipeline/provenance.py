"""Where a study's numbers came from. It names cases by their neutral numbers alone."""

from pathlib import Path
from typing import Any

import pandas as pd
from safetensors import safe_open

from dentflow.common.files import content_hash, read_json
from dentflow.common.paths import DESCRIPTION, RECORD
from dentflow.common.results import stored_settings
from dentflow.jobs.results import Provenance

FORMAT_VERSION = 2
_HASH_LENGTH = 32


def provenance(job: Provenance) -> dict[str, Any]:
    jobs = [job_summary(record.path.parent) for record in job.records]
    packages: dict[str, set[str]] = {"dentflow": {job.version}}
    for each in jobs:
        for name, version in each.pop("libraries").items():
            packages.setdefault(name, set()).add(version)
    samples = pd.read_parquet(job.samples.path).set_index("case_number").sort_index()
    hashes = samples.get("case", samples["key"]).str[:_HASH_LENGTH]
    return {
        "format": FORMAT_VERSION,
        "dentflow": job.version,
        "config": job.config,
        "packages": {name: ", ".join(sorted(used)) for name, used in sorted(packages.items())},
        "inputs": stored_settings(job.samples.path) | {"samples": hashes.rename(str).to_dict()},
        "weights": {name: content_hash(file.path) for name, file in job.weights.items()},
        "batch_norm": [
            name
            for name, file in job.weights.items()
            if name.endswith("pretrained.safetensors") and has_batch_norm(file.path)
        ],
        "jobs": jobs,
    }


def has_batch_norm(weights: Path) -> bool:
    with safe_open(weights, "np") as file:
        return any(name.endswith("running_mean") for name in file.keys())  # noqa: SIM118 - no dict


def job_summary(folder: Path) -> dict[str, Any]:
    description, record = read_json(folder / DESCRIPTION), read_json(folder / RECORD)
    return {
        **{name: description[name] for name in ("rule", "title", "code")},
        "key": folder.name,
        **{name: record[name] for name in ("seconds", "cpu_seconds", "peak_mb", "device")},
        "libraries": description["libraries"] | {"python": record["python"]},
    }
