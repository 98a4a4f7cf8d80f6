from dentflow.arms.arm import Fit
from dentflow.arms.saved import SavedModel
from dentflow.common.files import write_text
from dentflow.evaluation.scorer import Scorer
from dentflow.jobs.job import Workspace
from dentflow.jobs.results import Package
from dentflow.model.package import package_model
from dentflow.model.threshold import final_operating_point
from dentflow.report.card import model_card
from dentflow.report.results import StudyResults


def main(job: Package, workspace: Workspace) -> None:
    results, folder = StudyResults.of(job), workspace.folder / "model"
    train, validation, _ = job.cases.read()
    cases = results.samples.set_index("sample_id").loc[[*train.index, *validation.index]]
    weights = {title: file.path for title, file in job.weights.items()}
    study, calibrated_on = results.study, validation if len(validation) else train
    scorer = Scorer(job.target, study.bootstraps, job.seed, study.interval_level)
    point = final_operating_point(
        scorer, results.predictions(), calibrated_on, study.target_sensitivity
    )
    threshold = point.threshold if point else None
    package_model(job.final.path.parent, weights, cases, len(train), threshold, folder)
    fit = Fit.of_saved(SavedModel.load(folder))
    calls = fit.target.calls_in_words(fit.calibration)
    card = model_card(study.report(results), cases.reset_index(names="sample_id"), point, calls)
    write_text(folder / "card.md", card)
