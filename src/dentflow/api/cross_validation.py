"""`dentflow.cross_validate`: the workflow's splits, intervals and verdicts, for any estimator."""

from collections.abc import Iterator, Mapping
from itertools import combinations, compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import is_regressor
from sklearn.utils import _safe_indexing

from dentflow.api.estimators import fitted_logits
from dentflow.api.results import Results
from dentflow.cohort.features import row_keys
from dentflow.cohort.groups import join_patients
from dentflow.common.errors import InputError, quoted, refuse
from dentflow.common.layout import Layout
from dentflow.common.methods import Comparison
from dentflow.config.study import LabelSettings
from dentflow.evaluation.predictions import join_labels, prediction_rows
from dentflow.evaluation.summary import Evaluation
from dentflow.pipeline.load import validated
from dentflow.splits.assignments import Assignments
from dentflow.splits.balance import stratified_folds
from dentflow.splits.leakage import check_no_leakage
from dentflow.splits.protocols import SplitSettings, make_splits
from dentflow.targets.kinds import ClassLabels
from dentflow.targets.labelling import Labelling
from dentflow.targets.target import Target

_ARM, _VARIANT = "estimator", "plain"
_INNER_FOLDS = 3
_VALUES_TO_IDENTIFY = 5  # with fewer, two patients may have equal rows by chance


def cross_validate(
    estimators: Any,
    X: Any,
    y: ArrayLike,
    *,
    patients: ArrayLike | None = None,
    positive: object = None,
    target: Mapping[str, Any] | None = None,
    folds: int = 5,
    seed: int = 0,
) -> Results:
    """Cross-validate a scikit-learn estimator, or `{name: estimator}`, by patient.

    The first is the headline, and the others are compared with it. Without `patients`, each row is
    one. `positive` sets that class against the rest. Probabilities and the threshold are fitted by
    inner folds of each training part. `sample_id` is a row's position in `X`.

    `target` is as in a study's config. Without it, a regressor's `y` is continuous, and a table of
    0 and 1 has a column for each finding.
    """
    named = (
        dict(estimators)
        if isinstance(estimators, Mapping)
        else {type(estimators).__name__: estimators}
    )
    if not named or folds < 2:
        raise InputError("give at least one estimator, and two folds or more")
    first = next(iter(named))
    labelling, y = _labelling(y, positive, target, is_regressor(named[first]))
    samples = _samples(X, y, patients)
    if not isinstance(labelling, ClassLabels):  # any value can name a class
        refuse("`y`", labelling.check(samples["label"]).problems)
    kind = labelling.target(samples["label"])
    samples = kind.labelled(samples)
    settings = SplitSettings(["internal"], folds, validation_fraction=0, salt=f"{seed}/0")
    splits, _ = make_splits(samples, settings, Assignments(), kind)
    check_no_leakage(splits, samples)
    splits = splits[splits["protocol"] == "internal"].reset_index(drop=True)

    parts = [
        rows.assign(model=str(name), headline=name == first)
        for name, estimator in named.items()
        for rows in _fold_predictions(estimator, X, samples, splits, kind, seed)
    ]
    rows = pd.concat(parts).assign(protocol="internal", arm=_ARM, variant=_VARIANT, seed=seed)
    predictions = join_labels(rows, samples)
    methods = [(str(name), _ARM, _VARIANT) for name in named]
    pairs: list[Comparison] = [("models", *pair) for pair in combinations(methods, 2)]
    tables = Evaluation(kind, seed=seed).tables(predictions, pairs)
    return Results({"splits": splits, "predictions": predictions, **tables})


def _labelling(
    y: Any, positive: object, target: Mapping[str, Any] | None, regresses: bool
) -> tuple[Labelling, Any]:
    """How the labels are read, and one for each row."""
    array = np.asarray(y, dtype=object)
    is_table = array.ndim == 2 and array.shape[1] > 1
    raw: dict[str, Any] = {"positive": None if positive is None else _as_text([positive])[0]}
    if target is not None:
        raw["target"] = target
    elif positive is None and (is_table or regresses):
        raw["target"] = {"kind": "multilabel" if is_table else "continuous"}
    labelling = validated(LabelSettings, raw, "cross_validate", Path()).labelling
    if not (separator := labelling.layout(Layout()).label_separator):
        return labelling, y
    if not is_table:
        return labelling, pd.Series(array.ravel()).fillna("")
    if not np.isin(array, [0, 1]).all():
        raise InputError("a `y` with several columns must hold 0 and 1, for each finding")
    names = _as_text(getattr(y, "columns", range(array.shape[1])))
    return labelling, [separator.join(compress(names, row)) for row in array]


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
    labels, patients = target.encoded(samples["label"]), samples["group"]

    def logits(train: np.ndarray, test: np.ndarray) -> np.ndarray:
        known, new = _safe_indexing(X, train), _safe_indexing(X, test)
        return fitted_logits(estimator, known, labels[train], new, target, seed)

    for fold, roles in splits.groupby("fold", sort=False):
        is_tested = samples["sample_id"].isin(roles.loc[roles["role"] == "test", "sample_id"])
        train, test = np.flatnonzero(~is_tested), np.flatnonzero(is_tested)
        strata = samples.iloc[train].assign(label=lambda own: target.named_strata(own["label"]))
        inner = stratified_folds(strata, _INNER_FOLDS, str(seed)).to_numpy()
        unseen = np.empty((len(train), len(target.outputs)))
        for held in (inner == name for name in set(inner)):
            unseen[held] = logits(train[~held], train[held])
        calibration = target.calibrate(
            unseen, labels[train], np.zeros(unseen.shape[1]), patients=patients[train].nunique()
        )
        names = list(samples["sample_id"].iloc[test])
        yield prediction_rows(names, logits(train, test), calibration, target).assign(fold=fold)
