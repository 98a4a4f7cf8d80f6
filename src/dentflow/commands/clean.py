"""`dentflow clean`."""

from dentflow.pipeline.clean import clean_output
from dentflow.pipeline.config import Config
from dentflow.pipeline.lock import lock_output
from dentflow.pipeline.project import Project


def clean(config: Config, threads: int) -> str:
    if not config.output.is_dir():
        return f"There is nothing to clean in {config.output}."
    with lock_output(config.output):
        project = Project(config)
        project.read_cohorts(threads)
        project.complete()
        files, size = clean_output(project.plan)
    return f"Removed {files:,} files ({size / 1e6:,.1f} MB) that no current plan uses."
