from dentflow.jobs.cohorts import MakePhantoms
from dentflow.jobs.job import Workspace
from dentflow.phantoms.cohorts import WRITERS


def main(job: MakePhantoms, workspace: Workspace) -> None:
    phantoms = job.phantoms
    WRITERS[phantoms.kind](workspace.folder / "phantoms", phantoms.patients, phantoms.seed)
