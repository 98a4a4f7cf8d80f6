from pathlib import Path
from typing import Any

import pandas as pd

from dentflow.cohort.labels import labelled_samples
from dentflow.common.results import write_table
from dentflow.evaluation.predictions import of_method
from dentflow.evaluation.subgroups import subgroup_metrics
from dentflow.evaluation.summary import Evaluation
from dentflow.pipeline.job import run_job


def main(
    predictions: Path,
    samples: Path,
    metrics: Path,
    positive: str | None,
    protocol: str,
    lead: list[str],
    pairs: list[Any],
    bootstraps: int,
    seed: int,
) -> None:
    (table, target), rows = labelled_samples(samples, positive), pd.read_parquet(predictions)
    pairs = [(family, tuple(first), tuple(second)) for family, first, second in pairs]
    tables = Evaluation(target, bootstraps, seed).tables(rows, pairs)
    tables["subgroups"] = subgroup_metrics(
        of_method(rows, protocol, lead), table, target, bootstraps, seed
    )
    for name, result in tables.items():
        write_table(result, metrics.with_stem(name))


run_job(main)
