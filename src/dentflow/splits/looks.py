"""The record of each time that a hold-out was scored."""

import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from dentflow.common.files import read_json, write_json


def record_look(folder: Path, run: dict[str, Any]) -> None:
    if run["protocol"] != "holdout":
        return
    model, seed = run["model"], run["seed"]
    # A file for each look: jobs on several machines cannot safely append to one.
    time = datetime.now(UTC).isoformat(timespec="seconds")
    write_json(folder / f"{uuid.uuid4().hex}.json", {"time": time, "model": model, "seed": seed})


def read_looks(folder: Path) -> list[dict[str, Any]]:
    return sorted(map(read_json, folder.glob("[!.]*.json")), key=lambda look: look["time"])
