"""The top level of the config."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from dentflow.common.errors import quoted
from dentflow.common.paths import NATIVE, RESERVED_NAMES
from dentflow.config.base import Name, Section, Seed, UserPath
from dentflow.config.cohorts import Cohort
from dentflow.config.fusion import Fusion
from dentflow.config.networks import Benchmark
from dentflow.config.signature import Signature

AnyStudy = Annotated[Benchmark | Fusion | Signature, Field(discriminator="kind")]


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
            if name.casefold() in RESERVED_NAMES:
                raise ValueError(f"a study cannot be called {name!r}; dentflow uses that folder")
            if study.cohort not in self.cohorts:
                raise ValueError(
                    f"study {name!r} uses the cohort {study.cohort!r}, "
                    f"but the cohorts are {quoted(self.cohorts)}"
                )
            if fault := _misfit(study, self.cohorts[study.cohort]):
                raise ValueError(f"study {name!r}: {fault}")
        return self

    def needs_of(self, cohort: str) -> tuple[list[int | str], bool]:
        """The pixel stores that a cohort's studies read, and whether one needs its radiomics."""
        sizes: set[int | str] = set()
        studies = [study for study in self.studies.values() if study.cohort == cohort]
        for study in studies:
            if not isinstance(study, Signature):
                sizes |= {model.image_size for model in study.models}
            if isinstance(study, Fusion):
                sizes.add(NATIVE)
        return sorted(sizes, key=str), any(isinstance(study, Signature) for study in studies)


def _misfit(study: AnyStudy, cohort: Cohort) -> str | None:
    if not isinstance(study, Signature):
        return (
            f"a {study.kind} study needs images, not a feature table" if cohort.is_table else None
        )
    if cohort.is_table and study.selection.min_icc:
        return "`min_icc` needs masks, which a feature table lacks"
    if study.headline_arm != "radiomics" and not (cohort.clinical or cohort.categorical):
        return f"the arm {study.headline_arm!r} needs `clinical` columns in its cohort"
    return None
