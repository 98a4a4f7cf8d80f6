"""What a manuscript needs: figures, tables, the methods and reporting checklists."""

from pathlib import Path

import pandas as pd

from dentflow.common.files import write_text
from dentflow.common.results import write_csv
from dentflow.common.yamlfile import read_yaml
from dentflow.report.findings import gain_answers, plain_result
from dentflow.report.page import PRINT_DPI, Page
from dentflow.report.study import StudyReport


def write_paper(page: Page, report: StudyReport, checklists: list[Path], folder: Path) -> None:
    results = report.results
    evidence = report.topics | {
        "result": plain_result(results),
        "saved": "The final model is in model/.",
    }
    evidence["gain"] = " ".join(gain_answers(results))
    (folder / "figures").mkdir(parents=True)
    captions, prefix = [], "Synthetic data. " if results.synthetic else ""
    for block in page.blocks:
        if block["kind"] == "table":
            path = f"tables/{block['name']}.csv"
            write_csv(
                block["table"].drop(columns=block["private"]).replace("\n", " ", regex=True),
                folder / path,
            )
        elif block["kind"] == "figure":
            path = f"figures/{block['name']}.pdf"
            block["figure"].savefig(folder / path, dpi=PRINT_DPI, metadata={"CreationDate": None})
            png = (folder / path).with_suffix(".png")
            block["picture"].save(png, dpi=(PRINT_DPI, PRINT_DPI), compress_level=3)
        else:
            continue
        captions.append({"file": path, "caption": prefix + block["caption"]})
        evidence[path] = f"See {path}."
    write_csv(pd.DataFrame(captions), folder / "captions.csv")
    write_text(folder / "methods.txt", report.methods_text + "\n")
    for items in checklists:
        write_csv(checklist(items, evidence), folder / f"checklist-{items.stem}.csv")


def checklist(path: Path, evidence: dict[str, str]) -> pd.DataFrame:
    """Each item with what this run can say about it. The rest is for the author."""
    rows = []
    for section, items in read_yaml(path).items():
        for question, topics in items.items():
            answer = " ".join(evidence[topic] for topic in topics or () if evidence.get(topic))
            status = "answered by the run" if answer else "for the author"
            if answer and "author" in topics:
                status = "partly answered; the author adds to it"
            rows.append(
                {"section": section, "item": question, "status": status, "evidence": answer}
            )
    return pd.DataFrame(rows)
