"""A study's `paper` folder: the manuscript, and each of its parts as a file."""

from pathlib import Path

import pandas as pd

from dentflow.common.files import write_text
from dentflow.common.results import write_csv
from dentflow.report.checklists import Checklist
from dentflow.report.exhibits import write_exhibits
from dentflow.report.findings import gain_answers, plain_result
from dentflow.report.flow import flow_figure
from dentflow.report.manuscript import SYNTHETIC, Manuscript
from dentflow.report.page import Page
from dentflow.report.results_text import results_paragraphs
from dentflow.report.study import StudyReport


def write_paper(page: Page, report: StudyReport, checklists: list[Path], folder: Path) -> None:
    results, lists = report.results, [Checklist.read(path) for path in checklists]
    extra = Page("", "", results.synthetic)  # the report shows the flow as text
    extra.figure("flow", flow_figure(results), "How the cases entered the study, and were used.")
    exhibits = write_exhibits([*extra.blocks, *page.blocks], results.synthetic, folder)
    paragraphs = results_paragraphs(report)
    manuscript = Manuscript(report, paragraphs, exhibits, lists)
    manuscript.save(folder / "manuscript.docx")

    captions = [
        {"file": each.file, "caption": each.caption, "label": manuscript.labels[each.file]}
        for each in exhibits
    ]
    write_csv(pd.DataFrame(captions), folder / "captions.csv")
    write_text(folder / "methods.txt", report.methods_text + "\n")
    notice = [SYNTHETIC] if results.synthetic else []
    write_text(folder / "results.txt", "\n\n".join([*notice, *paragraphs.values()]) + "\n")
    write_text(folder / "references.bib", manuscript.citations.bibtex)
    evidence = _evidence(report, manuscript)
    for checklist in lists:
        write_csv(checklist.filled(evidence), folder / checklist.file_name)


def _evidence(report: StudyReport, manuscript: Manuscript) -> dict[str, str]:
    """By the names that checklists use: each sentence or exhibit, with where to find it."""
    results = report.results
    findings = {
        "result": [plain_result(results)],
        "gain": gain_answers(results),
        "against_plain": results.said("beats_plain", protocol=results.protocol),
        "against_readers": results.said("beats_reader"),
        "internal_result": results.said("beats_chance", protocol="internal")
        + results.said("beats_chance", protocol="holdout"),
        "external_result": results.said("beats_chance", protocol="external"),
    }
    return (
        {name: f"{text} [{manuscript.places[name]}]" for name, text in report.topics.items()}
        | {name: f"{' '.join(said)} [Results]" for name, said in findings.items() if said}
        | {file: f"See {label} ({file})." for file, label in manuscript.labels.items()}
        | {
            "saved": "The final model is in model/, and `dentflow predict` applies it.",
            "settings": "provenance.json has the settings, seeds and versions.",
        }
    )
