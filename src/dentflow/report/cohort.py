"""The section on who was studied."""

import pandas as pd

from dentflow.common.paths import PIXELS_FOLDER, THUMBNAIL
from dentflow.common.words import counted
from dentflow.images.store import PixelStore
from dentflow.radiomics.outcomes import outcome_notes
from dentflow.report.flow import flow_steps
from dentflow.report.page import Case, Page, picture_address
from dentflow.report.results import StudyResults
from dentflow.report.words import PROTOCOL_NAMES, cases
from dentflow.splits.balance import patients_in

_NOTES_UNFOLDED = 6
_PAIRS_PICTURED = 12


def cohort_section(page: Page, results: StudyResults) -> None:
    samples, splits = results.samples, results.table("splits")
    page.section("Patients")
    page.flow(flow_steps(results))

    _groups_table(page, results)
    sizes = [
        {"Protocol": PROTOCOL_NAMES[protocol], "Fold": fold}
        | {role.capitalize(): cases(part) for role, part in rows.groupby("role")}
        for (protocol, fold), rows in splits.merge(samples[["sample_id", "patient_id"]]).groupby(
            ["protocol", "fold"], sort=False
        )
    ]
    page.table("folds", pd.DataFrame(sizes), "The size of each fold", folded=True)
    notes = results.notes
    if "features" in results.tables:
        notes = notes + outcome_notes(results.table("features"))
    page.bullets(notes, f"{len(notes)} notes on the data" if len(notes) > _NOTES_UNFOLDED else None)


def _groups_table(page: Page, results: StudyResults) -> None:
    samples, (noun, nouns) = results.samples, results.target.group_noun
    groups = results.target.groups(samples["label"])
    counts = pd.DataFrame(
        {"Patients": patients_in(groups, samples["patient_id"]), "Cases": groups.sum()}
    )
    if samples["center"].nunique() > 1:
        counts = counts.join(groups.groupby(samples["center"]).sum().T.add_prefix("Cases at "))
    counts = counts.rename_axis(noun.capitalize()).reset_index()
    shared = (groups.groupby(samples["patient_id"]).any().sum(axis=1) > 1).any()
    remark = " A patient with cases in several counts in each." if shared else ""
    page.table("classes", counts, f"The {nouns}.{remark}")


def duplicates_section(page: Page, results: StudyResults) -> None:
    pairs = results.table("duplicates").sort_values("agreement")
    pictured = "fingerprint" in results.samples
    page.section("Copies")
    if pairs.empty:
        searched = pictured and results.cohort.find_copies
        altered = ", even turned, mirrored or re-exposed" if searched else ""
        page.text(f"No case was found to be a copy of another{altered}.")
        return
    whole = ", or come from radiographs that are" if "radiograph" in results.samples else ""
    page.text(
        f"{counted(len(pairs), 'pair', 'pairs')} of cases are copies{whole}. Their patients "
        "count as one in every split."
    )
    numbers = results.samples.set_index("sample_id")["case_number"]
    shared = {
        "Case number": pairs["sample_id"].map(numbers),
        "Its copy's number": pairs["other_sample_id"].map(numbers),
        "Label": pairs["label"],
        "Its label": pairs["other_label"],
        "Agreement": pairs["agreement"].round(2),
        "Labels conflict": pairs["conflict"].map({True: "yes", False: ""}),
    }
    private = {
        "Case": pairs["sample_id"],
        "Its copy": pairs["other_sample_id"],
        "Patient": pairs["patient_id"],
        "Its patient": pairs["other_patient_id"],
    }
    page.table("copies", pd.DataFrame(private | shared), "All pairs", True, list(private))
    if pictured:
        thumbnails = PixelStore(results.caches / PIXELS_FOLDER, THUMBNAIL)
        page.text("The least certain pairs come first:")
        page.cases(
            Case(
                f"{pair.sample_id} and {pair.other_sample_id}",
                f"Patients {pair.patient_id} and {pair.other_patient_id}; agreement "
                f"{pair.agreement:.2f}.",
                [picture_address(thumbnails.load(key)) for key in (pair.key, pair.other_key)],
                alarm=f"The labels conflict: “{pair.label}” and “{pair.other_label}”."
                if pair.conflict
                else "",
            )
            for pair in pairs.head(_PAIRS_PICTURED).itertuples()
        )
