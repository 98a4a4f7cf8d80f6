"""The sections on what the scores would mean in a clinic: by patient, and at a prevalence."""

import pandas as pd

from dentflow.evaluation.by_patient import ANY_CASE
from dentflow.evaluation.metrics import OVERALL
from dentflow.report.page import Page
from dentflow.report.results import StudyResults
from dentflow.report.words import PROTOCOL_NAMES, interval, number, percent

_TITLES = {
    "sensitivity_at_specificity": "Sensitivity at a specificity of",
    "ppv": "Positive predictive value at a prevalence of",
    "npv": "Negative predictive value at a prevalence of",
}
_BY_PATIENT = {"auc": "AUC", "sensitivity": "Sensitivity", "specificity": "Specificity"}


def patient_rule(results: StudyResults) -> str:
    first = results.table("patient_metrics").iloc[0]
    if first["class"] == OVERALL:
        return "A patient's value and estimate were the means over their cases."
    if first["rule"] == ANY_CASE:
        return (
            "A patient counted as having what any of their cases had, was called if any case was, "
            "and got their cases' highest probability."
        )
    return (
        "Each patient's cases shared their label. A patient got the mean of their probabilities, "
        "and was called if at least half of the cases were."
    )


def patients_section(page: Page, results: StudyResults) -> None:
    if (table := results.table("patient_metrics")).empty:
        return
    rows = []
    for (protocol, name), scores in table.groupby(["protocol", "class"], sort=False):
        first = scores.iloc[0]
        row = {"Test": PROTOCOL_NAMES[protocol], "Patients": f"{first['patients']:,.0f}"}
        if name != OVERALL:
            row |= {"With": name, "Patients with it": f"{first['with_class']:,.0f}"}
        for score in scores.to_dict("records"):
            metric = score["metric"]
            if name == OVERALL:
                row[results.title(metric)] = results.cell(score, metric)
            else:
                row[_BY_PATIENT[metric]] = interval(score)
        if first["rule"] == ANY_CASE:
            row["AUC by chance"] = number(first["chance"])
        rows.append(row)
    page.section("By patient")
    page.text(f"The other scores count each case, such as a tooth. {patient_rule(results)}")
    caption = f"The headline model by patient, with {results.level} intervals."
    if table["rule"].iloc[0] == ANY_CASE:
        caption += " Chance can lie above 0.5, since a patient with more cases has more chances."
    page.table("by_patient", pd.DataFrame(rows), caption)


def operating_points_section(page: Page, results: StudyResults) -> None:
    if (table := results.table("operating_points")).empty:
        return
    rows = [
        {"Test": PROTOCOL_NAMES[protocol]}
        | {
            f"{_TITLES[p['metric']]} {percent(p['at'])}": interval(p)
            for p in points.to_dict("records")
        }
        for protocol, points in table.groupby("protocol", sort=False)
    ]
    caption = (
        f"With {results.level} intervals. The sensitivity is read off the ROC curve of the test "
        "cases, so it is not that of the model's own threshold."
    )
    if results.study.prevalence:
        caption += (
            " A predictive value is the share of positive, or negative, calls that are right. It "
            "uses the model's own calls, and assumes that they find and clear the same shares "
            "there."
        )
    page.section("Operating points")
    page.table("operating_points", pd.DataFrame(rows), caption)
