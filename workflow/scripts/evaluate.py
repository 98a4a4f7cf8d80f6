from typing import Any

import pandas as pd

from dentflow.common.results import write_table
from dentflow.evaluation.predictions import of_method
from dentflow.evaluation.subgroups import subgroup_metrics
from dentflow.evaluation.summary import Evaluation
from dentflow.jobs.job import Workspace
from dentflow.jobs.results import Evaluate


def main(job: Evaluate, workspace: Workspace) -> None:
    samples, rows = (
        job.target.labelled(pd.read_parquet(job.samples.path)),
        pd.read_parquet(job.predictions.path),
    )
    pairs: Any = [
        (family, tuple(first), tuple(second)) for family, first, second in job.comparisons
    ]
    tables = Evaluation(job.target, job.bootstraps, job.seed).tables(rows, pairs)
    tables["subgroups"] = subgroup_metrics(
        of_method(rows, job.protocol, job.lead), samples, job.target, job.bootstraps, job.seed
    )
    for name, table in tables.items():
        write_table(table, workspace.folder / f"{name}.parquet")
