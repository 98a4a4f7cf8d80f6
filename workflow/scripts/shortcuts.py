from pathlib import Path

import pandas as pd

from dentflow.cohort.labels import labelled_samples
from dentflow.common.results import write_table
from dentflow.evaluation.shortcuts import shortcut_scores
from dentflow.pipeline.job import run_job


def main(
    samples: Path,
    splits: Path,
    shortcuts: Path,
    positive: str | None,
    protocol: str,
    bootstraps: int,
    seed: int,
) -> None:
    (table, target), roles = labelled_samples(samples, positive), pd.read_parquet(splits)
    scores = shortcut_scores(table, roles[roles["protocol"] == protocol], target, bootstraps, seed)
    write_table(scores, shortcuts)


run_job(main)
