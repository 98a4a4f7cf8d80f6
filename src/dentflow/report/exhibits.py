"""A page's tables and figures as files to share, without the columns that name patients."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from dentflow.common.results import write_csv
from dentflow.report.page import PRINT_DPI


@dataclass(frozen=True, eq=False)
class Exhibit:
    file: str  # from the paper's folder
    section: str  # of the page, without which some captions make no sense
    caption: str
    table: pd.DataFrame | None = None
    picture: Path | None = None
    inches: float = 0  # a figure's width


def write_exhibits(blocks: list[dict[str, Any]], synthetic: bool, folder: Path) -> list[Exhibit]:
    (folder / "figures").mkdir(parents=True)
    exhibits, prefix = [], "Synthetic data. " if synthetic else ""
    section = ""
    for block in blocks:
        if block["kind"] == "section":
            section = block["text"]
        elif block["kind"] == "table":
            file, table = f"tables/{block['name']}.csv", block["table"]
            table = table.drop(columns=block["private"])
            write_csv(table.replace("\n", " ", regex=True), folder / file)
            exhibits.append(Exhibit(file, section, prefix + block["caption"], table))
        elif block["kind"] == "figure":
            file, figure = f"figures/{block['name']}.pdf", block["figure"]
            figure.savefig(folder / file, dpi=PRINT_DPI, metadata={"CreationDate": None})
            png = (folder / file).with_suffix(".png")
            block["picture"].save(png, dpi=(PRINT_DPI, PRINT_DPI), compress_level=3)
            caption = prefix + block["caption"]
            exhibits.append(Exhibit(file, section, caption, None, png, figure.get_figwidth()))
    return exhibits
