"""The result in plain words. Every claim is quoted from the `verdicts` table."""

from dentflow.common.methods import EXTERNAL
from dentflow.evaluation.gaps import MEAN
from dentflow.evaluation.metrics import direction
from dentflow.report.results import Results, StudyResults
from dentflow.report.words import cases


def plain_result(results: Results) -> str:
    did = results.target.result_in_words(results.estimate)
    start = f"On {cases(results.predictions())} it had never seen, {results.name(results.lead)}"
    return " ".join([f"{start} {did}.", *results.said("beats_chance", protocol=results.protocol)])


def gain_answers(results: Results) -> list[str]:
    return results.said("radiomics_adds", protocol=results.protocol)


def against_plain(results: Results, advice: str, lost: bool) -> list[str]:
    """The verdict on the baseline, if whether the headline clearly `lost` to it is as given."""
    verdicts = results.rows("verdicts", question="beats_plain", protocol=results.protocol)
    sign = direction(results.target)
    return [
        f"{row['sentence']} {advice if sign * row['estimate'] < 0 else ''}".strip()
        for row in verdicts.to_dict("records")
        if (row["answer"] == "no") == lost
    ]


def external_findings(results: Results) -> list[str]:
    questions = "beats_chance", "external_gap", "external_independent"
    return [line for question in questions for line in results.said(question, protocol=EXTERNAL)]


def later_findings(results: StudyResults) -> list[str]:
    lines = results.target.remarks(results.estimate)
    if flat := int(results.score(results.target.primary_metric)["flat_folds"]):
        folds = results.predictions()["fold"].nunique()
        lines.append(
            f"In {flat} of {folds} folds the model gave every case the same prediction. Pooled "
            "scores treat the cases of those folds as tied."
        )
    for question in ("beats_models", "beats_arms"):
        lines += results.said(question, protocol=results.protocol, **results.lead)
    gaps = results.rows("verdicts", question="centre_gap")
    lines += list(gaps.loc[(gaps["center"] == MEAN) | (gaps["answer"] == "yes"), "sentence"])
    if "holdout" in results.study.protocols[1:]:
        lines += results.said("beats_chance", protocol="holdout")
    lines += results.said("beats_chance", protocol=EXTERNAL)
    lines += results.said("beats_reader", protocol=results.protocol)
    return lines
