"""How well the label can be told without looking at the anatomy."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from dentflow.evaluation.metrics import OVERALL
from dentflow.evaluation.predictions import join_labels, prediction_rows
from dentflow.evaluation.scorer import Scorer
from dentflow.targets.calibration import Calibration
from dentflow.targets.target import Target

_TREES, _LEAST_LEAF = 50, 10


def _classifying(
    cue: np.ndarray, labels: np.ndarray, new: np.ndarray, target: Target, seed: int
) -> tuple[np.ndarray, Any]:
    """The new cases' logits, and their calibration."""
    forest = RandomForestClassifier(
        _TREES, min_samples_leaf=_LEAST_LEAF, class_weight="balanced", random_state=seed
    )
    logits = np.log(forest.fit(cue, labels).predict_proba(new) + 1e-9)
    return logits, Calibration(1, [0] * len(target.classes))


def _regressing(
    cue: np.ndarray, labels: np.ndarray, new: np.ndarray, target: Target, seed: int
) -> tuple[np.ndarray, Any]:
    """It is calibrated on the cases that each tree left out."""
    forest = RandomForestRegressor(
        _TREES, min_samples_leaf=_LEAST_LEAF, oob_score=True, random_state=seed
    ).fit(cue, labels)
    unseen, logits = (
        each.reshape(len(each), -1) for each in (forest.oob_prediction_, forest.predict(new))
    )
    return logits, target.calibrate(unseen, labels, target.prior_shift(labels))


_FORESTS = {"classes": _classifying, "numbers": _regressing, "findings": _regressing}


def shortcut_scores(
    samples: pd.DataFrame,
    splits: pd.DataFrame,
    target: Target,
    replicates: int,
    seed: int,
    level: float = 0.95,
) -> pd.DataFrame:
    """A small forest on each cue, and on all together, over the folds of `splits`."""
    table = samples.set_index("sample_id")
    cues = {"centre": pd.get_dummies(table["center"])}
    if "brightness" in table:
        cues["image size"] = table[["width", "height"]].assign(
            shape=table["width"] / table["height"]
        )
        cues["brightness"] = table[["brightness"]]
    cues = {name: cue for name, cue in cues.items() if (cue.nunique() > 1).any()}
    if len(cues) > 1:
        cues["all together"] = pd.concat(cues.values(), axis=1)
    labels, records = pd.Series(list(target.encoded(table["label"])), table.index), []
    for name, cue in cues.items():
        parts = []
        for fold, roles in splits.groupby("fold"):
            tested = roles["role"] == "test"
            train, test = roles.loc[~tested, "sample_id"], roles.loc[tested, "sample_id"]
            known, new = (cue.loc[cases].to_numpy(float) for cases in (train, test))
            fitted = _FORESTS[target.objective](known, np.stack(labels[train]), new, target, seed)
            parts.append(prediction_rows(list(test), *fitted, target).assign(fold=fold))
        rows = join_labels(
            pd.concat(parts).assign(protocol=splits["protocol"].iloc[0], seed=seed), samples
        )
        scores = Scorer(target, replicates, seed, level).pooled(rows)
        for metric in target.shortcut_metrics:
            score = scores[metric, OVERALL]
            records.append((name, metric, *score.interval(level).values(), score.chance))
    return pd.DataFrame(records, columns=["cue", "metric", "estimate", "low", "high", "chance"])
