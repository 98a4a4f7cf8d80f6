from pathlib import Path

import pandas as pd

from dentflow.evaluation.metrics import Task
from dentflow.evaluation.summary import Evaluation
from dentflow.files import read_json
from dentflow.pipeline.job import run_job
from dentflow.results import write_table


def main(
    predictions: Path, plan: Path, metrics: Path, binary: bool, bootstraps: int, seed: int
) -> None:
    evaluation = Evaluation(Task(read_json(plan)["classes"], binary), bootstraps, seed)
    for name, table in evaluation.tables(pd.read_parquet(predictions)).items():
        write_table(table, metrics.with_stem(name))


run_job(main)
