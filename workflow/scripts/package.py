from dentflow.arms.arm import Fit
from dentflow.arms.saved import SavedModel
from dentflow.common.files import write_text
from dentflow.jobs.job import Workspace
from dentflow.jobs.results import Package
from dentflow.model.package import write_final_model
from dentflow.report.card import model_card
from dentflow.report.results import StudyResults


def main(job: Package, workspace: Workspace) -> None:
    results, folder = StudyResults.of(job), workspace.folder / "model"
    cases, point = write_final_model(job.model, folder)
    fit = Fit.of_saved(SavedModel.load(folder))
    calls = fit.target.calls_in_words(fit.calibration)
    write_text(folder / "card.md", model_card(results.study.report(results), cases, point, calls))
