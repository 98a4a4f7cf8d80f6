"""What a study predicts."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Task:
    classes: list[str]
    binary: bool = False  # whether the last class was named as the positive one

    @property
    def primary_metric(self) -> str:
        return "auc" if self.binary else "macro_f1"
