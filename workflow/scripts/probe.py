import pandas as pd

from dentflow.common.results import write_table
from dentflow.evaluation.predictions import join_labels, of_method
from dentflow.evaluation.probe import probe_table
from dentflow.jobs.job import Workspace
from dentflow.jobs.results import Probe


def main(job: Probe, workspace: Workspace) -> None:
    leaky = pd.concat((pd.read_parquet(part.path) for part in job.leaky), ignore_index=True)
    if "label" not in leaky:  # oversampled rows are no cases of the cohort, and bring their labels
        leaky = join_labels(leaky, job.target.labelled(pd.read_parquet(job.samples.path)))
    honest = of_method(pd.read_parquet(job.predictions.path), "internal", job.method)
    table = probe_table(honest, leaky, job.target, job.bootstraps, job.seed, job.level)
    write_table(table, workspace.folder / "leakage_probe.parquet")
