"""Selecting a signature on one fold's training patients."""

from typing import Any

import numpy as np
import pandas as pd

from dentflow.classifiers.preparation import Preparation
from dentflow.common.errors import InputError
from dentflow.selection import BootstrapSelector
from dentflow.selection.stability import feature_iccs
from dentflow.splits.balance import stratified_folds

_INNER_SHARE = 0.1  # of the bootstraps, for each inner fold's own selection
_LEAST_INNER_BOOTSTRAPS = 20
_SETS_KEPT = 20


def select_in_fold(
    features: pd.DataFrame,
    train: pd.DataFrame,
    perturbed: pd.DataFrame | None,
    settings: dict[str, Any],
    seed: int,
    threads: int = 1,
) -> dict[str, Any]:
    """The fold's selection, and one for each inner fold, whose patients it has not seen.

    Calibrating with the fold's own selection would trust features picked on the same patients.
    """
    count = min(settings["inner_folds"], train.groupby("label")["group"].nunique().min())
    if count < 2:
        raise InputError("a training part has a class with one patient; a signature needs more")
    folds, inner = stratified_folds(train, count, str(seed)), []
    fewer = max(round(_INNER_SHARE * settings["bootstraps"]), _LEAST_INNER_BOOTSTRAPS)
    quick = settings | {"bootstraps": min(fewer, settings["bootstraps"])}
    for fold in sorted(set(folds)):
        inner_selection = _select_once(
            features, train[folds != fold], perturbed, quick, seed, threads
        )
        inner.append(
            {"held": list(train.index[folds == fold]), "features": inner_selection["features"]}
        )
    return _select_once(features, train, perturbed, settings, seed, threads) | {"inner": inner}


def against_the_rest(labels: np.ndarray) -> dict[int, np.ndarray]:
    """The binary outcomes to select for, by class. The signature is all that they choose."""
    classes = np.unique(labels).tolist()
    return {label: (labels == label).astype(int) for label in classes[len(classes) == 2 :]}


def _select_once(
    features: pd.DataFrame,
    train: pd.DataFrame,
    perturbed: pd.DataFrame | None,
    settings: dict[str, Any],
    seed: int,
    threads: int = 1,
) -> dict[str, Any]:
    values = features.loc[train.index]
    table = pd.DataFrame({"icc": np.nan}, pd.Index(Preparation.fit(values).numeric, name="feature"))
    table[["lasso_frequency", "stepwise_frequency"]], table["selected"] = 0.0, False
    names, sets = table.index, []
    if perturbed is not None and len(names):
        table["icc"] = feature_iccs(values[names], perturbed)
        names = names[table["icc"] >= settings["min_icc"]]
    outcomes = against_the_rest(train["label"].to_numpy()) if len(names) else {}
    for label, outcome in outcomes.items():
        selector = BootstrapSelector(
            settings["bootstraps"],
            threads,
            seed,
            max_correlation=settings["max_correlation"],
            cv=settings["lasso_folds"],
            min_frequency=settings["min_frequency"],
        ).fit(Preparation.fit(values[names])(values), outcome, train["group"])
        of_class = {
            "lasso_frequency": selector.lasso_frequency_,
            "stepwise_frequency": selector.stepwise_frequency_,
            "selected": selector.support_,
        }
        for column, own in of_class.items():
            table.loc[names, column] = np.maximum(table.loc[names, column], own)
        sets += [
            {
                "features": list(names[list(chosen)]),
                "count": count,
                "clear_lead": selector.clear_lead_ and not rank,
                "class_index": label,
            }
            for rank, (chosen, count) in enumerate(selector.sets_[:_SETS_KEPT])
        ]
    return {
        "features": list(table.index[table["selected"]]),
        "selection": table.reset_index().to_dict("records"),
        "selection_sets": sets,
    }
