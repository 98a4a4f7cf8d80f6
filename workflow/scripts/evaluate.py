from typing import Any

import pandas as pd

from dentflow.common.methods import READER
from dentflow.common.results import write_table
from dentflow.evaluation.by_patient import patient_metrics
from dentflow.evaluation.external import external_gaps, independence
from dentflow.evaluation.honesty import look_verdicts
from dentflow.evaluation.learning import learning_tables
from dentflow.evaluation.names import namer_for
from dentflow.evaluation.predictions import METHOD
from dentflow.evaluation.readers import reader_tables
from dentflow.evaluation.screening import operating_points
from dentflow.evaluation.subgroups import subgroup_metrics
from dentflow.evaluation.summary import Evaluation
from dentflow.evaluation.suspects import suspect_labels
from dentflow.evaluation.tables import EVALUATION_TABLES
from dentflow.evaluation.verdicts import Judge, verdict_table
from dentflow.jobs.job import Workspace
from dentflow.jobs.results import Evaluate
from dentflow.splits.protocols import CENTER_CONTROL


def main(job: Evaluate, workspace: Workspace) -> None:
    samples = job.target.labelled(pd.read_parquet(job.samples.path))
    files = filter(None, [job.predictions, job.control])
    rows = pd.concat((pd.read_parquet(file.path) for file in files), ignore_index=True)
    read, rows = rows[rows["arm"] == READER], rows[rows["arm"] != READER]
    pairs: Any = [
        (family, tuple(first), tuple(second)) for family, first, second in job.comparisons
    ]
    method: Any = tuple(job.lead)
    reported = rows[rows["protocol"] != CENTER_CONTROL]
    lead = reported[(reported[METHOD] == list(method)).all(axis=1)]
    first = lead[lead["protocol"] == job.protocol]
    intervals = job.target, job.bootstraps, job.seed, job.level
    scorer = Evaluation(*intervals)
    judge = Judge(scorer, method, namer_for(reported))

    verdicts = list(look_verdicts(job.other_looks, job.protocols))
    if job.external_cases:
        verdicts += external_gaps(judge, lead, job.protocol)
        verdicts += independence(pd.read_parquet(job.external_cases.path))
    smaller = pd.read_parquet(job.learning.path) if job.learning else rows[:0]
    parts = [
        scorer.tables(rows, pairs, method),
        reader_tables(judge, lead, read),
        learning_tables(judge, first, smaller),
        {
            "verdicts": verdict_table(verdicts),
            "subgroups": subgroup_metrics(first, samples, *intervals),
            "patient_metrics": patient_metrics(scorer, lead),
            "operating_points": operating_points(
                scorer, lead, job.fixed_specificity, job.prevalence
            ),
            "suspects": suspect_labels(first, job.target),
        },
    ]
    for name in EVALUATION_TABLES:
        table = pd.concat(part[name] for part in parts if name in part)
        write_table(table, workspace.folder / f"{name}.parquet")
