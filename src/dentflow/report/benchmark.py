"""The report of a `benchmark` study."""

from pathlib import Path

from dentflow.images.store import PixelStore
from dentflow.report.alarms import alarms
from dentflow.report.cohort import cohort_section
from dentflow.report.networks import gradcam_section, training_section
from dentflow.report.page import Page
from dentflow.report.performance import (
    centers_section,
    classes_section,
    holdout_section,
    plain_result,
    scores_section,
    verdict,
)
from dentflow.report.results import StudyResults
from dentflow.report.words import GLOSSARY, METRIC_NAMES, cases, sentence_interval


def benchmark_report(results: StudyResults, maps: list[Path], pixels: PixelStore) -> Page:
    subtitle = f"A benchmark of neural networks on {cases(results.samples)}"
    page = Page(results.folder.name, subtitle, bool(results.samples["synthetic"].any()))
    page.section("The result")
    page.text(plain_result(results), "lead")
    for alarm in alarms(results):
        page.text(alarm, "alarm")
    page.bullets(_findings(results))
    cohort_section(page, results)
    scores_section(page, results)
    classes_section(page, results)
    centers_section(page, results)
    holdout_section(page, results)
    gradcam_section(page, results, maps, pixels)
    training_section(page, results)
    page.section("Terms")
    page.bullets(GLOSSARY)
    return page


def _findings(results: StudyResults) -> list[str]:
    metric, lines = results.task.primary_metric, []
    recalls = {c: results.score("recall", c)["estimate"] for c in results.task.classes}
    hardest = min((c for c in recalls if recalls[c] >= 0), key=recalls.__getitem__)
    lines.append(f"The hardest class was “{hardest}”: {recalls[hardest]:.0%} of it was found.")
    for row in results.rows("comparisons", protocol=results.protocol, **results.lead).to_dict(
        "records"
    ):
        outcome = {"better": "did better than", "worse": "did worse than"}.get(
            verdict(row), "could not be told apart from"
        )
        lines.append(f"It {outcome} {results.name(row, 'other_')}.")
    for gap in results.rows("gaps", patients="same").to_dict("records"):
        change = (
            "lost" if gap["low"] > 0 else "gained" if gap["high"] < 0 else "did not clearly change"
        )
        lines.append(
            f"Trained without centre “{gap['center']}” and tested there, it {change}: "
            f"the gap in {METRIC_NAMES[metric]} was {sentence_interval(gap)}."
        )
    if "holdout" in results.settings["protocols"][1:]:
        score = sentence_interval(results.score(metric, protocol="holdout"))
        lines.append(f"On the hold-out patients its {METRIC_NAMES[metric]} was {score}.")
    return lines
