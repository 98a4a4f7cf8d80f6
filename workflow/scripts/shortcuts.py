import pandas as pd

from dentflow.common.results import write_table
from dentflow.evaluation.shortcuts import shortcut_scores
from dentflow.jobs.job import Workspace
from dentflow.jobs.results import Shortcuts


def main(job: Shortcuts, workspace: Workspace) -> None:
    samples, roles = (
        job.target.labelled(pd.read_parquet(job.samples.path)),
        pd.read_parquet(job.splits.path),
    )
    roles = roles[roles["protocol"] == job.protocol]
    scores = shortcut_scores(samples, roles, job.target, job.bootstraps, job.seed, job.level)
    write_table(scores, workspace.folder / "shortcuts.parquet")
