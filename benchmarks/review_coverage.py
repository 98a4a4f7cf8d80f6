"""How often operating points' intervals hold, and how often a reader or a cohort is misjudged.

The model is fixed, with normal scores. The reader is exactly as good, and makes errors of their
own; the external cohort is like the hold-out. So each verdict but `unclear` is false.
"""

import numpy as np
import pandas as pd
from harness import arguments, show
from scipy.special import expit, ndtr, ndtri

from dentflow.evaluation.external import external_gaps
from dentflow.evaluation.readers import reader_tables
from dentflow.evaluation.readings import readings
from dentflow.evaluation.scorer import Scorer
from dentflow.evaluation.screening import operating_points
from dentflow.evaluation.verdicts import Judge
from dentflow.targets.binary import Binary

TARGET, LEAD = Binary(["no", "yes"]), ("model", "model", "model")
SPECIFICITY, PREVALENCE, POSITIVE_SHARE = 0.9, 0.05, 0.35
SCENARIOS = [(60, 1.2), (100, 3.0), (300, 1.8)]  # patients, and the signal


def tested(random, patients, signal, protocol):
    truth = np.arange(patients) < POSITIVE_SHARE * patients
    risk = expit(signal * (truth - 0.5) + random.normal(size=patients))
    names = [f"{protocol}{number}" for number in range(patients)]
    label, predicted = (np.where(side, "yes", "no") for side in (truth, risk > 0.5))
    rows = pd.DataFrame({"sample_id": names, "group": names, "label": label, "p_yes": risk})
    rows[["model", "arm", "variant"]] = LEAD
    return rows.assign(predicted=predicted, p_no=1 - risk, protocol=protocol, fold=protocol, seed=0)


def one_run(random, patients, signal):
    scorer, rows = Scorer(TARGET, 300), tested(random, patients, signal, "holdout")
    right = ndtr(signal / 2)
    truths = [ndtr(signal - ndtri(SPECIFICITY))] + [
        right * share / (right * share + (1 - right) * (1 - share))
        for share in (PREVALENCE, 1 - PREVALENCE)
    ]
    points = operating_points(scorer, rows, SPECIFICITY, PREVALENCE).set_index("metric")
    held = (points["low"] <= truths) & (points["high"] >= truths)

    impression = signal * (rows["label"] == "yes") + random.normal(size=patients)
    calls = rows.assign(reader_a=np.where(impression > ndtri(SPECIFICITY), "yes", "no"))
    read = readings(calls, TARGET, TARGET.classes).merge(
        rows[["sample_id", "group", "label", "protocol", "fold", "seed"]]
    )
    judge, both = (
        Judge(scorer, LEAD),
        pd.concat([rows, tested(random, patients, signal, "external")]),
    )
    (gap,) = external_gaps(judge, both, "holdout")
    return held.add_suffix(" held").to_dict() | {
        "beats_reader false": reader_tables(judge, rows, read)["verdicts"]["answer"][0]
        != "unclear",
        "external_gap false": gap["answer"] != "unclear",
    }


if __name__ == "__main__":
    options, random = arguments(__doc__, runs=300), np.random.default_rng(0)
    shares = {
        f"{patients} patients, signal {signal}": pd.DataFrame(
            one_run(random, patients, signal) for _ in range(options.runs)
        ).mean()
        for patients, signal in SCENARIOS
    }
    show("Percent of runs", 100 * pd.DataFrame(shares).T)
