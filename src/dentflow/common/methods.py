"""How result tables name what was scored."""

from dataclasses import dataclass
from pathlib import Path

from dentflow.common.paths import slug

Method = tuple[str, str, str]  # model, arm and variant
Comparison = tuple[str, Method, Method]  # with the family that Holm's correction covers
PLAIN: Method = ("plain", "plain", "plain")  # the baseline of every study
READER = "reader"  # the arm of a person's calls or scores, whose model is their column
EXTERNAL = "external"  # the protocol of a saved model on another cohort, which is its fold


@dataclass(frozen=True)
class Run:
    """One model's fit in one fold."""

    protocol: str
    model: str
    fold: str
    seed: int

    def __str__(self) -> str:
        return f"{self.model}, {self.protocol} fold {self.fold}, seed {self.seed}"

    def folder(self, parent: str) -> Path:
        """Where its files are published, from the study's folder."""
        return Path(parent, slug(self.model), self.protocol, slug(self.fold), f"seed-{self.seed}")
