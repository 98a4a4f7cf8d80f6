from dentflow.common.files import read_json
from dentflow.common.paths import INDEX
from dentflow.jobs.job import Workspace
from dentflow.jobs.results import Index
from dentflow.report.index import index_page


def main(job: Index, workspace: Workspace) -> None:
    index_page([read_json(summary.path) for summary in job.summaries]).write(
        workspace.folder / INDEX
    )
