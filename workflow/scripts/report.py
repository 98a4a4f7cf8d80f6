from dentflow.common.files import write_json
from dentflow.common.paths import STUDY_REPORT
from dentflow.jobs.job import Workspace
from dentflow.jobs.results import Report
from dentflow.report.paper import write_paper
from dentflow.report.results import StudyResults


def main(job: Report, workspace: Workspace) -> None:
    results = StudyResults.of(job)
    report = results.study.report(results)
    page = report.page()
    write_paper(page, report, [file.path for file in job.checklists], workspace.folder / "paper")
    page.write(workspace.folder / STUDY_REPORT)
    write_json(workspace.folder / "summary.json", report.summary())
