"""How wide an interval a cohort can give, by simulating a model of middling skill on its labels."""

import numpy as np
import pandas as pd

from dentflow.evaluation.predictions import join_labels, prediction_rows
from dentflow.evaluation.scorer import Scorer
from dentflow.targets.target import Target

_SEPARATION = 1.2  # between two classes' scores, in deviations: an AUC of 0.8
_REPLICATES, _DRAWS, _CASES_FOR_ONE_DRAW = 100, 4, 2000
# What each output of a perfect model would be, by the target's objective.
_SIGNALS = {
    "classes": lambda labels, outputs: (
        np.eye(outputs)[labels] / (np.sqrt(2) if outputs == 2 else 1)
    ),
    "findings": lambda labels, outputs: labels,
    "numbers": lambda labels, outputs: (labels / labels.std())[:, None],
}


def expected_interval(
    samples: pd.DataFrame, tested: pd.DataFrame, target: Target, level: float
) -> tuple[float, float]:
    """The primary metric, and half its interval's width. `tested` is one protocol's test roles."""
    cases = tested.merge(samples[["sample_id", "group", "label"]])
    labels, patients = target.encoded(cases["label"]), pd.factorize(cases["group"])[0]
    signal = _SEPARATION * _SIGNALS[target.objective](labels, len(target.outputs))
    everyone = target.encoded(samples["label"])
    scorer, random, draws = Scorer(target, _REPLICATES, 0, level), np.random.default_rng(0), []
    for _ in range(_DRAWS if len(cases) < _CASES_FOR_ONE_DRAW else 1):
        own, of_patient = random.normal(size=(2, *signal.shape))
        logits = signal + (own + of_patient[patients]) / np.sqrt(2)
        calibration = target.calibrate(logits, labels, target.prior_shift(everyone))
        rows = prediction_rows(list(cases["sample_id"]), logits, calibration, target)
        rows = join_labels(rows.assign(**cases[["protocol", "fold"]], seed=0), samples)
        draws.append(scorer.pooled(rows)[scorer.primary].interval(level))
    mean = pd.DataFrame(draws).mean()
    return mean["estimate"], (mean["high"] - mean["low"]) / 2
