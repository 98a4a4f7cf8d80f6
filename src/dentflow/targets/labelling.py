"""What a study's config says of its labels, before any have been read."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import ClassVar

import pandas as pd

from dentflow.cells.findings import Findings
from dentflow.cells.leaks import check_leaks
from dentflow.common.layout import Layout
from dentflow.targets.target import Target


class Labelling(ABC):
    """A subclass is a plain dataclass, which the config validates through its fields."""

    names_classes: ClassVar[bool] = True  # each cell is one name, so `classes` can merge them

    def layout(self, layout: Layout) -> Layout:
        return layout

    @abstractmethod
    def check(self, labels: pd.Series, trusted: Collection[str] = ()) -> Findings:
        """Of a table's labels, which are indexed by row. The `trusted` ones are no typos."""

    def leaks(self, values: pd.DataFrame, rows: pd.DataFrame, remedy: str) -> Findings:
        """Which columns give the label away."""
        return check_leaks(values, rows, remedy)

    @abstractmethod
    def target(self, labels: pd.Series) -> Target:
        """For labels that have passed the check."""


def shared_layout(labellings: Sequence[Labelling], layout: Layout) -> Layout:
    """Studies that would read a cohort's labels in different ways get the strictest: as classes."""
    layouts = [labelling.layout(layout) for labelling in labellings]
    return layouts[0] if layouts and all(each == layouts[0] for each in layouts) else layout
