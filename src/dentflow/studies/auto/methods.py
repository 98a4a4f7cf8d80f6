"""What an `auto` study did with each source, for a methods section."""

from dentflow.arms.arm import Arm
from dentflow.arms.learning import learning_of
from dentflow.arms.parts import CLINICAL, JOINT, RADIOMICS
from dentflow.classifiers.ridge import MOST_CASES
from dentflow.cnn.settings import FineTuning
from dentflow.cnn.vectors import NETWORK, REGION
from dentflow.common.words import listed
from dentflow.evaluation.names import PART_NAMES
from dentflow.images.regions import MARGIN
from dentflow.images.store import SCALING_RULE
from dentflow.report.column_methods import (
    blanks_in_words,
    clinical_in_words,
    feature_topics,
    has_shap_values,
)
from dentflow.report.methods import Topics, fold_cases, span
from dentflow.report.network_methods import LOSS_WORDS, changes_in_words, precision_in_words
from dentflow.report.results import StudyResults
from dentflow.sources.pooled import BACKBONES
from dentflow.studies.auto.jobs import NETWORK_BACKBONE, NETWORK_END


def image_topics(results: StudyResults, parts: list[str]) -> Topics:
    local, settings = results.study.weights, FineTuning()
    words, loss = learning_of(results.target).words, LOSS_WORDS[results.target.objective]
    backbones = [
        f"{name} ({taps.pretrained.image_size} px"
        + (f", weights from {local[name].name})" if name in local else ")")
        for name, taps in BACKBONES.items()
    ]
    history = results.table("history")
    epochs = history.groupby(["protocol", "fold"])["epoch"].max()
    fitted = fold_cases(results, "train", "validation").groupby(["protocol", "fold"]).size()
    drawn = f", on about {MOST_CASES:,} cases at most" if fitted.max() > MOST_CASES else ""
    topics = {
        "preprocessing": f"For the networks, {SCALING_RULE}.",
        "model": f"The frozen, pretrained {listed(backbones)} gave feature maps at three depths "
        "each. These were pooled by their maximum and by their mean in three horizontal bands. "
        f"{words.ridge} was fitted to them{drawn}, with its penalty chosen by "
        "leaving out one patient at a time.",
    }
    if REGION in parts:
        topics["segmentation"] = (
            "A second such model saw each image cropped to its drawn mask, with a margin of "
            f"{MARGIN:.0%} on each side."
        )
    if JOINT in parts:
        topics["joint"] = (
            "A joint ridge regression took the frozen features and the clinical columns together. "
            "Where that lowered its error on patients left out in turn, the features were "
            "multiplied by a linear function of the columns."
        )
    return topics | {
        "training": f"A network, {NETWORK_BACKBONE.name} cut after {NETWORK_END}, was fine-tuned "
        f"under a new linear head for {span(epochs)} epochs, with "
        f"{loss.name} and AdamW (one cycle up to {settings.rate:g}, and "
        f"{settings.head_rate:g} for the head; weight decay {settings.weight_decay:g}, batch "
        f"{settings.batch_size}, dropout {settings.dropout:g}). "
        "Its stem, first stage and depthwise filters stayed fixed. "
        f"{words.ridge} on its pooled last map, with a fixed penalty, then replaced the head.",
        "precision": precision_in_words(history),
        "augmentation": f"Each epoch drew new views ({changes_in_words(settings.augmentation)}).",
        "choice": "The last epoch was kept. The network's layers did not learn from the "
        "validation patients, who were left out of its regression in turn to weigh it.",
    }


def column_topics(results: StudyResults, parts: list[str]) -> Topics:
    topics = feature_topics(results) if RADIOMICS in parts else {}
    if CLINICAL in parts:
        topics["clinical"] = clinical_in_words(results)
    topics["missing"] = blanks_in_words(results)
    tuning = results.table("tuning")
    if not tuning.loc[tuning["part"].isin([RADIOMICS, CLINICAL]), "inputs"].any():
        return topics | {"classifiers": "No column varied, so no model was fitted to them."}
    words = learning_of(results.target).words
    each = "Each kind of column got" if {RADIOMICS, CLINICAL} <= {*parts} else "The columns got"
    return topics | {
        "scaling": words.scaling,
        "classifiers": f"{each} {words.committee}, with penalties chosen by "
        "patient-grouped cross-validation.",
        "imbalance": words.imbalance,
    }


def auto_topics(results: StudyResults, arms: list[Arm], parts: list[str]) -> Topics:
    topics = image_topics(results, parts) if NETWORK in parts else {}
    if {RADIOMICS, CLINICAL} & {*parts}:
        topics |= column_topics(results, parts)
    topics |= arms[0].describe(results.target)
    weights = results.rows("tuning", **results.lead).groupby("part", sort=False)["weight"].max()
    if len(parts) > 1 and len(unused := weights.index[weights == 0]):
        topics["ensembles"] += (
            f" No fold gave any weight to the {listed(PART_NAMES[part] for part in unused)}."
        )
    explained = []
    if NETWORK in parts:
        explained.append("Heat maps split the whole image's share of a score over its positions.")
    if has_shap_values(results):
        explained.append("SHAP values gave the share of each column.")
    return topics | ({"explanation": " ".join(explained)} if explained else {})
