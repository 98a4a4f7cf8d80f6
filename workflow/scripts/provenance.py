from dentflow.common.files import write_json
from dentflow.jobs.job import Workspace
from dentflow.jobs.results import Provenance
from dentflow.pipeline.provenance import provenance


def main(job: Provenance, workspace: Workspace) -> None:
    write_json(workspace.folder / "provenance.json", provenance(job))
