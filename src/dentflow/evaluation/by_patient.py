"""Results by patient, where patients have several cases."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from dentflow.evaluation.areas import auc
from dentflow.evaluation.intervals import INTERVAL
from dentflow.evaluation.metrics import OVERALL
from dentflow.evaluation.predictions import typed_table
from dentflow.evaluation.scorer import Scorer
from dentflow.targets.binary import Binary
from dentflow.targets.target import Target

ANY_CASE, MEAN_OF_CASES = "any", "mean"
_PATIENT = ["protocol", "fold", "seed", "group", "patient_id"]
_HAS_IT = Binary(["no", "yes"])
_SHUFFLES = 20
# What a patient can have: its name, and by case whether it is there, is called, and how likely.
Events = Iterator[tuple[str, np.ndarray, np.ndarray, np.ndarray]]


def _classes(rows: pd.DataFrame, target: Any) -> Events:
    for name in target.drawn_classes:
        yield name, rows["label"] == name, rows["predicted"] == name, rows[f"p_{name}"]


def _findings(rows: pd.DataFrame, target: Target) -> Events:
    has, called = (target.encoded(rows[column]) == 1 for column in ("label", "predicted"))
    for index, name in enumerate(target.classes):
        yield name, has[:, index], called[:, index], rows[f"p_{name}"]


def _grades(rows: pd.DataFrame, target: Target) -> Events:
    has, called = (target.encoded(rows[column]) for column in ("label", "predicted"))
    for index, name in list(enumerate(target.classes))[1:]:
        risk = rows[target.probability_columns[index:]].sum(axis=1).clip(0, 1)
        yield f"{name} or higher", has >= index, called >= index, risk


_EVENTS: dict[str, Callable[[pd.DataFrame, Any], Events]] = {
    "classes": _classes,
    "findings": _findings,
    "grades": _grades,
}


def patient_metrics(scorer: Scorer, lead: pd.DataFrame) -> pd.DataFrame:
    """It is empty if no patient has two cases.

    Where each patient's cases share their label, they are views of one outcome, and are averaged.
    Otherwise a patient has what any of their cases has. Measurements are always averaged.
    """
    labels, events = lead.groupby(_PATIENT)["label"], _EVENTS.get(scorer.target.scoring)
    rule = ANY_CASE if events and labels.nunique().max() > 1 else MEAN_OF_CASES
    records = []
    for protocol, rows in lead.groupby("protocol", sort=False) if labels.size().max() > 1 else ():
        scores = _of_events(scorer, rows, rule) if events else _of_means(scorer, rows)
        records += [(protocol, rule, *record) for record in scores]
    names = ["protocol", "rule", "class", "metric"]
    return typed_table(records, names, ["patients", "with_class", *INTERVAL, "chance"])


def _of_means(scorer: Scorer, rows: pd.DataFrame) -> Iterator[tuple]:
    columns = ["label", *scorer.target.score_columns]
    patients = rows.groupby(_PATIENT)[columns].mean().reset_index()
    scores, count = scorer.pooled(patients), len(patients) / patients["seed"].nunique()
    for metric in ("mae", "bias"):
        score = scores[metric, OVERALL]
        yield OVERALL, metric, count, np.nan, *score.interval(scorer.level).values(), score.chance


def _of_events(scorer: Scorer, rows: pd.DataFrame, rule: str) -> Iterator[tuple]:
    of_patients = Scorer(_HAS_IT, scorer.replicates, scorer.seed, scorer.level)
    for name, has, called, risk in _EVENTS[scorer.target.scoring](rows, scorer.target):
        cases = rows[_PATIENT].assign(label=has, predicted=called, p_yes=risk)
        joined = cases.groupby(_PATIENT).agg("max" if rule == ANY_CASE else "mean").astype(float)
        words = (joined[["label", "predicted"]] >= 0.5).map(lambda it: _HAS_IT.classes[int(it)])
        patients = words.assign(p_no=1 - joined["p_yes"], p_yes=joined["p_yes"]).reset_index()
        scores, seeds = of_patients.pooled(patients), patients["seed"].nunique()
        sizes = len(patients) / seeds, joined["label"].sum() / seeds
        by_chance = _auc_by_chance(cases, scorer.seed) if rule == ANY_CASE else 0.5
        for metric, chance in {
            "auc": by_chance,
            "sensitivity": np.nan,
            "specificity": np.nan,
        }.items():
            yield (
                name,
                metric,
                *sizes,
                *scores[metric, OVERALL].interval(scorer.level).values(),
                chance,
            )


def _auc_by_chance(cases: pd.DataFrame, seed: int) -> float:
    """A patient with more cases is likelier both to have it and to get one high score by luck."""
    random, patients = np.random.default_rng(seed), cases.groupby(_PATIENT).ngroup().to_numpy()
    has, aucs = cases["label"].groupby(patients).max().to_numpy(int), []
    for _ in range(_SHUFFLES):
        risk = pd.Series(random.permutation(cases["p_yes"])).groupby(patients).max().to_numpy()
        aucs.append(auc(has, np.column_stack([1 - risk, risk])))
    return float(np.mean(aucs))
