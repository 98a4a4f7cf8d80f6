"""How a user's table is to be read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

CLINICAL_PREFIX = "clinical_"
READER_PREFIX = "reader_"
# Of the radiomics in a Grad-CAM mask that failed its check: the flag, and the values that it hides.
UNRELIABLE, UNCHECKED_PREFIX = "mask_unreliable", "unchecked_"
BOX_ROLES = ("x", "y", "width", "height")  # in pixels, from the top left corner
BOX_COLUMNS = [f"box_{role}" for role in BOX_ROLES]  # of a case that has been cut out
CROP_MARGIN = 0.1  # on each side, as a share of the box


@dataclass(frozen=True)
class Layout:
    columns: Mapping[str, str] = field(default_factory=dict)
    each_row_is_a_patient: bool = False
    clinical: Sequence[str] = ()
    categorical: Sequence[str] = ()
    ignore: Sequence[str] = ()
    labelled: bool = True
    numeric: Sequence[str] = ()  # clinical columns that a saved model knows as numbers
    # The values of each categorical column that a saved model knows.
    levels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    skips_labels: bool = False
    raw_labels: bool = False  # they are no class names, so their target judges them as written
    label_columns: Sequence[str] = ()  # one for each finding, in place of a column of labels
    label_separator: str | None = None  # if a case can have several labels
    classes: Mapping[str, Sequence[str]] = field(default_factory=dict)  # each with its labels
    cuts_boxes: bool = False
    readers: Sequence[str] = ()
    # For annotations, which name no patients.
    patient_pattern: str | None = None
    patients: str | None = None  # the path of a table

    def with_columns(self, columns: Mapping[str, str]) -> "Layout":
        return replace(self, columns={**self.columns, **columns})


@dataclass(frozen=True)
class Uses:
    """What the studies of a cohort take from its manifest."""

    pixel_sizes: Sequence[int | str] = ()  # of the copies of each radiograph that networks read
    masks: bool = False
    clinical: bool = False
    whole_images_only: bool = False  # one of them cannot tell two regions of an image apart
