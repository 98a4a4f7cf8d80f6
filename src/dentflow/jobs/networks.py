"""The jobs that run a network. Sizes are in thousands of images, for a bank's at 224 px."""

from dataclasses import dataclass, field
from pathlib import Path

from dentflow.cnn.settings import Augmentation, FineTuning, Pretrained, Training
from dentflow.common.files import read_json
from dentflow.common.methods import Run
from dentflow.common.objectives import Objective
from dentflow.jobs.job import Cost, File, Growth, Job
from dentflow.jobs.listings import FoldCases


@dataclass(frozen=True, kw_only=True)
class FetchWeights(Job):
    """Load a backbone's pretrained weights, from their publisher or from a local file."""

    rule = "fetch_weights"
    cost = Cost(usual_seconds=Growth(5))

    pretrained: Pretrained
    local: File | None


@dataclass(frozen=True, kw_only=True)
class FillBank(Job):
    """Run the frozen layers once on every view of every image. It sees no label."""

    rule = "bank"
    cost = Cost(Growth(6000, 50), Growth(15, 12), Growth(3, 200), gpu=True)

    pretrained: File
    images: File
    pixels: Path = field(compare=False)
    cache: Path
    views: list[Augmentation]
    unfreeze: str
    bfloat16: bool
    most_gb: float


@dataclass(frozen=True)
class Activations:
    """Where a job gets the frozen layers' output."""

    views: Augmentation
    bank: File
    pixels: Path = field(compare=False)

    def locate(self) -> tuple[Path, Augmentation, Path | None]:
        """The pixels, the views, and their bank's folder if one was built."""
        folder = read_json(self.bank.path).get(self.views.purpose)
        return self.pixels, self.views, Path(folder) if folder else None


@dataclass(frozen=True, kw_only=True)
class Train(Job):
    """Train a network on a fold's training cases, and keep its best validation epoch."""

    rule = "train"
    cost = Cost(Growth(6000, 300), Growth(15, 25), Growth(2, 50), gpu=True)

    run: Run
    pretrained: File
    activations: Activations
    train: File
    validation: File
    classes: list[str]  # the names of its outputs
    objective: Objective
    training: Training


@dataclass(frozen=True, kw_only=True)
class Embed(Job):
    """Compute a trained network's logits, embeddings and Grad-CAM maps for a fold's cases."""

    rule = "embed"
    cost = Cost(Growth(5000, 100), Growth(10, 5), Growth(1, 20), gpu=True)

    weights: File
    activations: Activations
    test_time_views: Activations | None
    cases: FoldCases


@dataclass(frozen=True, kw_only=True)
class Pool(Job):
    """Pool backbones' feature maps of each image, and of any drawn region. It sees no label."""

    rule = "pool"
    cost = Cost(Growth(5000), Growth(10, 10), Growth(1, 120), gpu=True)

    weights: dict[str, File]
    layers: dict[str, list[str]]
    images: File
    pixels: Path = field(compare=False)


@dataclass(frozen=True, kw_only=True)
class FineTune(Job):
    """Fine-tune the front of a pretrained network on a fold's training cases."""

    rule = "fine_tune"
    cost = Cost(Growth(6000), Growth(15, 15), Growth(20, 100), gpu=True)

    run: Run
    pretrained: File
    last_layer: str
    pixels: Path = field(compare=False)
    train: File
    objective: Objective
    settings: FineTuning
