"""The section on who was studied."""

import pandas as pd

from dentflow.report.page import Page
from dentflow.report.results import StudyResults
from dentflow.report.words import PROTOCOL_NAMES, cases

_NOTES_UNFOLDED = 6


def cohort_section(page: Page, results: StudyResults) -> None:
    samples, splits = results.samples, results.table("splits")
    held = samples["sample_id"].isin(
        results.rows("splits", protocol="holdout", role="test")["sample_id"]
    )
    joined = samples["patient_id"].nunique() - samples["group"].nunique()
    page.section("Patients")
    page.flow(
        [
            (f"Listed: {cases(samples)}", "none excluded: a faulty row stops the run instead"),
            (
                f"{samples['group'].nunique():,} independent groups"
                + (f" ({joined} patients joined to another by a copy)" if joined else ""),
                f"hold-out: {cases(samples[held])}" if held.any() else "",
            ),
            (f"For training and testing in folds: {cases(samples[~held])}", ""),
        ]
    )

    by_class = samples.groupby("label")
    counts = pd.DataFrame({"Patients": by_class["patient_id"].nunique(), "Cases": by_class.size()})
    if samples["center"].nunique() > 1:
        counts = counts.join(
            pd.crosstab(samples["label"], samples["center"]).add_prefix("Cases at ")
        )
    counts = counts.reindex(results.task.classes).rename_axis("Class").reset_index()
    page.table("classes", counts, "The classes. A patient can have cases in several.")

    sizes = [
        {"Protocol": PROTOCOL_NAMES[protocol], "Fold": fold}
        | {role.capitalize(): cases(part) for role, part in rows.groupby("role")}
        for (protocol, fold), rows in splits.merge(samples[["sample_id", "patient_id"]]).groupby(
            ["protocol", "fold"], sort=False
        )
    ]
    page.table("folds", pd.DataFrame(sizes), "The size of each fold", folded=True)
    many = len(results.notes) > _NOTES_UNFOLDED
    page.bullets(results.notes, f"{len(results.notes)} notes on the data" if many else None)
