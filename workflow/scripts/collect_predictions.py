from pathlib import Path

import pandas as pd

from dentflow.cohort.labels import study_labels
from dentflow.evaluation.headline import mark_headline
from dentflow.evaluation.predictions import join_labels
from dentflow.pipeline.job import run_job
from dentflow.results import write_table


def main(
    parts: list[Path],
    samples: Path,
    predictions: Path,
    positive: str | None,
    headline: str,
    history: list[Path],
) -> None:
    table = pd.read_parquet(samples)
    table["label"], _ = study_labels(table["label"], positive)
    rows = pd.concat(map(pd.read_parquet, parts), ignore_index=True)
    rows["headline"] = mark_headline(rows, headline, *map(pd.read_parquet, history))
    write_table(join_labels(rows, table), predictions)


run_job(main)
