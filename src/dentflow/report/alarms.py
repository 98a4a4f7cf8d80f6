"""Signs that a result should not be trusted."""

from typing import Any

from dentflow.evaluation.metrics import spoken_name
from dentflow.evaluation.names import is_plain
from dentflow.evaluation.predictions import METHOD
from dentflow.report.results import StudyResults
from dentflow.report.words import PROTOCOL_NAMES
from dentflow.splits.balance import patients_in

FEW_PATIENTS = 20
EVENTS_PER_FEATURE = 10
SHORTCUT_SHARE = 0.3  # of the way from chance to a perfect score, as an AUC of 0.65 is


def alarms(results: StudyResults, **shown: Any) -> list[str]:
    """Only of the `shown` methods: among dozens of variants, one always looks odd by chance."""
    target, raised = results.target, results.said("below_chance", answer="yes")
    for question in ("holdout_independent", "named_in_advance"):
        raised += results.said(question, answer="no")
    predictions = results.rows("predictions", **shown)
    for _, rows in predictions[~is_plain(predictions)].groupby(["protocol", *METHOD], sort=False):
        first = rows.iloc[0]
        if rows["predicted"].nunique() == 1:
            raised.append(
                f"{PROTOCOL_NAMES[first['protocol']]}: {results.name(first)} calls every case "
                f"“{target.call_in_words(first['predicted'])}”, so its calls are of no use."
            )
    samples = results.samples
    patients = patients_in(target.groups(samples["label"]), samples["group"])
    by_class = patients.filter(target.classes)
    for label, count in by_class[by_class.between(1, FEW_PATIENTS - 1)].items():
        raised.append(
            f"Only {count} patients have the {target.group_noun[0]} “{label}”; its scores are "
            "unsteady."
        )
    raised += _shortcut_alarms(results)
    if "tuning" in results.tables:
        inputs = results.rows("tuning", protocol=results.protocol, **results.lead)["inputs"].max()
        fewest = patients_in(target.required(samples["label"]), samples["group"]).min()
        if fewest < EVENTS_PER_FEATURE * inputs:
            raised.append(
                f"{target.scarcity_in_words} has {fewest} patients for up to "
                f"{inputs} features, under {EVENTS_PER_FEATURE} each. Another sample could give a "
                "quite different model."
            )
    return raised


def _shortcut_alarms(results: StudyResults) -> list[str]:
    metric = results.target.ranking_metric
    if (cues := results.rows("shortcuts", metric=metric)).empty:
        return []
    telling = cues[cues["low"] > cues["chance"] + SHORTCUT_SHARE * (1 - cues["chance"])]
    return [
        f"Without the anatomy, the {spoken_name(results.target, metric)} of a shortcut "
        f"({row['cue']}) is {results.in_sentence(row)}. A model may lean on it; see Shortcuts."
        for row in telling.nlargest(1, "estimate").to_dict("records")
    ]
