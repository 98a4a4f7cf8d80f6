from pathlib import Path

from dentflow.common.files import atomic_folder
from dentflow.pipeline.job import run_job
from dentflow.report.paper import write_paper
from dentflow.report.results import StudyResults
from dentflow.report.study import study_report


def main(record: Path, checklists: list[Path], report: Path, paper: Path) -> None:
    results = StudyResults.load(record.parent)
    page = study_report(results)
    with atomic_folder(paper) as folder:
        write_paper(page, results, checklists, folder)
    page.write(report)


run_job(main)
