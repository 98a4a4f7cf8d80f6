"""What every view knows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from dentflow.report.case_browser import TEST
from dentflow.report.figures import confusion_grid, confusion_matrix
from dentflow.report.gallery import Lines, by_error
from dentflow.report.grid import Selection
from dentflow.report.page import Page
from dentflow.report.results import Results
from dentflow.report.words import PROTOCOL_NAMES, interval


@dataclass(frozen=True)
class View(ABC):
    results: Results

    terms: ClassVar[tuple[str, ...]]  # of the glossary
    # What a gallery's rows are, and what its maps show support for.
    gallery_words: ClassVar[tuple[str, str]]
    limit: ClassVar[str] = (
        "Its probabilities hold for patients like these, with the same shares of each label."
    )

    @abstractmethod
    def sections(self, page: Page) -> None:
        """The headline model in detail."""

    def decision_section(self, page: Page, methods: list[dict[str, str]]) -> None:
        """Whether acting on these methods would help, where the target allows one to say."""
        return

    def center_scores(self) -> dict[str, tuple[str, ...]]:
        """The columns of a centre's row, each with its metric and any class."""
        return {self.results.title(name): (name,) for name in self.results.target.key_metrics}

    def gallery_lines(self, rows: pd.DataFrame) -> Lines:
        """As it stands, for a model with one output."""
        target = self.results.target
        called, true = (rows[name].map(target.call_in_words) for name in ("predicted", "label"))
        rows = rows.assign(
            error=np.abs(target.encoded(rows["predicted"]) - target.encoded(rows["label"])),
            output=0,
            caption=called + ", truly " + true,
        )
        groups = target.groups(rows["label"])
        return {name: by_error(rows[inside]) for name, inside in groups.items() if inside.any()}

    @property
    def tested(self) -> Selection:
        """These results' cases, in the case browser."""
        return {TEST: PROTOCOL_NAMES[self.results.protocol]}

    def _confusion_figure(self, page: Page, more: str = "") -> None:
        rows, target = self.results.predictions(), self.results.target
        caption = (
            f"What each true {target.group_noun[0]} was called. Each row adds up to 100%, and a "
            "darker cell holds more of it; counts are in brackets."
        )
        if (seeds := rows["seed"].nunique()) > 1:
            caption += f" They are means over {seeds} seeds."
        grid = confusion_grid(rows, target, self.tested)
        page.figure("confusion", confusion_matrix(rows, target), caption + more, grid=grid)

    def _class_table(self, noun: str, metrics: tuple[str, ...]) -> pd.DataFrame:
        results = self.results
        return pd.DataFrame(
            {noun: label, "Cases": f"{results.score('support', label)['estimate']:.0f}"}
            | {results.title(name, label): interval(results.score(name, label)) for name in metrics}
            for label in results.target.classes
        )
