"""Where a study's numbers came from."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from dentflow import __version__
from dentflow.common.files import content_hash, read_json
from dentflow.common.results import stored_settings

FORMAT_VERSION = 1


def provenance(
    config: dict[str, Any], samples: Path, weights: Iterable[Path], logs: Iterable[Path]
) -> dict[str, Any]:
    records = [read_json(path) for folder in logs for path in sorted(folder.rglob("[!.]*.json"))]
    jobs = [job for job in records if all(Path(path).exists() for path in job["outputs"])]
    packages: dict[str, set[str]] = {}
    for job in jobs:
        for name, version in job.pop("packages").items():
            packages.setdefault(name, set()).add(version)
    table = pd.read_parquet(samples).set_index("sample_id")
    return {
        "format": FORMAT_VERSION,
        "dentflow": __version__,
        "config": config,
        "packages": {name: ", ".join(sorted(own)) for name, own in sorted(packages.items())},
        "inputs": stored_settings(samples) | {"samples": table.get("case", table["key"]).to_dict()},
        "weights": {str(path): content_hash(path) for path in weights},
        "jobs": jobs,
    }
