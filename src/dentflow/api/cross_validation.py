"""`dentflow.cross_validate`: the workflow's splits, intervals and verdicts, for any estimator."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import _safe_indexing

from dentflow.api.results import Results
from dentflow.cohort.features import row_keys
from dentflow.cohort.groups import join_patients
from dentflow.common.errors import InputError, quoted
from dentflow.common.methods import Comparison
from dentflow.evaluation.predictions import join_labels, prediction_rows
from dentflow.evaluation.summary import Evaluation
from dentflow.splits.assignments import Assignments
from dentflow.splits.balance import stratified_folds
from dentflow.splits.leakage import check_no_leakage
from dentflow.splits.protocols import SplitSettings, make_splits
from dentflow.targets.kinds import read_target
from dentflow.targets.target import Target

_ARM, _VARIANT = "estimator", "plain"
_INNER_FOLDS = 3
_VALUES_TO_IDENTIFY = 5  # with fewer, two patients may have equal rows by chance
_SMALLEST_PROBABILITY = 1e-3


def cross_validate(
    estimators: Any,
    X: Any,
    y: ArrayLike,
    *,
    patients: ArrayLike | None = None,
    positive: object = None,
    folds: int = 5,
    seed: int = 0,
) -> Results:
    """Cross-validate a scikit-learn classifier, or `{name: classifier}`, by patient.

    The first is the headline, and the others are compared with it. Without `patients`, each row is
    one. `positive` sets that class against the rest. Probabilities and the threshold are fitted by
    inner folds of each training part. `sample_id` is a row's position in `X`.
    """
    named = (
        dict(estimators)
        if isinstance(estimators, Mapping)
        else {type(estimators).__name__: estimators}
    )
    if not named or folds < 2:
        raise InputError("give at least one estimator, and two folds or more")
    samples = _samples(X, y, patients)
    target = read_target(samples["label"], None if positive is None else _as_text([positive])[0])
    samples = target.labelled(samples)
    settings = SplitSettings(["internal"], folds, validation_fraction=0, salt=f"{seed}/0")
    splits, _ = make_splits(samples, settings, Assignments())
    check_no_leakage(splits, samples)
    splits = splits[splits["protocol"] == "internal"].reset_index(drop=True)

    first = next(iter(named))
    parts = [
        rows.assign(model=str(name), headline=name == first)
        for name, estimator in named.items()
        for rows in _fold_predictions(estimator, X, samples, splits, target, seed)
    ]
    rows = pd.concat(parts).assign(protocol="internal", arm=_ARM, variant=_VARIANT, seed=seed)
    predictions = join_labels(rows, samples)
    methods = [(str(name), _ARM, _VARIANT) for name in named]
    pairs: list[Comparison] = [("models", *pair) for pair in combinations(methods, 2)]
    tables = Evaluation(target, seed=seed).tables(predictions, pairs)
    return Results({"splits": splits, "predictions": predictions, **tables})


def _as_text(values: Any) -> list[str]:
    """`1.0` and `1` are one label or patient."""
    whole = (int(v) if isinstance(v, float | np.floating) and v % 1 == 0 else v for v in values)
    return [str(value) for value in whole]


def _samples(X: Any, y: ArrayLike, patients: ArrayLike | None) -> pd.DataFrame:
    count = X.shape[0] if hasattr(X, "shape") else len(X)
    samples = pd.DataFrame({"sample_id": np.arange(count).astype(str), "center": "", "fold": ""})
    given = {"label": y, "patient_id": range(count) if patients is None else patients}
    for (column, values), name in zip(given.items(), ("y", "patients"), strict=True):
        array = np.asarray(values, dtype=object)
        if array.shape != (count,):
            raise InputError(f"X has {count} rows, but `{name}` has the shape {array.shape}")
        if (missing := pd.isna(array)).any():
            raise InputError(f"`{name}` is missing in the rows {quoted(np.flatnonzero(missing))}")
        samples[column] = _as_text(array)
    people = samples["patient_id"]
    twins = people.groupby(_row_keys(X, samples["sample_id"])).transform("first")
    return samples.assign(group=join_patients(people, zip(people, twins, strict=True)))


def _row_keys(X: Any, distinct: pd.Series) -> pd.Series:
    """Equal for rows that are copies, whose patients must then share a fold."""
    if not isinstance(X, pd.DataFrame | np.ndarray) or X.ndim != 2:
        return distinct
    values = pd.DataFrame(X).select_dtypes("number").reset_index(drop=True)
    measured = values.loc[:, (values.nunique() > len(values) / 4).to_numpy()]
    return row_keys(values).where(measured.count(axis=1) >= _VALUES_TO_IDENTIFY, distinct)


def _fold_predictions(
    estimator: Any, X: Any, samples: pd.DataFrame, splits: pd.DataFrame, target: Target, seed: int
) -> Iterator[pd.DataFrame]:
    labels = target.indices(samples["label"])

    def logits(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        model = clone(estimator)
        unseeded = [
            k for k, v in model.get_params().items() if k.endswith("random_state") and v is None
        ]
        model.set_params(**dict.fromkeys(unseeded, seed)).fit(
            _safe_indexing(X, train), labels[train]
        )
        return _logits(model, _safe_indexing(X, test), len(target.classes))

    for fold, roles in splits.groupby("fold", sort=False):
        is_tested = samples["sample_id"].isin(roles.loc[roles["role"] == "test", "sample_id"])
        train, test = np.flatnonzero(~is_tested), np.flatnonzero(is_tested)
        inner = stratified_folds(samples.iloc[train], _INNER_FOLDS, str(seed)).to_numpy()
        unseen = np.empty((len(train), len(target.classes)))
        for held in (inner == name for name in set(inner)):
            unseen[held] = logits(train[~held], train[held])
        calibration = target.calibrate(unseen, labels[train], np.zeros(len(target.classes)))
        names = list(samples["sample_id"].iloc[test])
        yield prediction_rows(names, logits(train, test), calibration, target.classes).assign(
            fold=fold
        )


def _logits(model: Any, X: Any, classes: int) -> np.ndarray:
    """A column for each class, also for one that the model never saw."""
    if hasattr(model, "predict_proba"):
        scores = np.log(model.predict_proba(X) + _SMALLEST_PROBABILITY)
    elif hasattr(model, "decision_function"):
        scores = model.decision_function(X)
        scores = np.c_[np.zeros(len(scores)), scores] if scores.ndim == 1 else scores
    else:
        raise InputError(f"{model!r} is no classifier with probabilities or a decision function")
    logits = np.full((len(scores), classes), scores.min() + np.log(_SMALLEST_PROBABILITY))
    logits[:, model.classes_] = scores
    return logits
