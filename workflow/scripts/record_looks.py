from dentflow.common.files import read_json
from dentflow.common.paths import LOOKS
from dentflow.jobs.job import Workspace
from dentflow.jobs.results import RecordLooks
from dentflow.splits.looks import Look, record_looks


def main(job: RecordLooks, workspace: Workspace) -> None:
    looks = [Look(**look) for look in read_json(job.looks.path)]
    workspace.watched += record_looks(LOOKS, looks, job.planned_together)
