"""Signs that a result should not be trusted."""

from typing import Any

from dentflow.evaluation.names import is_plain
from dentflow.evaluation.predictions import METHOD
from dentflow.report.results import StudyResults
from dentflow.report.words import PROTOCOL_NAMES

FEW_PATIENTS = 20
EVENTS_PER_FEATURE = 10
SHORTCUT_AUC = 0.65


def alarms(results: StudyResults, **shown: Any) -> list[str]:
    """Only of the `shown` methods: among dozens of variants, one always looks odd by chance."""
    raised = results.said("below_chance", answer="yes")
    for question in ("holdout_independent", "named_in_advance"):
        raised += results.said(question, answer="no")
    predictions = results.rows("predictions", **shown)
    for _, rows in predictions[~is_plain(predictions)].groupby(["protocol", *METHOD], sort=False):
        first = rows.iloc[0]
        if rows["predicted"].nunique() == 1:
            raised.append(
                f"{PROTOCOL_NAMES[first['protocol']]}: {results.name(first)} calls every case "
                f"“{first['predicted']}”, so its calls are of no use."
            )
    patients = results.samples.groupby("label")["group"].nunique()
    for label, count in patients[patients < FEW_PATIENTS].items():
        raised.append(f"Only {count} patients have the class “{label}”; its scores are unsteady.")
    shortcuts = results.rows("shortcuts", metric="auc")
    for row in (
        shortcuts[shortcuts["low"] > SHORTCUT_AUC].nlargest(1, "estimate").to_dict("records")
        if len(shortcuts)
        else ()
    ):
        raised.append(
            f"Without the anatomy, a shortcut ({row['cue']}) reaches an AUC of "
            f"{results.in_sentence(row)}. A model may lean on it; see Shortcuts."
        )
    if "tuning" in results.tables:
        inputs = results.rows("tuning", protocol=results.protocol, **results.lead)["inputs"].max()
        if patients.min() < EVENTS_PER_FEATURE * inputs:
            raised.append(
                f"Events are few: the rarest class has {patients.min()} patients for up to "
                f"{inputs} features, under {EVENTS_PER_FEATURE} each. Another sample could give a "
                "quite different model."
            )
    return raised
