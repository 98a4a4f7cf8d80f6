"""How well the label can be told without looking at the anatomy."""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from dentflow.evaluation.metrics import OVERALL
from dentflow.evaluation.predictions import join_labels, prediction_rows
from dentflow.evaluation.scorer import Scorer
from dentflow.targets.calibration import Calibration
from dentflow.targets.target import Target

_TREES, _LEAST_LEAF = 50, 10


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
    labels, records = table["label"].map(target.classes.index), []
    as_given = Calibration(1, [0] * len(target.classes))
    for name, cue in cues.items():
        parts = []
        for fold, roles in splits.groupby("fold"):
            tested = roles["role"] == "test"
            train, test = roles.loc[~tested, "sample_id"], roles.loc[tested, "sample_id"]
            forest = RandomForestClassifier(
                _TREES, min_samples_leaf=_LEAST_LEAF, class_weight="balanced", random_state=seed
            )
            forest.fit(cue.loc[train].to_numpy(float), labels[train])
            logits = np.log(forest.predict_proba(cue.loc[test].to_numpy(float)) + 1e-9)
            parts.append(
                prediction_rows(list(test), logits, as_given, target.classes).assign(fold=fold)
            )
        rows = join_labels(
            pd.concat(parts).assign(protocol=splits["protocol"].iloc[0], seed=seed), samples
        )
        scores = Scorer(target, replicates, seed, level).pooled(rows)
        for metric in ("auc", "macro_f1"):
            score = scores[metric, OVERALL]
            records.append((name, metric, *score.interval(level).values(), score.chance))
    return pd.DataFrame(records, columns=["cue", "metric", "estimate", "low", "high", "chance"])
