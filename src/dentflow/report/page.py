"""The one report builder: a page of text, tables and figures. All text is escaped."""

import base64
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from jinja2 import Environment, FileSystemLoader
from PIL import Image

from dentflow.common.files import write_text
from dentflow.images.tiles import jpeg

if TYPE_CHECKING:  # `predict` draws no figure, and starts sooner without it
    from matplotlib.figure import Figure

TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
PRINT_DPI = 300


@dataclass(frozen=True)
class Case:
    title: str
    text: str
    pictures: list[str]
    waterfall: dict[str, Any] | None = None
    alarm: str = ""


@dataclass
class Page:
    title: str
    subtitle: str
    synthetic: bool = False
    blocks: list[dict[str, Any]] = field(default_factory=list)

    def section(self, title: str) -> None:
        self.blocks.append({"kind": "section", "text": title})

    def text(self, text: str, kind: str = "paragraph") -> None:
        """`kind` is paragraph, quiet, lead or alarm."""
        self.blocks.append({"kind": kind, "text": text})

    def bullets(self, lines: list[str], folded_under: str | None = None) -> None:
        if lines:
            self.blocks.append({"kind": "bullets", "lines": lines, "summary": folded_under})

    def flow(self, steps: list[tuple[str, str]]) -> None:
        """A flow chart: each step, with what leaves the flow after it."""
        self.blocks.append({"kind": "flow", "steps": steps})

    def link(self, text: str, address: str) -> None:
        self.blocks.append({"kind": "link", "text": text, "address": address})

    def cases(self, cases: Iterable[Case]) -> None:
        self.blocks.append({"kind": "cases", "cases": list(cases)})

    def table(
        self,
        name: str,
        table: pd.DataFrame,
        caption: str,
        folded: bool = False,
        private: Sequence[str] = (),
    ) -> None:
        """The `private` columns name patients, and stay out of what is made for sharing."""
        block = {"name": name, "table": table, "caption": caption, "folded": folded}
        self.blocks.append({"kind": "table", "private": list(private), **block})

    def figure(self, name: str, figure: "Figure", caption: str, photo: bool = False) -> None:
        """It is drawn once, for print, and the page shows that at half the size."""
        if self.synthetic:
            figure.text(1, 0, "Synthetic data", ha="right", va="bottom", fontsize=6, color="grey")
        kind, drawn, shown = "jpeg" if photo else "png", io.BytesIO(), io.BytesIO()
        figure.savefig(drawn, format="tiff", dpi=PRINT_DPI)  # which spends no time on compressing
        figure.set_layout_engine(None)  # so that the layout is not worked out again
        picture = Image.open(drawn).convert("RGB")
        picture.reduce(2).save(shown, kind)
        block = {"name": name, "figure": figure, "picture": picture, "caption": caption}
        source = data_address(shown.getvalue(), kind)
        width = round(figure.get_figwidth() * 100)
        self.blocks.append({"kind": "figure", "source": source, "width": width, **block})

    def write(self, path: Path) -> None:
        write_text(path, TEMPLATES.get_template("page.html").render(page=self))


def data_address(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def picture_address(pixels: np.ndarray) -> str:
    return data_address(jpeg(pixels), "jpeg")
