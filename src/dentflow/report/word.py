"""Writing a Word document of headings, paragraphs, tables and pictures."""

import re
from pathlib import Path
from xml.sax.saxutils import escape

import pandas as pd
from docx import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_COLOR_INDEX
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches, Pt, RGBColor
from docx.text.paragraph import Paragraph
from PIL import Image

from dentflow.common.files import atomic

_TEXT_INCHES, _TALLEST_INCHES = 6.5, 7.5
_ROWS_ON_ONE_PAGE = 16
_LETTER_INCHES, _PADDING_INCHES, _LONGEST_WORD = 0.058, 0.17, 14
_CELL_STYLE = "Cell"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class WordFile:
    def __init__(self, title: str, header: str) -> None:
        self._document = document = Document()
        properties, section = document.core_properties, document.sections[0]
        properties.title, properties.author, properties.comments = _clean(title)[:255], "", ""
        section.left_margin = section.right_margin = Inches(1)
        section.header.paragraphs[0].text = header
        for name in ("Title", "Heading 1", "Heading 2", "Caption"):
            document.styles[name].font.color.rgb = RGBColor(0, 0, 0)
        document.styles["Caption"].font.bold = False
        document.styles["Caption"].paragraph_format.space_before = Pt(10)
        cells = document.styles.add_style(_CELL_STYLE, WD_STYLE_TYPE.PARAGRAPH)
        cells.font.size, cells.paragraph_format.space_after = Pt(8), Pt(0)
        cells.base_style = document.styles["Normal"]
        cells.base_style.font.name = "Times New Roman"

    def _styled(self, style: str) -> Paragraph:
        """By the style's ID. By its name, python-docx would search all styles each time."""
        paragraph = self._document.add_paragraph()
        paragraph._p.style = style
        return paragraph

    def heading(self, text: str, level: int = 1, new_page: bool = False) -> None:
        """Level 0 is the title."""
        heading = self._styled(f"Heading{level}" if level else "Title")
        heading.add_run(_clean(text))
        heading.paragraph_format.page_break_before = new_page

    def paragraph(self, text: str, label: str = "") -> None:
        paragraph = self._document.add_paragraph()
        if label:
            paragraph.add_run(f"{label} ").bold = True
        paragraph.add_run(_clean(text))

    def marked(self, text: str) -> None:
        run = self._document.add_paragraph().add_run(_clean(text))
        run.font.highlight_color = WD_COLOR_INDEX.YELLOW

    def caption(self, label: str, text: str, above: bool) -> None:
        paragraph = self._styled("Caption")
        paragraph.paragraph_format.keep_with_next = above
        paragraph.add_run(f"{label}. ").bold = True
        paragraph.add_run(_clean(text))

    def picture(self, path: Path, inches: float) -> None:
        with Image.open(path) as image:
            width = min(inches, _TEXT_INCHES, _TALLEST_INCHES * image.width / image.height)
        paragraph = self._document.add_paragraph()
        paragraph.paragraph_format.keep_with_next = True
        paragraph.add_run().add_picture(str(path), Inches(width))

    def table(self, table: pd.DataFrame) -> None:
        """One that is too wide for the page is turned, if that makes it narrower."""
        rows = [list(table.columns), *table.astype(object).fillna("").to_numpy().tolist()]
        texts = [[_clean(str(value)) for value in row] for row in rows]
        turned = [list(column) for column in zip(*texts, strict=True)]
        if sum(_least_widths(texts)) > max(_TEXT_INCHES, sum(_least_widths(turned))):
            texts = turned
        written = self._document.add_table(0, len(texts[0]))
        written._tbl.tblStyle_val = "TableGrid"
        written.autofit = False
        widths = _column_widths(texts)
        for column, width in zip(written.columns, widths, strict=True):
            column.width = width
        for place, row in enumerate(texts):
            stays = len(texts) <= _ROWS_ON_ONE_PAGE or not place
            written._tbl.append(parse_xml(_row(row, widths, is_head=not place, stays=stays)))
        self._document.add_paragraph()

    def save(self, path: Path) -> None:
        with atomic(path) as temporary:
            self._document.save(str(temporary))


def _row(values: list[str], widths: list[Inches], is_head: bool, stays: bool) -> str:
    """As XML, since python-docx fills a table cell by cell several times more slowly."""
    bold, repeated = ("<w:rPr><w:b/></w:rPr>", "<w:tblHeader/>") if is_head else ("", "")
    with_next = "<w:keepNext/>" if stays else ""
    cells = (
        f'<w:tc><w:tcPr><w:tcW w:type="dxa" w:w="{width.twips}"/></w:tcPr>'
        f'<w:p><w:pPr><w:pStyle w:val="{_CELL_STYLE}"/>{with_next}</w:pPr><w:r>{bold}'
        + "<w:br/>".join(f"<w:t>{escape(line)}</w:t>" for line in value.split("\n"))
        + "</w:r></w:p></w:tc>"
        for value, width in zip(values, widths, strict=True)
    )
    return f"<w:tr {nsdecls('w')}><w:trPr><w:cantSplit/>{repeated}</w:trPr>{''.join(cells)}</w:tr>"


def _least_widths(rows: list[list[str]]) -> list[float]:
    """Room for each column's longest word. Only names longer than any word may break."""
    words = (" ".join(column).split() for column in zip(*rows, strict=True))
    letters = (min(max(map(len, each), default=0), _LONGEST_WORD) for each in words)
    return [_PADDING_INCHES + _LETTER_INCHES * count for count in letters]


def _column_widths(rows: list[list[str]]) -> list[Inches]:
    """What is left of the page's width goes to the columns with longer lines."""
    needs = _least_widths(rows)
    lines = ("\n".join(values).splitlines() for _, *values in zip(*rows, strict=True))
    wishes = [max(map(len, each), default=0) + 1 for each in lines]
    spare = max(_TEXT_INCHES - sum(needs), 0) / sum(wishes)
    widths = [need + spare * wish for need, wish in zip(needs, wishes, strict=True)]
    return [Inches(_TEXT_INCHES * width / sum(widths)) for width in widths]


def _clean(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)
