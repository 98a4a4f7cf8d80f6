"""An entry of `models`."""

from typing import Annotated

from pydantic import BeforeValidator, Field, FiniteFloat, PositiveFloat

from dentflow.cnn.settings import Augmentation, Training
from dentflow.config.base import Section, UserPath, as_list

_ONE_OR_EACH = BeforeValidator(as_list, json_schema_input_type=float | list[float])


class Model(Section):
    """A backbone. Its own size, training and augmentation keys override the study's."""

    name: str
    """A timm name, `hf-hub:` with a timm model's repository, or `xrv:densenet121-res224-all`."""
    alias: str | None = None
    """What tables call it. Needed to list one backbone twice."""
    weights: UserPath | None = None
    """A local state dict (safetensors or torch), in place of the published weights."""
    mean: Annotated[list[FiniteFloat], _ONE_OR_EACH] | None = None
    """What the weights subtract from pixels in 0..1, if not the published value."""
    std: Annotated[list[PositiveFloat], _ONE_OR_EACH] | None = None
    """What they then divide by. Give one number, or one for each channel."""
    image_size: int = Field(224, ge=32, le=2048)
    training: Training = Training()
    augmentation: Augmentation = Augmentation()

    @property
    def title(self) -> str:
        return self.alias or self.name
