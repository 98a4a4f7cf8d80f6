from pathlib import Path

from dentflow.common.published import PublishedFolder, files_in
from dentflow.jobs.job import Workspace
from dentflow.jobs.results import Publish


def main(job: Publish, workspace: Workspace) -> None:
    sources: dict[str, Path] = {}
    for name, file in job.files.items():
        inside = files_in(file.path) if file.path.is_dir() else {"": file.path}
        sources |= {Path(name, part).as_posix(): path for part, path in inside.items()}
    workspace.watched += PublishedFolder(job.folder).publish(sources, job.complete)
