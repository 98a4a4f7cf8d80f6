"""The verdicts on what had been seen before: of the hold-out, and when the headline was named."""

from collections.abc import Iterator, Sequence
from typing import Any

from dentflow.evaluation.names import method_name
from dentflow.evaluation.verdicts import NO, YES, Verdict


def look_verdicts(other_looks: dict[str, Any], protocols: Sequence[str]) -> Iterator[Verdict]:
    """`other_looks` is what `splits.looks.other_looks` found in the output folder's record."""
    first = other_looks["first_headline"]
    sentence = "The headline was named in advance."
    if first:
        sentence = (
            f"The headline was named after scores of {method_name(*first)} on these patients had "
            "been seen."
        )
    yield _verdict("named_in_advance", protocols[0], not first, sentence)
    if "holdout" in protocols:
        others = len(other_looks["holdout"])
        sentence = (
            "The hold-out is an independent test: by this output folder's record, its patients "
            "have been scored only once."
        )
        if others:
            sentence = (
                f"The hold-out is no longer an independent test: its patients have been scored "
                f"{others + 1} times, with other settings, labels or splits."
            )
        yield _verdict("holdout_independent", "holdout", not others, sentence)


def _verdict(question: str, protocol: str, holds: bool, sentence: str) -> Verdict:
    answer = YES if holds else NO
    return {"question": question, "protocol": protocol, "answer": answer, "sentence": sentence}
