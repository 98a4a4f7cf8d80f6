"""How the networks were trained, by their histories, for a methods section."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from dentflow.cnn.settings import Augmentation
from dentflow.common.objectives import Objective
from dentflow.common.paths import slug
from dentflow.common.words import counted, listed
from dentflow.config.networks import Model
from dentflow.images.store import SCALING_RULE
from dentflow.report.methods import Topics, in_some, span
from dentflow.report.results import StudyResults

_FIT = ["protocol", "fold", "seed"]
_KEPT = {
    "start": "the regression on the unchanged backbone",
    "head": "a trained head on the unchanged backbone",
    "finetune": "a fine-tuned network",
}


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


def changes_in_words(views: Augmentation) -> str:
    """Only those that change a view."""
    shares = {name: getattr(views, name) for name in ("shift", "zoom", "brightness", "contrast")}
    changes = [f"rotation ±{views.rotation:g}°"] if views.rotation else []
    changes += [f"{name} ±{share:.0%}" for name, share in shares.items() if share]
    return ", ".join([*changes, "mirroring"] if views.flip else changes)


def precision_in_words(history: pd.DataFrame) -> str:
    return f"Fine-tuning ran in {listed(sorted(set(history['precision'])))}."


def network_topics(results: StudyResults) -> Topics:
    models, history = results.study.models, results.table("history")
    loss = LOSS_WORDS[results.target.objective]
    epochs = {model.title: history[history["model"] == model.title] for model in models}
    tuned = history[history["kept"] & (history["phase"] == "finetune")]
    topics = {
        "preprocessing": f"For the networks, {SCALING_RULE}.",
        "model": f"We used the pretrained {listed(map(_backbone, models))}, "
        f"{'each ' * (len(models) > 1)}with a new linear head.",
        "initialisation": f"The head started from a {loss.regression} on the frozen embeddings "
        f"(epoch 0), fitted by {loss.name}.",
        "augmentation": _for_models({model.title: _augmentation(model) for model in models}),
        "training": _for_models({m.title: _training(m, epochs[m.title]) for m in models}),
        "batch_norm": _batch_norm(results, list(tuned["model"].unique())),
        "precision": precision_in_words(tuned) if len(tuned) else "",
        "choice": _choice(epochs, loss.score) if history["epoch"].any() else "",
        "seeds": _seeds(history),
    }
    if results.study.picks_headline_by_center and "cross_center" in set(history["protocol"]):
        topics["center_choice"] = (
            "Each centre tested the network that did best on the other centres' validation "
            "patients."
        )
    return {name: text for name, text in topics.items() if text}


def _backbone(model: Model) -> str:
    details = [f"{model.image_size} px"]
    details += [f"weights from {model.weights.name}"] if model.weights else []
    details += [f"called {model.alias}"] if model.alias else []
    return f"{model.name} ({', '.join(details)})"


def _for_models(sentences: dict[str, str]) -> str:
    """Say it once for the models of which the same holds."""
    alike: dict[str, list[str]] = {}
    for title, text in sentences.items():
        alike.setdefault(text, []).append(title)
    return " ".join(
        f"For {listed(titles)}, {text}." if len(alike) > 1 else f"{text[0].upper()}{text[1:]}."
        for text, titles in alike.items()
    )


def _augmentation(model: Model) -> str:
    views, changes = model.augmentation.views, changes_in_words(model.augmentation)
    if not views or not changes:
        return "images were not augmented"
    if model.training.unfreeze == "all" and model.training.finetune_epochs > views + 1:
        return f"training drew on each image and on random views of it ({changes})"
    drawn = counted(views, "fixed random view", "fixed random views")
    return f"training drew on each image and {drawn} of it ({changes})"


def _training(model: Model, history: pd.DataFrame) -> str:
    training = model.training
    layers = {"last_block": "the last block", "all": "all layers"}.get(
        training.unfreeze, f"the layers from {training.unfreeze} on"
    )
    ran = history.groupby(["phase", *_FIT]).size()
    phases = []
    if "head" in ran.index:
        phases.append(f"the head alone for {_epochs(ran['head'])} (rate {training.head_lr:g})")
    if "finetune" in ran.index:
        stop = ""
        if ran["finetune"].min() < training.finetune_epochs:
            stop = f", stopping after {_epochs([training.patience])} without a better score"
        phases.append(
            f"the head with {layers} for {_epochs(ran['finetune'])} "
            f"(rate {training.finetune_lr:g}{stop})"
        )
    if not phases:
        return "no further training followed"
    did = "trained" if history.loc[history["kept"], "epoch"].any() else "was tried, to no gain, on"
    return (
        f"AdamW (weight decay {training.weight_decay:g}, batch {training.batch_size}, dropout "
        f"{training.dropout:g}) then {did} {', and then '.join(phases)}"
    )


def _epochs(counts: Collection[int]) -> str:
    return "1 epoch" if max(counts) == 1 else f"{span(counts)} epochs"


def _batch_norm(results: StudyResults, tuned: list[str]) -> str:
    backbones = {Path(name).parent.name for name in results.provenance["batch_norm"]}
    if not (titles := [title for title in tuned if slug(title) in backbones]):
        return ""
    of_some = f" of {listed(titles)}" if len(titles) < len(results.study.models) else ""
    return f"The BatchNorm statistics{of_some} stayed frozen."


def _choice(epochs: dict[str, pd.DataFrame], score: str) -> str:
    history = pd.concat(epochs.values())
    kept = history[history["kept"]]
    sentences = [
        f"Each fit kept the epoch with the best {score} on its validation patients.",
        _for_models({title: _kept(rows) for title, rows in epochs.items()}),
    ]
    if not kept["epoch"].any():
        return " ".join([*sentences, "So no result comes from the training after epoch 0."])
    if "finetune" in set(history["phase"]) - set(kept["phase"]):
        sentences.append("So no result comes from a fine-tuned network.")
    return " ".join([*sentences, "Weights after epoch 0 were averaged over recent epochs."])


def _kept(history: pd.DataFrame) -> str:
    kept = history[history["kept"]]
    outcomes = []
    for phase, meaning in _KEPT.items():
        if len(fits := kept[kept["phase"] == phase]):
            which = f"epoch {span(fits['epoch'])} ({meaning})"
            outcomes.append(f"{which} in {in_some(len(fits), len(kept), 'fit')}")
    return f"that was {listed(outcomes)}"


def _seeds(history: pd.DataFrame) -> str:
    if not history["epoch"].any():  # the regression draws nothing at random
        return ""
    seeds = [str(seed) for seed in sorted(set(history["seed"]))]
    return f"The training {'seeds were' if len(seeds) > 1 else 'seed was'} {listed(seeds)}."
