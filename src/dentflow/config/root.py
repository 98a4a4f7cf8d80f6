"""The top level of the config."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from dentflow.config.base import Name, Section, Seed, UserPath
from dentflow.config.cohorts import Cohort
from dentflow.config.networks import Benchmark
from dentflow.errors import quoted

AnyStudy = Benchmark
_RESERVED_NAMES = {"assignments", "cohorts", "logs"}


class Config(Section):
    """A dentflow configuration. Relative paths start at the config file's folder."""

    output: UserPath = Field(Path("results"), validate_default=True)
    seed: Seed = 0
    require_gpu: bool = False
    """Fail, rather than use the CPU, when a network's job sees no GPU."""
    cohorts: dict[Name, Cohort] = Field(min_length=1)
    studies: dict[Name, AnyStudy] = Field(min_length=1)

    @model_validator(mode="after")
    def _studies_fit_their_cohorts(self) -> Self:
        for name, study in self.studies.items():
            if name.casefold() in _RESERVED_NAMES:
                raise ValueError(f"a study cannot be called {name!r}; dentflow uses that folder")
            if study.cohort not in self.cohorts:
                raise ValueError(
                    f"study {name!r} uses the cohort {study.cohort!r}, "
                    f"but the cohorts are {quoted(self.cohorts)}"
                )
        return self
