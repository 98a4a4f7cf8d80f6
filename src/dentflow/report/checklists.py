"""Reporting checklists by their official numbers, with what a run can say to each item."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from dentflow.common.yamlfile import read_yaml

AUTHOR = "author"  # among an item's evidence: the run can answer it only in part


@dataclass(frozen=True)
class Checklist:
    file_name: str
    name: str
    doi: str
    sections: dict[str, dict[int, dict[str, list[str]]]]  # each item's topic, with its evidence

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(f"checklist-{path.stem}.csv", **read_yaml(path))

    def filled(self, evidence: Mapping[str, str]) -> pd.DataFrame:
        rows = [
            {"item": number, "section": section, "topic": topic} | _answer(wanted, evidence)
            for section, items in self.sections.items()
            for number, item in items.items()
            for topic, wanted in item.items()
        ]
        return pd.DataFrame(rows).assign(source=f"{self.name}, doi:{self.doi}")


def _answer(wanted: list[str], evidence: Mapping[str, str]) -> dict[str, str]:
    answer = " ".join(evidence[name] for name in wanted if evidence.get(name))
    status = "partly answered; the author adds to it" if AUTHOR in wanted else "answered by the run"
    return {"status": status if answer else "for the author", "evidence": answer}
