"""The `cohorts` section."""

from typing import Literal, Self

from pydantic import Field, model_validator

from dentflow.config.base import Section, Seed, UserPath


class Columns(Section):
    """Your column names, where they differ from dentflow's."""

    image: str | None = None
    patient_id: str | None = None
    label: str | None = None
    center: str | None = None
    fold: str | None = None
    sample_id: str | None = None


class Phantoms(Section):
    """A generated cohort. Its results are labelled synthetic."""

    kind: Literal["teeth"] = "teeth"
    patients: int = Field(120, ge=1, le=1_000_000)
    seed: Seed = 0


class Cohort(Section):
    manifest: UserPath | None = None
    """A table with one row for each image. Its paths start at its own folder."""
    phantoms: Phantoms | None = None
    columns: Columns = Columns()
    each_row_is_a_patient: bool = False
    """Allow a table with no patient column. Only true if no patient has two rows."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.manifest is None) == (self.phantoms is None):
            raise ValueError("give exactly one of `manifest` and `phantoms`")
        return self

    @property
    def column_names(self) -> dict[str, str]:
        return self.columns.model_dump(exclude_none=True)
