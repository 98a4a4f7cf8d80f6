"""The sections on whether the result holds for other patients, and their methods."""

from typing import Any

from dentflow.common.words import listed
from dentflow.report.checks import subgroups_section
from dentflow.report.external import external_section
from dentflow.report.in_practice import (
    operating_points_section,
    patient_rule,
    patients_section,
)
from dentflow.report.learning import learning_section
from dentflow.report.methods import Topics
from dentflow.report.page import Page
from dentflow.report.protocols import centers_section, holdout_section
from dentflow.report.readers import readers_section
from dentflow.report.results import StudyResults
from dentflow.report.words import percent


def robustness_sections(page: Page, results: StudyResults, **shown: Any) -> None:
    patients_section(page, results)
    operating_points_section(page, results)
    readers_section(page, results)
    centers_section(page, results)
    holdout_section(page, results, **shown)
    external_section(page, results)
    subgroups_section(page, results)
    learning_section(page, results)


def robustness_topics(results: StudyResults) -> Topics:
    study, topics = results.study, {}
    if "control_predictions" in results.tables:
        topics["control"] = (
            "Each centre's score was compared with that of a control trained on equally many "
            "patients of all centres."
        )
    if study.external:
        topics["external"] = (
            f"The final model was applied unchanged to the external data {listed(study.external)}, "
            "without any patient who had a copy among the study's own cases."
        )
    if len(results.table("patient_metrics")):
        topics["by_patient"] = f"Results were also given by patient. {patient_rule(results)}"
    if len(results.table("operating_points")):
        topics["operating_points"] = (
            f"Sensitivity at a specificity of {percent(study.fixed_specificity)} was read off the "
            "ROC curve."
        )
        if study.prevalence:
            topics["operating_points"] += (
                f" Predictive values at a prevalence of {percent(study.prevalence)} followed from "
                "the sensitivity and specificity of the model's calls, by Bayes' rule."
            )
    if readers := list(results.table("readers")["reader"].unique()):
        topics["readers"] = (
            f"The model was compared with the readings in {listed(readers)} on the cases that each "
            "covered, paired by patient, with the readers taken as fixed."
        )
    if len(curve := results.table("learning_curve")):
        shares = (f"1/{1 / share:.0f}" for share in curve["share"] if share < 1)
        topics["learning_curve"] = (
            f"For a learning curve, the procedure was repeated on {listed(shares)} of each fold's "
            "training patients."
        )
    if len(results.table("suspects")):
        topics["suspects"] = (
            "Labels that the test predictions disputed were listed, and none was changed."
        )
    return topics
