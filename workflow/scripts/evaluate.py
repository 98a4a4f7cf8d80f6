from typing import Any

import pandas as pd

from dentflow.common.results import write_table
from dentflow.evaluation.honesty import look_verdicts
from dentflow.evaluation.predictions import of_method
from dentflow.evaluation.subgroups import subgroup_metrics
from dentflow.evaluation.summary import Evaluation
from dentflow.evaluation.verdicts import verdict_table
from dentflow.jobs.job import Workspace
from dentflow.jobs.results import Evaluate


def main(job: Evaluate, workspace: Workspace) -> None:
    samples = job.target.labelled(pd.read_parquet(job.samples.path))
    rows = pd.concat(pd.read_parquet(file.path) for file in (job.predictions, job.control) if file)
    pairs: Any = [
        (family, tuple(first), tuple(second)) for family, first, second in job.comparisons
    ]
    lead: Any = tuple(job.lead)
    intervals = job.target, job.bootstraps, job.seed, job.level
    tables = Evaluation(*intervals).tables(rows.reset_index(drop=True), pairs, lead)
    tables["subgroups"] = subgroup_metrics(of_method(rows, job.protocol, lead), samples, *intervals)
    of_looks = verdict_table(list(look_verdicts(job.other_looks, job.protocols)))
    tables["verdicts"] = pd.concat([tables["verdicts"], of_looks], ignore_index=True)
    for name, table in tables.items():
        write_table(table, workspace.folder / f"{name}.parquet")
