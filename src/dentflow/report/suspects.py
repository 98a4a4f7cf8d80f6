"""The section on the labels that are most likely to be wrong."""

from typing import Any

import pandas as pd

from dentflow.common.paths import OVERLAYS_FOLDER, PIXELS_FOLDER, THUMBNAIL, overlay_path
from dentflow.images.store import PixelStore
from dentflow.report.page import Case, Page, data_address, picture_address
from dentflow.report.results import StudyResults

_LISTED, _PICTURED = 30, 12


def suspects_section(page: Page, results: StudyResults) -> None:
    suspects = results.table("suspects")
    if suspects.empty:
        return
    page.section("Labels to check")
    if not results.said("beats_chance", protocol=results.protocol, answer="yes"):
        page.text(
            "The model was not shown to beat chance, so its doubts about labels are not listed."
        )
        return
    page.text(
        f"A model that had not seen the patient doubts the label of {len(suspects):,} cases; "
        "suspects.parquet lists them. The fault may as well be the model's, and nothing was "
        "relabelled. Have them read again blind, mixed with other cases: correcting only the "
        "labels that a model disputes inflates its score."
    )
    samples = results.samples.drop(columns=["patient_id", "label"])
    first, in_words = suspects.head(_LISTED).merge(samples), results.target.call_in_words
    private = {"Case": first["sample_id"], "Patient": first["patient_id"]}
    shared = {
        "Case number": first["case_number"],
        "Label": first["label"].map(in_words),
        "The model suggests": first["suggested"].map(in_words),
    }
    is_pictured = "fingerprint" in samples or "case" in samples
    caption = f"The {len(first)} most doubted labels, in order"
    page.table("suspects", pd.DataFrame(private | shared), caption, is_pictured, list(private))
    if is_pictured:
        page.cases(
            Case(
                case["sample_id"],
                f"Patient {case['patient_id']}. Labelled “{in_words(case['label'])}”; the model "
                f"suggests “{in_words(case['suggested'])}”.",
                [_picture(results, case)],
            )
            for case in first.head(_PICTURED).to_dict("records")
        )


def _picture(results: StudyResults, case: dict[str, Any]) -> str:
    if "fingerprint" in case:
        return picture_address(
            PixelStore(results.caches / PIXELS_FOLDER, THUMBNAIL).load(case["key"])
        )
    return data_address(
        overlay_path(results.caches / OVERLAYS_FOLDER, case["case"]).read_bytes(), "jpeg"
    )
