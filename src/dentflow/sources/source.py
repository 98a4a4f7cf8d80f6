"""What every source knows. Nothing in one is fitted, so all folds and studies share its output."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from dentflow.arms.arm import Fit
from dentflow.arms.features import Features
from dentflow.arms.saved import SavedModel
from dentflow.common.layout import Layout
from dentflow.jobs.plan import CohortPlan


@dataclass(frozen=True)
class Request:
    """New cases for a saved model."""

    saved: SavedModel
    folder: Path
    fit: Fit
    inputs: list[Path]
    layout: Layout
    pictures: bool
    threads: int
    work: Path  # a temporary folder


@dataclass(frozen=True)
class NewCases:
    rows: pd.DataFrame  # with `key`, `seen_in_training`, and a `warning` that may be empty
    features: Features
    pictures: list[bytes] = field(default_factory=list)  # a JPEG for each
    notes: list[str] = field(default_factory=list)


class Source(ABC):
    kind: ClassVar[str]
    needs_masks: ClassVar[bool] = False
    needs_images: ClassVar[bool] = True

    @property
    def pixel_sizes(self) -> list[int | str]:
        """The prepared copies of each radiograph that it reads."""
        return []

    @property
    def tells_regions_apart(self) -> bool:
        """Whether two drawn regions of one image get different features."""
        return not self.pixel_sizes

    def problems(self) -> list[str]:
        """What can be seen to be wrong with it, before anything runs."""
        return []

    @abstractmethod
    def plan(self, cohort: CohortPlan) -> Any:
        """Add the jobs that apply it to a cohort, and return where folds find their output."""

    @staticmethod
    @abstractmethod
    def read(request: Request) -> NewCases: ...
