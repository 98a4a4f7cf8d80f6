from pathlib import Path

from dentflow.pipeline.job import run_job
from dentflow.report.index import index_page
from dentflow.report.results import StudyResults


def main(studies: list[Path], index: Path) -> None:
    folders = dict.fromkeys(path.parent for path in studies)
    index_page([StudyResults.load(folder) for folder in folders]).write(index)


run_job(main)
