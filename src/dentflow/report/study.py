"""A study's report. The kinds share most sections, and each adds its own."""

from dentflow.report.alarms import alarms
from dentflow.report.checks import probe_section, shortcuts_section, subgroups_section
from dentflow.report.cohort import cohort_section, duplicates_section
from dentflow.report.explanations import shap_section
from dentflow.report.findings import findings, opening
from dentflow.report.fusion import arms_section, cases_section, masks_section, permutation_section
from dentflow.report.gallery import read_maps
from dentflow.report.methods import methods_section
from dentflow.report.networks import gradcam_section, training_section
from dentflow.report.page import Page
from dentflow.report.performance import classes_section, scores_section
from dentflow.report.protocols import centers_section, holdout_section
from dentflow.report.results import StudyResults
from dentflow.report.signature import (
    decision_section,
    overlays_section,
    selection_section,
    table_one_section,
)
from dentflow.report.words import GLOSSARY, KIND_NAMES, cases


def study_report(results: StudyResults) -> Page:
    kind = results.study.kind
    page = Page(
        results.folder.name, f"{KIND_NAMES[kind]} on {cases(results.samples)}", results.synthetic
    )
    shown = {"headline": True} if kind == "fusion" else {}
    page.section("The result")
    page.text(opening(results), "lead")
    for alarm in alarms(results):
        page.text(alarm, "alarm")
    page.bullets(findings(results))
    cohort_section(page, results)
    if kind == "signature":
        table_one_section(page, results)
    scores_section(page, results, **shown)
    if kind == "fusion":
        arms_section(page, results)
    classes_section(page, results)
    decision_section(page, results)
    centers_section(page, results)
    holdout_section(page, results, **shown)
    subgroups_section(page, results)
    if kind == "signature":
        selection_section(page, results)
        shap_section(page, results)
        overlays_section(page, results)
    else:
        maps = read_maps(results)
        gradcam_section(page, results, maps)
    if kind == "fusion":
        masks_section(page, results)
        shap_section(page, results)
        cases_section(page, results, maps)
        permutation_section(page, results)
    duplicates_section(page, results)
    shortcuts_section(page, results)
    probe_section(page, results)
    if kind != "signature":
        training_section(page, results)
    methods_section(page, results)
    page.section("Terms")
    page.bullets(GLOSSARY)
    return page
