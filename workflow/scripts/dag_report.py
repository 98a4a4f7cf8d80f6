from dentflow.common.paths import DAG_REPORT
from dentflow.jobs.job import Workspace
from dentflow.jobs.results import DagReport
from dentflow.pipeline.audit import write_dag_report


def main(job: DagReport, workspace: Workspace) -> None:
    write_dag_report(job, workspace.folder / DAG_REPORT)
