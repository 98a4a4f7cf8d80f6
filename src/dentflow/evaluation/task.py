"""What a study predicts, and the methods that it compares."""

from dataclasses import dataclass

Method = tuple[str, str, str]  # model, arm and variant
Comparison = tuple[str, Method, Method]  # with the family that Holm's correction covers


@dataclass(frozen=True)
class Task:
    classes: list[str]
    binary: bool = False  # whether the last class was named as the positive one

    @property
    def primary_metric(self) -> str:
        return "auc" if self.binary else "macro_f1"
