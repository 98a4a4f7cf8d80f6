"""Settings of one network. Plain dataclasses, which the config validates through their metadata."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

PLAIN_VIEW = 0
# Shares of the largest turn, zoom, shift in x and y, mirroring, brightness and contrast.
TEST_TIME_VIEWS = {
    "mirror": (0, 0, 0, 0, -1, 0, 0),
    "turn_left": (1, 0, 0, 0, 0, 0, 0),
    "turn_right": (-1, 0, 0, 0, 0, 0, 0),
    "brighter": (0, 0, 0, 0, 0, 1, 0),
    "darker": (0, 0, 0, 0, 0, -1, 0),
    "zoom_in": (0, 1, 0, 0, 0, 0, 0),
    "zoom_out": (0, -1, 0, 0, 0, 0, 0),
}
PUBLISHED_VIEWS = ("mirror", "turn_left", "turn_right", "brighter")


def _setting(default: Any, description: str, **limits: float) -> Any:
    return field(default=default, metadata={"description": description, **limits})


@dataclass(frozen=True)
class Augmentation:
    purpose: ClassVar[str] = "training"

    views: int = _setting(8, "Augmented views of each image, besides the plain one.", ge=0, le=100)
    rotation: float = _setting(10.0, "Largest rotation, in degrees.", ge=0, le=180)
    shift: float = _setting(0.05, "Largest shift, as a share of the side.", ge=0, le=0.5)
    zoom: float = _setting(0.1, "Largest change of scale, as a share.", ge=0, le=0.9)
    brightness: float = _setting(0.1, "Largest change of brightness, as a share.", ge=0, le=1)
    contrast: float = _setting(0.1, "Largest change of contrast, as a share.", ge=0, le=1)
    flip: bool = _setting(False, "Mirror half of the views, left to right.")

    @property
    def count(self) -> int:
        return self.views + 1

    def draws(self, key: str, view: int) -> np.ndarray | None:
        """Shares of the largest turn, zoom, shift in x and y, mirroring, brightness and contrast.

        None is the image itself. A view depends on the picture and its number, and nothing else.
        """
        if view == PLAIN_VIEW:
            return None
        return np.random.default_rng([int(key, 16), view]).uniform(-1, 1, 7)

    def mirrors(self, key: str, view: int) -> bool:
        draws = self.draws(key, view)
        return self.flip and draws is not None and draws[4] < 0


@dataclass(frozen=True)
class FixedViews(Augmentation):
    """Test-time augmentation, by the names of its views. None is the plain image."""

    purpose: ClassVar[str] = "tta"

    flip: bool = True
    names: Sequence[str] = PUBLISHED_VIEWS

    @property
    def count(self) -> int:
        return len(self.names)

    def draws(self, key: str, view: int) -> np.ndarray:
        return np.array(TEST_TIME_VIEWS[self.names[view]])


@dataclass(frozen=True)
class Training:
    head_epochs: int = _setting(3, "Epochs in which only the new head learns.", ge=0)
    finetune_epochs: int = _setting(15, "Most epochs in which unfrozen layers learn too.", ge=0)
    head_lr: float = _setting(1e-3, "Learning rate of the head epochs.", gt=0)
    finetune_lr: float = _setting(1e-4, "Learning rate of the fine-tuning epochs.", gt=0)
    weight_decay: float = _setting(1e-4, "AdamW's weight decay.", ge=0)
    batch_size: int = _setting(32, "Images in a training step.", ge=1)
    patience: int = _setting(
        4, "Stop after this many epochs with no better validation score.", ge=1
    )
    dropout: float = _setting(0.3, "Dropout before the head.", ge=0, lt=1)
    head_penalty: float = _setting(
        0.3, "L2 penalty of the regression that the head starts from.", gt=0
    )
    unfreeze: str = _setting(
        "last_block", "`last_block`, `all`, or the name of the first module that learns."
    )
    bfloat16: bool = _setting(
        True, "Train in mixed precision on a CPU or GPU that has bfloat16. Scoring is in float32."
    )


@dataclass(frozen=True)
class FineTuning:
    """The fixed schedule of `auto`'s network."""

    rate: float = 3e-4
    head_rate: float = 3e-3
    weight_decay: float = 0.05
    batch_size: int = 16
    dropout: float = 0.2
    fewest_epochs: int = 3
    most_epochs: int = 6
    views: int = 3600  # the images to see in all, within those limits
    # On a CPU, training these as well would take well over twice as long.
    fixed: Sequence[str] = ("stem.", "stages.0.", "conv_dw")
    augmentation: Augmentation = Augmentation(brightness=0.15, contrast=0.15, flip=True)

    def epochs(self, images: int) -> int:
        return min(max(round(self.views / images), self.fewest_epochs), self.most_epochs)


@dataclass(frozen=True)
class Pretrained:
    """Which weights to start from. `mean` and `std` replace the published ones."""

    name: str
    image_size: int
    mean: list[float] | None = None
    std: list[float] | None = None
