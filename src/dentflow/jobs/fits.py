"""The jobs that fit arms in a fold and predict its test cases. Sizes are in thousands of cases."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dentflow.arms.arm import Arm
from dentflow.arms.saved import SavedModel
from dentflow.arms.selected import SelectedClassifier
from dentflow.common.methods import Run
from dentflow.jobs.job import Cost, File, Growth, Job
from dentflow.jobs.listings import FoldCases
from dentflow.jobs.networks import Activations
from dentflow.targets.target import Target


@dataclass(frozen=True, kw_only=True)
class FitArms(Job):
    """The first arm is the one that is saved, and explained if that is asked for."""

    run: Run
    target: Target
    cases: FoldCases
    arms: list[Arm]
    saved: SavedModel | None  # as far as it is known before fitting
    weights: dict[str, File] = field(default_factory=dict)  # by the network's title
    explain: bool = False


@dataclass(frozen=True, kw_only=True)
class Score(FitArms):
    """Calibrate a trained network on the validation cases, and predict the test cases."""

    rule = "score"
    cost = Cost(Growth(5000, 50), Growth(10, 1), Growth(1, 4), gpu=True)

    activations: Activations


@dataclass(frozen=True)
class Columns:
    """A cohort's shared tables. In a key, `recipe` and the cases' own content stand for them."""

    samples: File
    features: File | None
    perturbed: File | None
    recipe: str


@dataclass(frozen=True)
class SharedVectors:
    """A cohort's pooled features. In a key, `recipe` and the cases' own content stand for them."""

    parts: list[File]
    recipe: str
    of_fold: File | None = None  # those of its own network

    @property
    def files(self) -> list[File]:
        return [*self.parts, *filter(None, [self.of_fold])]


@dataclass(frozen=True)
class NetworkFeatures:
    embedded: File
    radiomics: File


@dataclass(frozen=True, kw_only=True)
class Classify(FitArms):
    """Fit and calibrate classifiers on a fold's training cases, and predict its test cases."""

    rule = "classify"
    script = "classify"
    cost = Cost(Growth(2000, 300), Growth(10, 10), Growth(2, 10))

    columns: Columns | None = None
    selection: File | None = None
    networks: dict[str, NetworkFeatures] = field(default_factory=dict)
    vectors: SharedVectors | None = None


@dataclass(frozen=True, kw_only=True)
class ClassifyAuto(Classify):
    """Fit a model for each source on a fold's training cases, weigh them, and predict."""

    rule = "classify_auto"
    cost = Cost(Growth(3000, 1000), Growth(15, 3), Growth(1, 5))


@dataclass(frozen=True, kw_only=True)
class Explain(Job):
    """Split a fold's scores of some of its test cases over the positions in their images."""

    rule = "explain"
    cost = Cost(Growth(5000), usual_seconds=Growth(6), gpu=True)

    model: File
    predictions: File
    weights: dict[str, File]
    test: File
    pixels: Path = field(compare=False)
    most: int


@dataclass(frozen=True, kw_only=True)
class ClassifySignature(Classify):
    """Fit classifiers on a fold's signature, calibrate by inner folds, and predict."""

    rule = "classify_signature"


@dataclass(frozen=True, kw_only=True)
class ClassifyFusion(Classify):
    """Fit classifiers on embeddings and radiomics, tune on the validation cases, and predict."""

    rule = "classify_fusion"
    cost = Cost(Growth(2000, 1000), Growth(15, 20), Growth(3, 25))


@dataclass(frozen=True, kw_only=True)
class MaskFeatures(Job):
    """Cut each case's Grad-CAM map into a mask, and compute the radiomics inside it."""

    rule = "mask_features"
    cost = Cost(Growth(2000, 100), Growth(10, 3), Growth(2, 6))

    embedded: File
    cases: FoldCases
    pixels: File
    target: Target
    masks: dict[str, Any]
    also_unchecked: bool
    recipe: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Permute(Job):
    """Refit one cheap pipeline on labels that were shuffled among patients."""

    rule = "permute"
    cost = Cost(Growth(2000, 300), Growth(10, 2), Growth(2, 10))

    samples: File
    target: Target
    folds: list[FoldCases]
    networks: list[NetworkFeatures]
    numbers: list[int]
    zero_fill: bool
    seed: int


_SELECTION_COST = Cost(Growth(2000, 300), Growth(15, 20), Growth(2, 60))  # at 1,000 bootstraps


@dataclass(frozen=True, kw_only=True)
class Select(Job):
    """Select a signature on a fold's training cases, and one for each of its inner folds."""

    rule = "select"
    cost = _SELECTION_COST

    protocol: str
    fold: str
    columns: Columns
    train: File
    selection: dict[str, Any]
    seed: int


@dataclass(frozen=True, kw_only=True)
class LeakySignature(Job):
    """Oversample and select on everyone before cross-validating. It leaks on purpose."""

    rule = "leaky_signature"
    cost = _SELECTION_COST

    columns: Columns
    cases: File
    target: Target
    arm: SelectedClassifier
    selection: dict[str, Any]
    folds: int
