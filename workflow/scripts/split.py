from pathlib import Path
from typing import Any

from dentflow.cohort.labels import labelled_samples
from dentflow.common.files import write_json
from dentflow.common.results import write_table
from dentflow.pipeline.job import run_job
from dentflow.splits.assignments import Assignments
from dentflow.splits.protocols import SplitSettings, make_splits


def main(
    samples: Path,
    splits: Path,
    others: Path,
    notes: Path,
    stored: str,
    positive: str | None,
    settings: dict[str, Any],
) -> None:
    table, _ = labelled_samples(samples, positive)
    assignments = Assignments.load(Path(stored))
    roles, found = make_splits(table, SplitSettings(**settings), assignments)
    assignments.save(Path(stored))
    reported = roles["protocol"].isin(settings["protocols"])
    write_json(notes, found)
    write_table(roles[~reported], others)
    write_table(roles[reported], splits)


run_job(main)
