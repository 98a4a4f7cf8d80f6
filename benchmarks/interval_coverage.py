"""Do the intervals hold the truth, and are the verdicts true? Prints docs/intervals.md's tables."""

import argparse
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from simulated import (
    LEAD,
    Discriminant,
    Scenario,
    cross_validated,
    prediction_table,
    true_scores,
)
from threadpoolctl import threadpool_limits

from dentflow.classifiers.learners import Cases, fit_candidates
from dentflow.classifiers.preparation import strongest
from dentflow.evaluation.metrics import OVERALL, metric_of
from dentflow.evaluation.operating_point import operating_point
from dentflow.evaluation.summary import Evaluation
from dentflow.evaluation.verdicts import Judge
from dentflow.model.novelty import Novelty
from dentflow.splits.assignments import Assignments
from dentflow.splits.protocols import FINAL, SplitSettings, make_splits
from dentflow.targets.blend import blend, fit_blend
from dentflow.targets.calibration import CALIBRATION_METRICS, POSITIVE, Calibration

REPLICATES = 300
OTHER = ("other", "table", "")
RARE, THREE, FOUR = (0.88, 0.12), (0.45, 0.35, 0.2), (0.5, 0.3, 0.13, 0.07)
SCENARIOS = [
    Scenario(40, 0),
    Scenario(40, 1.5),
    Scenario(40, 3.5),
    Scenario(100, 1, features=3),
    Scenario(100, 1.5, RARE),
    Scenario(100, 1.5, images=3),
    Scenario(150, 2, features=100),
    Scenario(300, 0),
    Scenario(300, 2.5),
    Scenario(1000, 1, RARE),
    Scenario(1000, 2.5),
    Scenario(60, 0, THREE),
    Scenario(60, 3, THREE),
    Scenario(300, 1.5, FOUR, images=2),
    Scenario(1000, 3.5, FOUR),
]
CLAIM_SCENARIOS = [
    Scenario(40, 1.5),
    Scenario(100, 1, features=3),
    Scenario(100, 1.5, RARE),
    Scenario(100, 1, images=3),
    Scenario(1000, 0.5),
    Scenario(60, 2, THREE),
    Scenario(300, 1, FOUR, images=2),
]


class Coverage:
    """How often intervals held, and their width over the narrowest fixed one that would have."""

    def __init__(self):
        self.records = []

    def add(self, interval, truth):
        if not np.isnan(interval["low"]):
            self.records.append((*interval.values(), truth))

    @property
    def held(self):
        _, low, high, truth = np.transpose(self.records)
        return np.mean((low <= truth) & (truth <= high))

    @property
    def width(self):
        estimate, low, high, truth = np.transpose(self.records)
        return np.mean(high - low) / (2 * np.quantile(abs(estimate - truth), 0.95))

    def __str__(self):
        held, width = round(self.held * 100, 1), round(self.width, 2)
        text = f"{held:.1f} ({width:.2f})"
        if held < 93:
            return f"**{text}**"
        return f"*{text}*" if held > 98 or width > 1.3 else text


def coverage(scenario, runs, random, protocol="internal"):
    """By metric. A hold-out is as large as the cohort that its model learned from."""
    target, evaluation = scenario.target, Evaluation(scenario.target, REPLICATES)
    metrics = dict.fromkeys(target.key_metrics)
    metrics |= dict.fromkeys(m for m in CALIBRATION_METRICS if m not in target.undefined_metrics)
    results = {metric: Coverage() for metric in metrics}
    for cohort, new in scenario.studies(runs, random):
        final = Discriminant.fit(cohort)
        if protocol == "internal":
            rows = cross_validated(target, cohort)
        else:
            test = scenario.cohort(random)
            rows = prediction_table(target, test, *final.predict(test), 0, protocol)
        scores, truth = evaluation.pooled(rows), true_scores(target, final, new)
        for metric, result in results.items():
            result.add(scores[metric, OVERALL].interval(evaluation.level), truth[metric, OVERALL])
    return results


def chance_answers(scenario, runs, random, swapped=False):
    """Each run's answers to `beats_chance` and `below_chance`."""
    target, evaluation = scenario.target, Evaluation(scenario.target, REPLICATES)
    judge, answers = Judge(evaluation, LEAD), []
    for _ in range(runs):
        rows = cross_validated(target, scenario.cohort(random))
        if swapped:
            classes = dict(zip(target.classes, np.roll(target.classes, 1), strict=True))
            rows["label"] = rows["label"].map(classes)
        scores = evaluation.pooled(rows)
        verdicts = judge.beats_chance("internal", scores), judge.below_chance(rows, scores)
        answers.append({verdict["question"]: verdict["answer"] for verdict in verdicts})
    return pd.DataFrame(answers)


def compared(target, first, second, family):
    evaluation = Evaluation(target, REPLICATES)
    scores = {LEAD: evaluation.pooled(first), OTHER: evaluation.pooled(second)}
    (verdict,) = Judge(evaluation, LEAD).comparisons("internal", scores, [(family, LEAD, OTHER)])
    return verdict


def paired_answers(scenario, other_signal, runs, random):
    """Two methods with separate features of the same cases."""
    target, answers = scenario.target, []
    for _ in range(runs):
        cohort = scenario.cohort(random)
        other = replace(scenario, signal=other_signal).measured(
            cohort.labels, cohort.patients, random
        )
        sides = cross_validated(target, cohort), cross_validated(target, other, OTHER)
        answers.append(compared(target, *sides, "plain")["answer"])
    return pd.Series(answers)


def center_answers(scenario, shares, differs, runs, random):
    """Each run's verdicts. Where centres differ, the first shows the classes in other features."""
    target, evaluation, tables = scenario.target, Evaluation(scenario.target, REPLICATES), []
    for run in range(runs):
        if run % 10 == 0:  # splitting is the slow step, and does not look at the features
            cases = scenario.cohort(random)
            centers = np.searchsorted(np.cumsum(shares), (cases.patients + 0.5) / scenario.patients)
            fits = list(center_fits(cases, centers))
        cohort = scenario.measured(cases.labels, cases.patients, random)
        if differs:
            cohort.features[centers == 0] = cohort.features[centers == 0, ::-1]
        parts = []
        for protocol, fold, train, test in fits:
            predicted = Discriminant.fit(cohort[train]).predict(cohort[test])
            parts.append(prediction_table(target, cohort[test], *predicted, fold, protocol))
        rows = pd.concat(parts, ignore_index=True)
        pooled = evaluation.pooled(rows[rows["protocol"] == "cross_center"])
        verdicts = Judge(evaluation, LEAD).table(rows, {"cross_center": {LEAD: pooled}})
        tables.append(verdicts.assign(run=run))
    return pd.concat(tables)


def center_fits(cases, centers):
    names = cases.patients.astype(str)
    samples = pd.DataFrame({"patient_id": names, "group": names, "label": cases.labels})
    samples = samples.assign(sample_id=samples.index, center=centers.astype(str), fold="")
    settings = SplitSettings(["cross_center"], validation_fraction=0, center_control=True)
    splits, _ = make_splits(samples, settings, Assignments())
    for (protocol, fold), roles in splits[splits["protocol"] != FINAL].groupby(
        ["protocol", "fold"]
    ):
        ids, tested = roles["sample_id"].to_numpy(), (roles["role"] == "test").to_numpy()
        yield protocol, fold, ids[~tested], ids[tested]


@dataclass(frozen=True)
class Fitted:
    """Any model, with its calibration."""

    logits: object
    calibration: object

    def predict(self, cohort):
        logits = self.logits(cohort)
        return self.calibration.decide(logits), self.calibration.probabilities(logits)


def fit_signature(cohort, learner, selected):
    """A study's own learner, on two clinical columns and the strongest of the others."""
    chosen = [0, 1, *2 + strongest(cohort.features[:, 2:], cohort.labels, selected)]
    cases = Cases(cohort.features[:, chosen], cohort.labels, np.ones(len(cohort.labels)))
    grid = {"trees": [30], "depth": [None]} if learner == "random_forest" else {"C": [1]}
    ((_, model),) = fit_candidates(learner, cases, grid, 0)
    return Fitted(lambda new: model.logits(new.features[:, chosen]), Calibration(1, [0, 0]))


def signature_verdicts(scenario, learner, radiomic_signal, runs, random):
    verdicts = []
    for _ in range(runs):
        cohort = scenario.cohort(random)
        cohort.features[:, 2] += radiomic_signal * cohort.labels
        cohort.features[:, 1] = cohort.features[:, 1] > 0  # as age and sex
        sides = (
            cross_validated(
                scenario.target, cohort, fit=partial(fit_signature, learner=learner, selected=count)
            )
            for count in (3, 0)
        )
        verdicts.append(compared(scenario.target, *sides, "gain"))
    return pd.DataFrame(verdicts)


def fit_like_a_network(cohort, target, sources):
    """Models of each source's columns, blended and calibrated on a sixth of the patients."""
    aside = cohort.folds(6) == 0
    models = [Discriminant.fit(cohort[~aside].columns(columns)) for columns in sources]

    def parts(cases):
        return [m.logits(cases.columns(c)) for m, c in zip(models, sources, strict=True)]

    validation = cohort[aside]
    weights = fit_blend(parts(validation), validation.labels) if len(sources) > 1 else np.ones(1)
    logits = blend(parts(validation), weights)
    calibration = target.calibrate(logits, validation.labels, models[0].log_shares)
    return Fitted(lambda cases: blend(parts(cases), weights), calibration)


def network_answers(scenario, radiomic_signal, runs, random):
    target, answers = scenario.target, []
    sources = [slice(scenario.features), slice(scenario.features, None)]
    for _ in range(runs):
        cohort = scenario.cohort(random)
        radiomics = replace(scenario, signal=radiomic_signal).measured(
            cohort.labels, cohort.patients, random
        )
        cohort = replace(cohort, features=np.hstack([cohort.features, radiomics.features]))
        sides = (
            cross_validated(
                target, cohort, fit=partial(fit_like_a_network, target=target, sources=used)
            )
            for used in (sources, sources[:1])
        )
        answers.append(compared(target, *sides, "gain")["answer"])
    return pd.Series(answers)


def fit_like_a_signature(cohort, target):
    """Fitted to everyone, and calibrated on inner folds."""
    folds, logits = cohort.folds(), np.zeros((len(cohort.labels), 2))
    for fold in np.unique(folds):
        logits[folds == fold] = Discriminant.fit(cohort[folds != fold]).logits(
            cohort[folds == fold]
        )
    model = Discriminant.fit(cohort)
    return Fitted(model.logits, target.calibrate(logits, cohort.labels, model.log_shares))


def card_coverage(scenario, is_network, target_sensitivity, runs, random):
    """The card's intervals, and the saved models' true sensitivities."""
    target, evaluation = scenario.target, Evaluation(scenario.target, REPLICATES)
    fit, calibrated_on = partial(fit_like_a_signature, target=target), scenario.patients
    if is_network:
        fit = partial(fit_like_a_network, target=target, sources=[slice(None)])
        calibrated_on = round(scenario.patients / 6)
    results = {"sensitivity": Coverage(), "specificity": Coverage()}
    for cohort, new in scenario.studies(runs, random):
        rows = cross_validated(target, cohort, fit=fit)
        point = operating_point(evaluation, rows, calibrated_on, target_sensitivity)
        called = fit(cohort).predict(new)[1][:, POSITIVE] >= point.threshold
        results["sensitivity"].add(point.sensitivity, called[new.labels == POSITIVE].mean())
        results["specificity"].add(point.specificity, 1 - called[new.labels != POSITIVE].mean())
    return results


def flagged_shares(scenario, skewed, runs, random):
    """Of ordinary new cases, and of cases with every feature off by 3 standard deviations."""
    shape, shares = np.exp if skewed else np.asarray, []
    for cohort, new in scenario.studies(runs, random):
        novelty = Novelty.fit(shape(cohort.features), patients=cohort.patients)
        cases = new.features[:2000]
        shares.append([np.mean(novelty.scores(shape(cases + off)) > 1) for off in (0, 3)])
    return np.mean(shares, axis=0)


def percent(happened):
    return f"{np.mean(happened) * 100:.1f}"


def false_claims(happened):
    return f"**{percent(happened)}**" if np.mean(happened) > 0.06 else percent(happened)


def titled(scenario, results):
    return {metric_of(scenario.target, name).title: one for name, one in results.items()}


def internal(runs, random):
    for scenario in SCENARIOS:
        results = coverage(scenario, 2 * runs, random)
        yield {"Cohort": scenario} | titled(scenario, results)


def holdout(runs, random):
    for scenario in [SCENARIOS[index] for index in (0, 2, 4, 5, 8, 12)]:
        results = coverage(scenario, runs, random, "holdout")
        yield {"Cohort": scenario} | titled(scenario, results)


def claims(runs, random):
    for scenario in CLAIM_SCENARIOS:
        noise, few = replace(scenario, signal=0), runs // 5
        on_noise = chance_answers(noise, runs, random) == "yes"
        equal = [paired_answers(one, one.signal, runs, random) for one in (noise, scenario)]
        yield {
            "Cohort": scenario,
            "`beats_chance`, false": false_claims(on_noise["beats_chance"]),
            "power": percent(chance_answers(scenario, few, random)["beats_chance"] == "yes"),
            "`below_chance`, false": false_claims(on_noise["below_chance"]),
            "power, swapped": percent(
                chance_answers(scenario, few, random, True)["below_chance"] == "yes"
            ),
            "Paired, false on noise": false_claims(equal[0] != "unclear"),
            "false with signal": false_claims(equal[1] != "unclear"),
            "power against noise": percent(paired_answers(scenario, 0, few, random) == "yes"),
        }


def centers(runs, random):
    for scenario, shares in [
        (Scenario(80, 1.5), (0.5, 0.5)),
        (Scenario(300, 1.5, images=2), (0.5, 0.5)),
        (Scenario(400, 1.5), (0.85, 0.15)),
        (Scenario(240, 2, THREE), (0.4, 0.3, 0.3)),
        (Scenario(200, 0), (0.5, 0.5)),
    ]:
        alike, unlike = (
            center_answers(scenario, shares, differs, count, random)
            for differs, count in ((False, runs // 2), (True, runs // 10))
        )
        gaps, real = (table[table["question"] == "centre_gap"] for table in (alike, unlike))
        is_mean = gaps["center"] == "mean"
        row = {
            "Cohort": scenario,
            "Centres": ":".join(f"{share * 100:.0f}" for share in shares),
            "Any centre, false": false_claims(
                (gaps["answer"] == "yes")[~is_mean]
                .groupby(gaps.loc[~is_mean, "run"].to_numpy())
                .any()
            ),
            "Mean, false": false_claims(gaps.loc[is_mean, "answer"] == "yes"),
        }
        if scenario.signal:
            for name, center in (("Power, that centre", "0"), ("Power, mean", "mean")):
                row[name] = percent(real.loc[real["center"] == center, "answer"] == "yes")
        else:
            for question, answers in alike[alike["question"] != "centre_gap"].groupby("question"):
                row[f"`{question}`, false"] = false_claims(answers["answer"] == "yes")
        yield row


def radiomics(runs, random):
    for scenario, learner, count in [
        (Scenario(300, 1.1), "random_forest", runs // 5),
        (Scenario(300, 1.1), "logistic_regression", runs // 2),
        (Scenario(60, 1.1), "logistic_regression", runs // 2),
        (Scenario(100, 0), "logistic_regression", runs // 2),
    ]:
        useless = signature_verdicts(scenario, learner, 0, count, random)
        useful = signature_verdicts(scenario, learner, 1.1, count // 5, random)
        yield {
            "Cohort": scenario,
            "Added to": f"clinical columns, `{learner}`",
            "False": false_claims(useless["answer"] == "yes"),
            "Power": percent(useful["answer"] == "yes"),
            "Gain in AUC from noise": f"{useless['estimate'].mean():+.3f}",
        }
    for scenario in (Scenario(100, 0), Scenario(300, 1.5), Scenario(300, 1.5, THREE)):
        yield {
            "Cohort": scenario,
            "Added to": "a network, by a blend",
            "False": false_claims(network_answers(scenario, 0, runs // 2, random) == "yes"),
            "Power": percent(network_answers(scenario, 1.5, runs // 10, random) == "yes"),
        }


def card(runs, random):
    settings = [
        (Scenario(40, 1.5), None),
        (Scenario(100, 2, RARE), None),
        (Scenario(100, 1.5, images=3), None),
        (Scenario(400, 2), None),
        (Scenario(60, 2), 0.9),
        (Scenario(300, 1.5), 0.9),
    ]
    for is_network, (scenario, wanted) in product([False, True], settings):
        results = card_coverage(scenario, is_network, wanted, runs // 2, random)
        quoted, _, _, truth = np.transpose(results["sensitivity"].records)
        yield {
            "Cohort": scenario,
            "Calibrated on": "a sixth" if is_network else "inner folds",
            "Threshold": f"sensitivity {wanted:.0%}" if wanted else "Youden",
            **titled(scenario, results),
            "Mean sensitivity, quoted": percent(quoted),
            "true": percent(truth),
        }


def novelty(runs, random):
    for scenario in [
        Scenario(40, 1, features=8),
        Scenario(40, 1, features=100),
        Scenario(60, 1, images=3),
        Scenario(150, 1, features=8),
        Scenario(1000, 1),
    ]:
        row = {"Cohort": scenario}
        for name, skewed in (("Normal", False), ("Log-normal", True)):
            ordinary, shifted = flagged_shares(scenario, skewed, runs, random)
            row |= {f"{name}, ordinary": percent(ordinary), f"{name}, shifted": percent(shifted)}
        yield row


def markdown(rows):
    table = pd.DataFrame(list(rows)).fillna("")
    lines = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


if __name__ == "__main__":
    parts = {p.__name__: p for p in (internal, holdout, claims, centers, radiomics, card, novelty)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args()
    with threadpool_limits(1):
        for name in options.parts:
            random = np.random.default_rng([options.seed, list(parts).index(name)])
            print(f"\n{name}\n\n{markdown(parts[name](options.runs, random))}", flush=True)
