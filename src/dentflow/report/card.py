"""A saved model's card."""

import html

import pandas as pd

from dentflow.evaluation.operating_point import OperatingPoint
from dentflow.report.findings import external_findings, plain_result
from dentflow.report.results import StudyResults
from dentflow.report.study import StudyReport
from dentflow.report.words import PROTOCOL_NAMES, cases

_SYNTHETIC = "It was trained on synthetic phantoms, and says nothing about real patients. "
_LIMITS = (
    "Other devices and clinics need their own validation. It holds hashes of its training cases, "
    "and no IDs; a support vector machine also holds feature values of patients."
)


def model_card(
    report: StudyReport, trained_on: pd.DataFrame, point: OperatingPoint | None, calls: str
) -> str:
    results = report.results
    labels = results.target.counts_in_words(trained_on["label"])
    outside = " outside the hold-out" if "holdout" in results.study.protocols else ""
    external = external_findings(results)
    sections = {
        "Use": f"{results.study.title}: {results.name(results.lead)}. "
        f"{_SYNTHETIC if results.synthetic else ''}It is for research, and is no medical device. "
        "Apply it with `dentflow predict`.",
        "Training data": f"{cases(trained_on)}: {labels}.",
        "Performance": f"This model repeats the headline procedure on all patients{outside}"
        f"{'' if external else ', so it has no test of its own'}. The estimate is that procedure's "
        f"({PROTOCOL_NAMES[results.protocol].lower()}). {_performance(results, point)}",
        **({"This model on external data": " ".join(external)} if external else {}),
        "Predictions": calls,
        "Limits": " ".join([report.view.limit, _LIMITS, *report.alarms]),
        "Methods": report.methods_text,
    }
    body = "".join(
        f"\n## {title}\n\n{html.escape(text, quote=False)}\n" for title, text in sections.items()
    )
    return f"# Model card: {results.study_name}\n{body}"


def _performance(results: StudyResults, point: OperatingPoint | None) -> str:
    if point is None:
        return plain_result(results)
    (verdict,) = results.said("beats_chance", protocol=results.protocol)
    return (
        f"{verdict} Its threshold, a probability of {point.threshold:.3f}, was set on the "
        "out-of-fold probabilities. On new patients, expect a sensitivity of "
        f"{results.in_sentence(point.sensitivity)} and a specificity of "
        f"{results.in_sentence(point.specificity)}."
    )
