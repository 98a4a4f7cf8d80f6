"""The top level of the config."""

from functools import reduce
from operator import or_
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import Field, model_validator

from dentflow.common.errors import quoted
from dentflow.common.layout import Uses
from dentflow.common.paths import RESERVED_NAMES
from dentflow.config.base import Name, Section, Seed, UserPath
from dentflow.config.cohorts import Cohort
from dentflow.splits.protocols import RESERVED_FOLDS
from dentflow.studies.kinds import study_kinds
from dentflow.studies.study import Study
from dentflow.targets.kinds import ClassLabels
from dentflow.targets.labelling import Labelling

if TYPE_CHECKING:
    AnyStudy = Study
else:
    AnyStudy = Annotated[reduce(or_, study_kinds()), Field(discriminator="kind")]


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
            if unknown := [c for c in [study.cohort, *study.external] if c not in self.cohorts]:
                raise ValueError(
                    f"study {name!r} uses the cohort {quoted(unknown)}, "
                    f"but the cohorts are {quoted(self.cohorts)}"
                )
            cohort = self.cohorts[study.cohort]
            if fault := study.label_misfit(cohort) or study.misfit(name, cohort):
                raise ValueError(f"study {name!r}: {fault}")
            for other in study.external:
                self._prepare_external(name, study, other)
        return self

    def _prepare_external(self, name: str, study: Study, other: str) -> None:
        """A cohort that is only tested on takes what the model needs from the study's own."""
        own, external = self.cohorts[study.cohort], self.cohorts[other]
        if other == study.cohort or other in RESERVED_FOLDS:
            raise ValueError(f"study {name!r}: an external cohort cannot be {other!r}")
        if own.is_table != external.is_table:
            raise ValueError(f"study {name!r}: only one of its cohorts is a feature table")
        if all(each.cohort != other for each in self.studies.values()):
            clinical = ["clinical", "categorical"] * study.model_uses(name, own).clinical
            unset = {"classes", "regions", *clinical} - external.model_fields_set
            inherited = {key: getattr(own, key) for key in unset if getattr(own, key)}
            self.cohorts[other] = external.model_copy(update=inherited)
        if fault := study.label_misfit(self.cohorts[other]):
            raise ValueError(f"study {name!r}, on {other!r}: {fault}")

    @property
    def used_cohorts(self) -> list[str]:
        return list(
            dict.fromkeys(c for s in self.studies.values() for c in [s.cohort, *s.external])
        )

    def labellings_of(self, cohort: str) -> list[Labelling]:
        """How its studies read its labels. Which class is positive has no part in that."""
        own = [
            study for study in self.studies.values() if cohort in [study.cohort, *study.external]
        ]
        labellings = [study.target or ClassLabels() for study in own]
        return list({repr(each): each for each in labellings}.values())

    def uses_of(self, cohort: str) -> Uses:
        studies = {name: study for name, study in self.studies.items() if study.cohort == cohort}
        by_study = [study.sources(name, self.cohorts[cohort]) for name, study in studies.items()]
        sources = [source for its_sources in by_study for source in its_sources]
        tested = [
            study.model_uses(name, self.cohorts[study.cohort])
            for name, study in self.studies.items()
            if cohort in study.external
        ]
        own = Uses(
            pixel_sizes=sorted({size for each in sources for size in each.pixel_sizes}, key=str),
            masks=any(each.needs_masks for each in sources),
            clinical=any(study.uses_clinical_columns for study in studies.values()),
            whole_images_only=not all(each.tells_regions_apart for each in sources),
        )
        return Uses(
            own.pixel_sizes,
            any(each.masks for each in [own, *tested]),
            any(each.clinical for each in [own, *tested]),
            any(each.whole_images_only for each in [own, *tested]),
        )
