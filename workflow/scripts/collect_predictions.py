from pathlib import Path

import pandas as pd

from dentflow.cohort.labels import labelled_samples
from dentflow.common.results import write_table
from dentflow.evaluation.headline import mark_headline
from dentflow.evaluation.predictions import join_labels
from dentflow.pipeline.job import run_job


def main(
    parts: list[Path],
    samples: Path,
    predictions: Path,
    positive: str | None,
    headlines: list[list[str]],
    history: list[Path],
) -> None:
    rows = pd.concat(map(pd.read_parquet, parts), ignore_index=True)
    rows["headline"] = mark_headline(rows, headlines, *map(pd.read_parquet, history))
    write_table(join_labels(rows, labelled_samples(samples, positive)[0]), predictions)


run_job(main)
