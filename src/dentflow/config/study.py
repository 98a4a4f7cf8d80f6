"""The settings that every kind of study has."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from dentflow.config.base import Name, Section, merged
from dentflow.config.cohorts import Cohort
from dentflow.targets.kinds import ClassLabels, NamedLabelling
from dentflow.targets.labelling import Labelling

Protocol = Literal["internal", "cross_center", "holdout"]
PROTOCOLS: tuple[Protocol, ...] = ("internal", "cross_center", "holdout")


class LabelSettings(Section):
    positive: str | None = None
    """Makes the study binary: this class against the rest."""
    target: Annotated[NamedLabelling, Field(discriminator="kind")] | None = None
    """For labels that are ordered grades, measurements or lists of findings, and not classes."""

    @property
    def labelling(self) -> Labelling:
        return self.target or ClassLabels(self.positive)

    def label_misfit(self, cohort: Cohort) -> str | None:
        """Why it cannot read this cohort's labels."""
        if cohort.classes and not cohort.annotations and not self.labelling.names_classes:
            return (
                "`classes` merges whole labels, which does not suit its `target`; change the "
                "labels in the table instead"
            )
        if cohort.label_columns and not self.labelling.layout(cohort.layout).label_separator:
            return "its cohort has `label_columns`, so it needs `target: {kind: multilabel}`"
        return None

    @model_validator(mode="after")
    def _one_target(self) -> Self:
        if self.target and self.positive is not None:
            raise ValueError("`positive` makes a study binary, so it cannot go with a `target`")
        return self


class StudySettings(LabelSettings):
    kind: str
    cohort: Name
    target_sensitivity: float | None = Field(None, gt=0, le=1)
    """Set a binary study's threshold to reach this sensitivity, in place of Youden's index."""
    fixed_specificity: float = Field(0.9, gt=0, lt=1)
    """A binary study also reports its sensitivity at this specificity."""
    prevalence: float | None = Field(None, gt=0, lt=1)
    """The positive class's share where the model would be used, for its predictive values."""
    external: list[Name] = []
    """Other cohorts, on which the final model is tested."""
    protocols: list[Protocol] = Field(["internal"], min_length=1)
    folds: int = Field(5, ge=2, le=100)
    """Folds of the `internal` protocol, unless the cohort has a `fold` column."""
    holdout_fraction: float = Field(0.2, gt=0, lt=1)
    resplit: int = Field(0, ge=0)
    """Patients keep their stored folds. Raise this number to split afresh."""
    bootstraps: int = Field(2000, ge=100, le=100_000)
    """Patient resamples behind each interval."""
    interval_level: float = Field(0.95, ge=0.5, lt=1)
    """The level of every interval. Verdicts are tests at one minus this."""
    leakage_probe: bool = False
    """Also run the leaky protocol, and show the inflation beside the honest result."""
    learning_curve: bool = False
    """Also fit the headline to an eighth, a quarter and half of each fold's training patients."""

    defaults: ClassVar[dict[str, Any]] = {}

    @classmethod
    def completed(cls, raw: dict[str, Any]) -> dict[str, Any]:
        return merged(cls.defaults, raw)

    @model_validator(mode="before")
    @classmethod
    def _complete(cls, raw: Any) -> Any:
        return cls.completed(raw) if isinstance(raw, dict) else raw

    def split_settings(self, seed: int, cohort: Cohort) -> dict[str, Any]:
        settings = self.model_dump(include={"protocols", "folds", "holdout_fraction"})
        return settings | {
            "validation_fraction": 0,
            "salt": f"{seed}/{self.resplit}",
            "center_control": True,
            "learning_curve": self.learning_curve,
        }

    def first_seed(self, seed: int) -> int:
        return seed

    @property
    def picks_headline_by_center(self) -> bool:
        """Whether each centre's headline is its best network on validation patients."""
        return False

    @field_validator("protocols")
    @classmethod
    def _in_fixed_order(cls, protocols: list[Protocol]) -> list[Protocol]:
        return [protocol for protocol in PROTOCOLS if protocol in protocols]

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        self.external = list(dict.fromkeys(self.external))
        for key in ("target_sensitivity", "prevalence"):
            if getattr(self, key) is not None and self.positive is None:
                raise ValueError(f"`{key}` needs a `positive` class")
        for key in ("leakage_probe", "learning_curve"):
            if getattr(self, key) and "internal" not in self.protocols:
                raise ValueError(f"`{key}` needs the `internal` protocol to compare with")
        return self
