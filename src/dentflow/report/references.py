"""Numbered citations. A work is cited where the text first mentions it, and otherwise not."""

import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

_LIBRARY = Path(__file__).parent / "references.bib"
_ENTRY = re.compile(r"^% mention: (.+)\n(?:%.*\n)*(@\w+\{.*\n(?:  .*\n)+\}\n)", re.MULTILINE)
_FIELD = re.compile(r"^  (\w+) = \{(.*)\},$", re.MULTILINE)


@dataclass(frozen=True)
class Reference:
    mention: str  # a regular expression
    bibtex: str

    @property
    def in_words(self) -> str:
        fields = {name: re.sub("[{}]", "", value) for name, value in _FIELD.findall(self.bibtex)}
        authors = ", ".join(map(_with_initials, fields["author"].split(" and ")))
        venue = fields.get("journal") or fields.get("booktitle") or fields["howpublished"]
        place = fields["year"]
        for name, form in {"volume": ";{}", "number": "({})", "pages": ":{}"}.items():
            place += form.format(fields[name].replace("--", "–")) if name in fields else ""
        doi = f" doi:{fields['doi']}" if "doi" in fields else ""
        return f"{authors}. {fields['title']}. {venue}. {place}.{doi}"


def _with_initials(author: str) -> str:
    family, _, given = author.partition(", ")
    initials = "".join(name[0] for name in re.split("[ -]", given) if name)
    return "et al" if author == "others" else f"{family} {initials}"


@cache
def library() -> list[Reference]:
    return [Reference(*entry) for entry in _ENTRY.findall(_LIBRARY.read_text(encoding="utf-8"))]


@dataclass
class Citations:
    cited: list[Reference] = field(default_factory=list)

    def __call__(self, text: str) -> str:
        """The text, with a number after each work that no earlier text mentioned."""
        matches = (
            (re.search(rf"\b(?:{each.mention})(?!\w)", text), each)
            for each in library()
            if each not in self.cited
        )
        mentions = sorted(((m.end(), each) for m, each in matches if m), key=lambda pair: pair[0])
        parts, done = [], 0
        for end, reference in mentions:
            self.cited.append(reference)
            parts.append(f"{text[done:end]} [{len(self.cited)}]")
            done = end
        return "".join(parts) + text[done:]

    @property
    def bibtex(self) -> str:
        return "\n".join(reference.bibtex for reference in self.cited)
