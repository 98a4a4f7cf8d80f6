from pathlib import Path
from typing import Any

import pandas as pd

from dentflow.cohort.labels import study_labels
from dentflow.files import write_json
from dentflow.pipeline.job import run_job
from dentflow.results import write_table
from dentflow.splits.assignments import Assignments
from dentflow.splits.protocols import FINAL, SplitSettings, make_splits


def main(
    samples: Path,
    splits: Path,
    final: Path,
    notes: Path,
    stored: str,
    positive: str | None,
    settings: dict[str, Any],
) -> None:
    table = pd.read_parquet(samples)
    table["label"], _ = study_labels(table["label"], positive)
    assignments = Assignments.load(Path(stored))
    roles, found = make_splits(table, SplitSettings(**settings), assignments)
    assignments.save(Path(stored))
    write_json(notes, found)
    write_table(roles[roles["protocol"] == FINAL], final)
    write_table(roles[roles["protocol"] != FINAL], splits)


run_job(main)
