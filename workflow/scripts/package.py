from dentflow.common.files import write_text
from dentflow.jobs.job import Workspace
from dentflow.jobs.results import Package
from dentflow.model.package import package_model
from dentflow.report.card import model_card
from dentflow.report.results import StudyResults


def main(job: Package, workspace: Workspace) -> None:
    results, folder = StudyResults.of(job), workspace.folder / "model"
    train, validation, _ = job.cases.read()
    cases = results.samples.set_index("sample_id").loc[[*train.index, *validation.index]]
    weights = {title: file.path for title, file in job.weights.items()}
    package_model(job.final.path.parent, weights, cases, len(train), folder)
    write_text(
        folder / "card.md",
        model_card(results.study.report(results), cases.reset_index(names="sample_id")),
    )
