"""The methods, from the settings that really ran. Each topic also answers checklist items."""

import pandas as pd

from dentflow.common.paths import FEATURES, MASKED
from dentflow.common.results import stored_settings
from dentflow.config.networks import Model
from dentflow.evaluation.metrics import METRIC_NAMES
from dentflow.images.store import SCALING_RULE
from dentflow.radiomics.recipe import Recipe
from dentflow.report.page import Page
from dentflow.report.results import StudyResults
from dentflow.report.words import cases, listed

Topics = dict[str, str]


def methods_text(results: StudyResults) -> str:
    return " ".join(method_topics(results).values())


def method_topics(results: StudyResults) -> Topics:
    kind, topics = results.study.kind, _design(results)
    if kind != "signature":
        topics |= _networks(results)
    if kind != "benchmark":
        topics |= (_fusion if kind == "fusion" else _signature)(results)
    return topics | _statistics(results)


def methods_section(page: Page, results: StudyResults) -> None:
    page.section("Methods")
    page.text(methods_text(results))
    jobs = pd.DataFrame(results.provenance["jobs"]).groupby(["rule", "device"])
    costs = jobs.agg(
        jobs=("seconds", "size"), seconds=("seconds", "sum"), peak_mb=("peak_mb", "max")
    )
    table = costs.round().astype(int).reset_index()
    table.columns = ["Step", "Device", "Jobs", "Seconds", "Peak memory (MB)"]
    page.table("jobs", table, "What each step cost; provenance.json has every job", folded=True)


def _design(results: StudyResults) -> Topics:
    study, samples = results.study, results.samples
    folds = results.rows("splits", protocol="internal")["fold"].nunique()
    how = "as listed in the manifest" if (samples["fold"] != "").any() else "stratified by class"
    protocols = {
        "internal": f"{folds}-fold cross-validation, {how}",
        "cross_center": f"testing on each of {samples['center'].nunique()} centres after training "
        "on the others",
        "holdout": f"a hold-out of {study.holdout_fraction:.0%} of patients, set aside first",
    }
    copies = (
        "identical or altered copies"
        if results.cohort.find_copies and "fingerprint" in samples
        else "identical copies"
    )
    topics = {
        "data": f"We studied {cases(samples)}{' (synthetic phantoms)' * results.synthetic}, in the "
        f"classes {listed(results.target.classes)}.",
        "partitions": f"Models were evaluated by {listed(protocols[p] for p in study.protocols)}.",
        "disjoint": f"All splits were by patient, and patients whose data were {copies} counted as "
        f"one ({samples['group'].nunique()} independent groups). Whatever was fitted saw only its "
        "fold's training patients.",
    }
    if len(study.protocols) > 1 or results.protocol != "internal":
        topics["external"] = "The headline comes from the first of these protocols."
    return topics


def _network(model: Model) -> str:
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
    own = model.augmentation
    return (
        f"{own.views} fixed random views of each image (rotation ±{own.rotation:g}°, shift "
        f"±{own.shift:.0%}, zoom ±{own.zoom:.0%}, brightness ±{own.brightness:.0%}, contrast "
        f"±{own.contrast:.0%}, {'with' if own.flip else 'no'} mirroring)"
    )


def _for_models(descriptions: dict[str, str]) -> str:
    """Say it once for models that share their settings."""
    alike: dict[str, list[str]] = {}
    for title, text in descriptions.items():
        alike.setdefault(text, []).append(title)
    return "; ".join(text + f" for {listed(own)}" * (len(alike) > 1) for text, own in alike.items())


def _networks(results: StudyResults) -> Topics:
    models = results.study.models
    names = [m.name + (f" (weights from {m.weights.name})" if m.weights else "") for m in models]
    seeds = sorted(set(results.predictions()["seed"]))
    return {
        "preprocessing": f"For the networks, {SCALING_RULE}.",
        "model": f"We used the pretrained {listed(names)}, with a new linear head.",
        "initialisation": "The head started from a logistic regression on the frozen embeddings, "
        "and BatchNorm statistics stayed frozen.",
        "training": "With class-weighted cross-entropy and "
        f"{_for_models({m.title: _network(m) for m in models})}.",
        "precision": "Training ran in "
        f"{listed(sorted(set(results.table('history')['precision'])))}.",
        "augmentation": "Training drew on "
        f"{_for_models({m.title: _augmentation(m) for m in models})}.",
        "choice": "Weights were averaged over recent epochs, and those with the best macro-F1 on "
        f"a validation part ({results.study.validation_fraction:.0%} of training patients) were "
        f"kept (seed {listed(map(str, seeds))}).",
        "calibration": "Probabilities were calibrated on the validation patients, with a scale and "
        "class biases.",
        "explanation": "Grad-CAM on the last feature map showed where the network looked.",
    }


def _extraction(recipe: Recipe) -> str:
    engine = (
        "PyRadiomics" if recipe.engine == "pyradiomics" else "dentflow, to PyRadiomics' definitions"
    )
    grid = (
        f" at a voxel size of {' × '.join(f'{s:g}' for s in recipe.spacing)} mm"
        if recipe.spacing
        else ""
    )
    sections = {"setting": "settings", "imageType": "images", "featureClass": "classes"}
    given = [
        f"{title}: {', '.join(map(_setting, own.items()))}"
        for name, title in sections.items()
        if (own := recipe.parameters.get(name))
    ]
    return f"computed by {engine}{grid} ({'; '.join(given)}; otherwise its defaults)"


def _setting(item: tuple[str, object]) -> str:
    return item[0] if item[1] in (None, {}, []) else f"{item[0]} {item[1]}"


def _grids(results: StudyResults) -> str:
    def described(name: str) -> str:
        grid = results.study.grid_of(name)
        tried = {key: " or ".join(str(v or "unlimited") for v in own) for key, own in grid.items()}
        return f"{name} ({'; '.join(f'{key} {values}' for key, values in tried.items())})"

    return listed(map(described, results.study.classifiers))


def _fusion(results: StudyResults) -> Topics:
    study, masks = results.study, results.study.masks
    reductions = {
        "kbest": f"the {study.k_best} features with the highest ANOVA F",
        "pca": f"PCA to {study.pca_variance:.0%} of the variance",
        "none": "no reduction",
    }
    recipe = Recipe(**stored_settings(next(results.lead_files(MASKED))[0]))
    topics = {
        "segmentation": "The Grad-CAM map of "
        f"{results.target.explained_in_words}, scaled to 0..1 and cut at "
        f"{masks.threshold:g}, gave a mask; it was unreliable if under {masks.min_area:.0%} of the "
        f"image or over {masks.max_border:.0%} of its border.",
        "extraction": "Radiomic features of the original pixels in the mask were "
        f"{_extraction(recipe)}, and joined to the network's pooled embedding.",
        "missing": "Unreliable masks gave a flag and "
        f"{'zeros' if masks.zero_fill else 'the training median'}.",
        "scaling": "Features were standardised.",
        "reduction": f"We tried {listed(reductions[how] for how in study.reductions)}.",
        "classifiers": f"The class-weighted classifiers were {_grids(results)}, tuned for AUC on "
        "the validation patients.",
        "explanation": "Grad-CAM and SHAP values explained the predictions.",
    }
    if study.tta:
        topics["tta"] = (
            "With test-time augmentation, the embeddings of five fixed views were averaged."
        )
    if study.ensembles:
        topics["ensembles"] = (
            f"Ensembles joined the vectors of {listed(' + '.join(own) for own in study.ensembles)}."
        )
    if study.permutations:
        topics["robustness"] = (
            f"A test with {study.permutations} label permutations among patients was conditional "
            "on the trained networks."
        )
    return topics


def _signature(results: StudyResults) -> Topics:
    study, own = results.study, results.study.selection
    recipe = stored_settings(results.path(FEATURES))
    topics = {
        "count": f"There were {len(results.rows('selection', protocol='final'))} radiomic features."
    }
    if recipe:
        regions = f" for each of {listed(recipe['regions'])}" * any(recipe["regions"])
        topics["extraction"] = f"They were {_extraction(Recipe(**recipe))}{regions}."
    if clinical := list(dict.fromkeys(results.cohort.clinical + results.cohort.categorical)):
        topics["clinical"] = f"The clinical columns were {listed(clinical)}."
    if own.min_icc:
        topics["reliability"] = (
            f"Features with an ICC(2,1) under {own.min_icc:g}, over masks grown, shrunk and "
            "shifted by a voxel, were dropped."
        )
    return topics | {
        "missing": "Blanks took the training median, or the commonest category.",
        "scaling": "Features were standardised.",
        "reduction": f"In each of {own.bootstraps} patient bootstraps, features with a Spearman "
        f"correlation over {own.max_correlation:g} with a stronger one were dropped, and a "
        f"logistic LASSO was fitted at the least {own.lasso_folds}-fold deviance. Features chosen "
        f"in over {own.min_frequency:.0%} entered {own.bootstraps} bootstraps of stepwise "
        "regression by AIC. Its commonest set was taken if it clearly led (sign test), and "
        "otherwise the features chosen in over half.",
        "imbalance": "SMOTE then evened the training classes."
        if study.smote
        else "Classes were not rebalanced.",
        "classifiers": f"The classifiers were {_grids(results)}.",
        "calibration": f"They were tuned and calibrated on real patients by {own.inner_folds}-fold "
        "inner cross-validation, which repeated the selection with fewer bootstraps.",
        "explanation": "SHAP values explained the predictions.",
    }


def _statistics(results: StudyResults) -> Topics:
    study = results.study
    topics = results.target.method_topics(study.target_sensitivity)
    packages = results.provenance["packages"]
    return topics | {
        "headline": f"The headline model, {results.name(results.lead)}, was named in advance.",
        "metrics": f"The primary metric was {METRIC_NAMES[results.target.primary_metric]}, pooled "
        "over test folds.",
        "uncertainty": f"Intervals (95%) came from {study.bootstraps} patient bootstraps.",
        "comparison": "Models were compared by paired patient bootstrap, with Holm's correction "
        "within each family of comparisons.",
        "software": "The software was "
        f"{listed(f'{name} {version}' for name, version in packages.items())}.",
    }
