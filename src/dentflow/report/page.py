"""The one report builder: a page of text, tables and figures. All text is escaped."""

import base64
import hashlib
import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from jinja2 import Environment, FileSystemLoader
from PIL import Image

from dentflow.common.files import write_text
from dentflow.images.tiles import jpeg
from dentflow.report.grid import Grid, Place, Selection, is_long

if TYPE_CHECKING:  # `predict` draws no figure, and starts sooner without it
    from matplotlib.figure import Figure

_FOLDER = Path(__file__).parent / "templates"
# A job's key covers the data files that its code names, so the included ones are named too.
_TEMPLATE, *_INCLUDED = "page.html", "parts.html", "page.css"
_SCRIPTS = "page.js", "cases.js"
TEMPLATES = Environment(
    loader=FileSystemLoader(_FOLDER), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
TEMPLATES.tests["long"] = is_long
TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
PRINT_DPI = 300


@dataclass(frozen=True)
class Picture:
    address: str
    caption: str
    scale: Sequence[str] = ()  # a heat map's colours, from none to most


@dataclass(frozen=True)
class Case:
    title: str
    text: str
    pictures: Sequence[str | Picture]  # an address alone has no caption
    waterfall: dict[str, Any] | None = None
    alarm: str = ""

    @property
    def picture_bytes(self) -> int:
        return sum(len(each if isinstance(each, str) else each.address) for each in self.pictures)

    @property
    def is_explained(self) -> bool:
        has_map = any(isinstance(each, Picture) and each.scale for each in self.pictures)
        return has_map or self.waterfall is not None


@dataclass
class Page:
    title: str
    subtitle: str
    synthetic: bool = False
    blocks: list[dict[str, Any]] = field(default_factory=list)
    paper: str | None = None  # the folder beside the page that has its tables and figures as files
    terms: list[str] = field(default_factory=list)  # of the glossary, besides the common ones

    def section(self, title: str) -> None:
        self.blocks.append({"kind": "section", "text": title})

    def text(self, text: str, kind: str = "paragraph") -> None:
        """`kind` is paragraph, heading, quiet, lead or alarm."""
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

    def browser(self, data: dict[str, Any], details: dict[int, Case], without_details: str) -> None:
        """See `case_browser`. A page has one at most."""
        block = {"data": data, "details": details, "without_details": without_details}
        self.blocks.append({"kind": "browser", **block})

    def link_to_cases(self, text: str, selection: Selection) -> None:
        self.blocks.append({"kind": "selection", "text": text, "selection": selection})

    @property
    def has_browser(self) -> bool:
        return any(block["kind"] == "browser" for block in self.blocks)

    def table(
        self,
        name: str,
        table: pd.DataFrame,
        caption: str,
        folded: bool = False,
        private: Sequence[str] = (),
        selections: Mapping[Place, Selection] | None = None,
    ) -> None:
        """The `private` columns name patients, and stay out of what is made for sharing."""
        block = {"name": name, "table": table, "caption": caption, "folded": folded}
        block |= {
            "grid": Grid(table, selections or {}),
            "files": self._files("tables", name, "csv"),
        }
        self.blocks.append({"kind": "table", "private": list(private), **block})

    def figure(
        self,
        name: str,
        figure: "Figure",
        caption: str,
        photo: bool = False,
        grid: Grid | None = None,
    ) -> None:
        """It is drawn once, for print. The page shows that at half the size, or else the `grid`."""
        if self.synthetic:
            figure.text(1, 0, "Synthetic data", ha="right", va="bottom", fontsize=6, color="grey")
        kind, shown, picture = "jpeg" if photo else "png", io.BytesIO(), _drawn(figure)
        picture.reduce(2).save(shown, kind)
        block = {"name": name, "figure": figure, "picture": picture, "caption": caption}
        block |= {"grid": grid, "files": self._files("figures", name, "png", "pdf")}
        source = data_address(shown.getvalue(), kind)
        width = round(figure.get_figwidth() * 100)
        self.blocks.append({"kind": "figure", "source": source, "width": width, **block})

    def _files(self, folder: str, name: str, *suffixes: str) -> list[str]:
        return [f"{self.paper}/{folder}/{name}.{suffix}" for suffix in suffixes if self.paper]

    def write(self, path: Path) -> None:
        script = "".join((_FOLDER / name).read_text(encoding="utf-8") for name in _SCRIPTS)
        allowed = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        template = TEMPLATES.get_template(_TEMPLATE)
        write_text(path, template.render(page=self, script=script, script_hash=allowed))


def _drawn(figure: "Figure") -> Image.Image:
    """In one pass, where `savefig` takes two. The layout then stays as it is."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    figure.set_dpi(PRINT_DPI)
    surface = FigureCanvasAgg(figure)
    surface.draw()
    figure.set_layout_engine(None)
    return Image.fromarray(np.asarray(surface.buffer_rgba())).convert("RGB")


def data_address(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def picture_address(pixels: np.ndarray) -> str:
    return data_address(jpeg(pixels), "jpeg")
