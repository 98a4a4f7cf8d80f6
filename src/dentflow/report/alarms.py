"""Signs that a result should not be trusted."""

from typing import Any

from dentflow.common.methods import EXTERNAL
from dentflow.evaluation.gaps import MEAN
from dentflow.evaluation.metrics import spoken_name
from dentflow.evaluation.names import is_plain
from dentflow.evaluation.predictions import METHOD
from dentflow.report.results import StudyResults
from dentflow.report.words import PROTOCOL_NAMES, number
from dentflow.splits.balance import patients_in

FEW_PATIENTS = 20
EVENTS_PER_FEATURE = 10
SHORTCUT_SHARE = 0.3  # of the way from chance to a perfect score, as an AUC of 0.65 is
LARGE_DROP = 0.25  # of the lead over chance, as from an AUC of 0.9 to 0.8


def alarms(results: StudyResults, **shown: Any) -> list[str]:
    """Only of the `shown` methods: among dozens of variants, one always looks odd by chance."""
    target, raised = results.target, results.said("below_chance", answer="yes")
    for question in ("holdout_independent", "named_in_advance"):
        raised += results.said(question, answer="no")
    raised += results.said("external_independent", answer="unclear")
    raised += results.said("external_gap", answer="yes") + center_alarms(results)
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


def limits(results: StudyResults) -> list[str]:
    """What the design leaves open, however good the scores are."""
    lines, samples = [], results.samples
    if not {"cross_center", EXTERNAL} & {*results.table("predictions")["protocol"]}:
        lines.append(
            "The test patients come from the same collection as those that the model learned from. "
            "At another clinic, or on another device, it may do worse."
        )
    if samples["patient_id"].is_unique:
        lines.append(
            "Each case counted as its own patient. If some share one, the scores may be too good."
        )
    return lines


def center_alarms(results: StudyResults) -> list[str]:
    """A loss at a centre that the control confirms; or else the largest drop, if it is large."""
    verdicts = results.rows("verdicts", question="centre_gap")
    if verdicts.empty:
        return []
    confirmed = verdicts[verdicts["answer"] == "yes"]
    if len(confirmed):
        return [confirmed.loc[confirmed["estimate"].idxmax(), "sentence"]]
    gaps = results.rows("gaps", arm=results.lead["arm"], patients="same")
    if gaps.empty or not results.said("beats_chance", protocol="internal", answer="yes"):
        return []
    metric = results.target.primary_metric
    lead = (gaps["internal"] - results.score(metric, protocol="internal")["chance"]).abs()
    # Among many small centres, one always drops by luck.
    is_sure = (gaps["low"] > 0) | (gaps["center"] == MEAN)
    drops = gaps[is_sure & (gaps["estimate"] > LARGE_DROP * lead)]
    return [
        f"The {spoken_name(results.target, metric)} went from {number(drop['internal'], 2)} in "
        f"cross-validation to {number(drop['external'], 2)} "
        + ("on average over the centres" if drop["center"] == MEAN else f"at “{drop['center']}”")
        + " when the model had learned from other centres only, worse by "
        f"{results.in_sentence(drop)}. It also learned from fewer patients, which may be the cause."
        for drop in drops.nlargest(1, "estimate").to_dict("records")
    ]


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
