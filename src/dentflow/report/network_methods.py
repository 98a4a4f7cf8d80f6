"""How the networks were trained, for a methods section."""

from typing import NamedTuple

from dentflow.cnn.settings import Augmentation
from dentflow.common.objectives import Objective
from dentflow.common.words import listed
from dentflow.config.networks import Model
from dentflow.images.store import SCALING_RULE
from dentflow.report.methods import Topics
from dentflow.report.results import StudyResults


class LossWords(NamedTuple):
    name: str
    regression: str  # that has this loss
    score: str  # by which an epoch is chosen


LOSS_WORDS: dict[Objective, LossWords] = {
    "classes": LossWords("class-weighted cross-entropy", "logistic regression", "macro-F1"),
    "numbers": LossWords("squared error on standardised labels", "ridge regression", "R²"),
    "findings": LossWords(
        "class-weighted binary cross-entropy for each finding", "logistic regression", "macro AUC"
    ),
}


def _training(model: Model) -> str:
    training = model.training
    learning = {"last_block": "the last block", "all": "all layers"}.get(
        training.unfreeze, f"the layers from {training.unfreeze} on"
    )
    return (
        f"at {model.image_size} px, the head was trained for {training.head_epochs} epochs "
        f"(learning rate {training.head_lr:g}), then with {learning} for up to "
        f"{training.finetune_epochs} ({training.finetune_lr:g}), by AdamW (weight decay "
        f"{training.weight_decay:g}, batch {training.batch_size}, dropout {training.dropout:g}, "
        f"patience {training.patience})"
    )


def _augmentation(model: Model) -> str:
    views = model.augmentation
    return f"{views.views} fixed random views of each image ({changes_in_words(views)})"


def changes_in_words(views: Augmentation) -> str:
    return (
        f"rotation ±{views.rotation:g}°, shift ±{views.shift:.0%}, zoom ±{views.zoom:.0%}, "
        f"brightness ±{views.brightness:.0%}, contrast ±{views.contrast:.0%}, "
        f"{'with' if views.flip else 'no'} mirroring"
    )


def precision_in_words(results: StudyResults) -> str:
    return f"Training ran in {listed(sorted(set(results.table('history')['precision'])))}."


def _for_models(descriptions: dict[str, str]) -> str:
    """Say it once for models that share their settings."""
    alike: dict[str, list[str]] = {}
    for title, text in descriptions.items():
        alike.setdefault(text, []).append(title)
    return "; ".join(
        f"{text} for {listed(titles)}" if len(alike) > 1 else text for text, titles in alike.items()
    )


def network_topics(results: StudyResults) -> Topics:
    models = results.study.models
    names = [m.name + (f" (weights from {m.weights.name})" if m.weights else "") for m in models]
    loss = LOSS_WORDS[results.target.objective]
    seeds = sorted(set(results.predictions()["seed"]))
    return {
        "preprocessing": f"For the networks, {SCALING_RULE}.",
        "model": f"We used the pretrained {listed(names)}, with a new linear head.",
        "initialisation": f"The head started from a {loss.regression} on the frozen embeddings, "
        "and BatchNorm statistics stayed frozen.",
        "training": f"With {loss.name} and {_for_models({m.title: _training(m) for m in models})}.",
        "precision": precision_in_words(results),
        "augmentation": "Training drew on "
        f"{_for_models({m.title: _augmentation(m) for m in models})}.",
        "choice": "Weights were averaged over recent epochs, and those with the best "
        f"{loss.score} on "
        f"a validation part ({results.study.validation_fraction:.0%} of training patients) were "
        f"kept (seed {listed(map(str, seeds))}).",
    }
