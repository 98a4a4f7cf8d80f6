"""The result in plain words."""

from typing import Any

from dentflow.evaluation.metrics import METRIC_NAMES
from dentflow.report.results import Results, StudyResults
from dentflow.report.words import cases, number, p_value, sentence_interval, verdict


def plain_result(results: Results) -> str:
    """The lead's result in a few sentences."""
    target, metric = results.target, results.target.primary_metric
    start = f"On {cases(results.predictions())} it had never seen, {results.name(results.lead)} "
    start += f"{target.result_in_words(results.estimate)}."
    score, floor = results.score(metric), results.baseline(metric)
    clearly = "clearly" if score["low"] > floor["high"] else "not clearly"
    return (
        f"{start} Its {METRIC_NAMES[metric]} was {sentence_interval(score)}, where 1 is perfect. "
        f"That is {clearly} better than always guessing the commonest class, which scores "
        f"{number(floor['estimate'], 2)}."
    )


def later_findings(results: StudyResults) -> list[str]:
    metric = results.target.primary_metric
    lines = results.target.remarks(results.estimate)
    others = results.rows("comparisons", protocol=results.protocol, **results.lead)
    lines += [
        _compared(results, row)
        for row in others[others["family"].isin(["models", "arms"])].to_dict("records")
    ]
    for gap in results.rows("gaps", patients="same", arm=results.lead["arm"]).to_dict("records"):
        change = (
            "lost" if gap["low"] > 0 else "gained" if gap["high"] < 0 else "did not clearly change"
        )
        lines.append(
            f"Trained without centre “{gap['center']}” and tested there, it {change}: "
            f"the gap in {METRIC_NAMES[metric]} was {sentence_interval(gap)}."
        )
    if "holdout" in results.study.protocols[1:]:
        score = sentence_interval(results.score(metric, protocol="holdout"))
        lines.append(f"On the hold-out patients its {METRIC_NAMES[metric]} was {score}.")
    return lines


def gain_answers(results: StudyResults, question: str) -> list[str]:
    """The answer to the study's own question, if it has one."""
    answers, metric = [], results.target.primary_metric
    for row in results.rows("comparisons", protocol=results.protocol, family="gain").to_dict(
        "records"
    ):
        answer = {"better": "Yes.", "worse": "No: it does worse."}.get(verdict(row), "Not clearly.")
        with_it, without = (
            number(
                results.score(metric, arm=row[f"{side}arm"], variant=row[f"{side}variant"])[
                    "estimate"
                ],
                2,
            )
            for side in ("", "other_")
        )
        answers.append(
            f"{question} {answer} {METRIC_NAMES[metric]} was {with_it} "
            f"with it and {without} without: a difference of {sentence_interval(row, 3)}, "
            f"p {p_value(row['p'], '= ')}."
        )
    return answers


def _compared(results: Results, row: Any) -> str:
    outcomes = {"better": "did better than", "worse": "did worse than"}
    outcome = outcomes.get(verdict(row), "could not be told apart from")
    return f"The headline model {outcome} {results.name(row, 'other_')}."
