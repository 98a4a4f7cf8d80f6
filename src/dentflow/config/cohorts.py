"""The `cohorts` section."""

import re
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, model_validator

from dentflow.common.errors import quoted
from dentflow.common.layout import BOX_ROLES, Layout
from dentflow.common.tables import column_key, plain
from dentflow.config.base import Name, Section, Seed, UserPath, as_list

VoxelSize = Annotated[list[PositiveFloat], Field(min_length=3, max_length=3)]


Parts = Annotated[
    list[str],
    Field(min_length=1),
    BeforeValidator(as_list, json_schema_input_type=str | int | list[str | int]),
]


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"it is no regular expression: {error}") from None
    return pattern


def _as_classes(value: Any) -> Any:
    return {str(label): label for label in value} if isinstance(value, list) else value


Pattern = Annotated[str, AfterValidator(_compiles)]
Classes = Annotated[
    dict[str, Parts],
    BeforeValidator(_as_classes, json_schema_input_type=dict[str, Parts] | list[str | int]),
]


class Columns(Section):
    """Your column names, where they differ from dentflow's."""

    image: str | None = None
    mask: str | None = None
    patient_id: str | None = None
    label: str | None = None
    center: str | None = None
    fold: str | None = None
    sample_id: str | None = None
    sex: str | None = None
    age: str | None = None
    x: str | None = None
    y: str | None = None
    width: str | None = None
    height: str | None = None


class Phantoms(Section):
    """A generated cohort. Its results are labelled synthetic."""

    kind: Literal["teeth", "jaws"] = "teeth"
    patients: int = Field(120, ge=1, le=1_000_000)
    seed: Seed = 0


class Radiomics(Section):
    engine: Literal["dentflow", "pyradiomics"] = "dentflow"
    parameters: UserPath | None = None
    """A PyRadiomics parameter file. What it sets wins over the keys here."""
    bin_count: int | None = Field(None, ge=2, le=4096)
    """Grey levels in each region. 32, unless there is a `bin_width` or a parameter file."""
    bin_width: PositiveFloat | None = None
    spacing: Literal["common", "native"] | VoxelSize = "common"
    """The voxel size (x, y, z) that volumes are resampled to; by default their commonest."""

    @model_validator(mode="after")
    def _one_way_to_bin(self) -> Self:
        if self.bin_count and self.bin_width:
            raise ValueError("give `bin_count` or `bin_width`, not both")
        return self


class Cohort(Section):
    manifest: UserPath | None = None
    """A table with one row for each image. Its paths start at its own folder."""
    table: UserPath | None = None
    """A table of ready features, in place of images."""
    annotations: UserPath | None = None
    """Boxes on radiographs: YOLO's data.yaml, a COCO file, or a folder of LabelMe or VOC files."""
    phantoms: Phantoms | None = None
    columns: Columns = Columns()
    label_columns: list[str] = []
    """For a multi-label study: a column of yes and no for each finding, in place of `label`."""
    each_row_is_a_patient: bool = False
    """Allow a table with no patient column. Only true if no patient has two rows."""
    patient_pattern: Pattern | None = None
    """For annotations: a regular expression whose first group is the patient in a file's name."""
    patients: UserPath | None = None
    """For annotations: a table with `image`, `patient_id` and any other column of a manifest."""
    each_image_is_a_patient: bool = False
    """Allow radiographs with no patient ID. Only true if no patient has two."""
    classes: Classes = {}
    """Each class with the labels that it merges, or a list of labels. Others are left out."""
    clinical: list[str] = []
    """Columns for Table 1, and for the models of an `auto` or a signature study."""
    categorical: list[str] = []
    """Clinical columns whose numbers are codes."""
    readers: list[str] = []
    """Columns with people's calls or scores, to set beside the model's. They are never features."""
    ignore: list[str] = []
    """Columns that no study may use, such as `mask`, or a feature table's that are no features."""
    regions: dict[Name, Parts] = {}
    """Each region's label values or segment names, as in `{maxilla: 1, both: [1, 2]}`."""
    radiomics: Radiomics = Radiomics()
    find_copies: bool = True
    """Look for altered copies of radiographs. Identical ones are always found."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if [self.manifest, self.table, self.annotations, self.phantoms].count(None) != 3:
            raise ValueError(
                "give exactly one of `manifest`, `table`, `annotations` and `phantoms`"
            )
        return self

    @model_validator(mode="after")
    def _one_way_to_tell_patients(self) -> Self:
        if (self.patient_pattern or self.patients) and not self.annotations:
            raise ValueError("`patient_pattern` and `patients` go with `annotations`")
        if sum(map(bool, [self.patient_pattern, self.patients, self.each_image_is_a_patient])) > 1:
            raise ValueError(
                "give only one of `patient_pattern`, `patients` and `each_image_is_a_patient`"
            )
        return self

    @model_validator(mode="after")
    def _one_source_of_labels(self) -> Self:
        if self.label_columns and (self.columns.label or not (self.manifest or self.table)):
            raise ValueError("`label_columns` are a manifest's or a table's, in place of its label")
        if both := set(map(column_key, self.label_columns)) & set(
            map(column_key, self.clinical_columns)
        ):
            raise ValueError(f"{quoted(sorted(both))} cannot be both a label and a clinical column")
        return self

    @model_validator(mode="after")
    def _readers_are_nothing_else(self) -> Self:
        self.readers = list({column_key(name): name for name in self.readers}.values())
        labels = self.label_columns or [self.columns.label or "label"]
        for role, names in {
            "a clinical column": self.clinical_columns,
            "the label": labels,
        }.items():
            if both := [r for r in self.readers if column_key(r) in map(column_key, names)]:
                raise ValueError(f"{quoted(both)} cannot be both a reader and {role}")
        return self

    @model_validator(mode="after")
    def _each_label_in_one_class(self) -> Self:
        counts = Counter(
            label for labels in self.classes.values() for label in {*map(plain, labels)}
        )
        if twice := [label for label, count in counts.items() if count > 1]:
            raise ValueError(f"`classes` lists {quoted(twice)} under several classes")
        return self

    @property
    def is_table(self) -> bool:
        return self.table is not None

    @property
    def clinical_columns(self) -> list[str]:
        return list(dict.fromkeys([*self.clinical, *self.categorical]))

    @property
    def source(self) -> Path | None:
        return self.manifest or self.table or self.annotations

    @property
    def layout(self) -> Layout:
        columns = self.columns.model_dump(exclude_none=True)
        box = {column_key(columns.get(role, role)) for role in BOX_ROLES}
        return Layout(
            columns,
            self.each_row_is_a_patient or self.each_image_is_a_patient,
            self.clinical,
            self.categorical,
            self.ignore,
            label_columns=self.label_columns,
            classes=self.classes,
            readers=self.readers,
            cuts_boxes=box.isdisjoint(map(column_key, self.ignore)),
            patient_pattern=self.patient_pattern,
            patients=str(self.patients) if self.patients else None,
        )
