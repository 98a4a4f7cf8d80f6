"""The simulations of `interval_coverage.py`, for ordinal, continuous and multi-label targets."""

import argparse
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from interval_coverage import OTHER, REPLICATES, Coverage, compared, false_claims, markdown, percent
from scipy.special import ndtri
from simulated import FOLDS, LEAD, NEW_PATIENTS, RUNS_PER_TRUTH, SHARED_BY_IMAGES, Cohort
from threadpoolctl import threadpool_limits

from dentflow.evaluation.metrics import OVERALL, compute_metrics, metric_of
from dentflow.evaluation.summary import Evaluation
from dentflow.evaluation.verdicts import Judge
from dentflow.targets.continuous import Continuous
from dentflow.targets.multilabel import Multilabel
from dentflow.targets.ordinal import Ordinal

PENALTY = 20
MEASURED = {
    "continuous": ("mae", "rmse", "r2", "bias", "coverage"),
    "ordinal": ("weighted_kappa", "accuracy", "within_one", "auc"),
    "multilabel": ("auc", "macro_f1", "sensitivity", "specificity"),
}


@dataclass(frozen=True)
class Scenario:
    """Each output has a hidden Gaussian value, which one feature follows."""

    kind: str
    patients: int
    signal: float  # that feature's correlation with it
    shares: tuple[float, ...] = ()  # of the grades, or of the cases with each finding
    images: int = 1
    features: int = 20
    skewed: bool = False

    def __str__(self):
        details = {
            ":".join(f"{share * 100:.0f}" for share in self.shares): self.shares,
            f"signal {self.signal:g}": True,
            f"{self.images} images each": self.images > 1,
            f"{self.features} features": self.features != 20,
            "skewed": self.skewed,
        }
        return ", ".join([f"{self.patients} patients", *filter(details.get, details)])

    @property
    def target(self):
        names = [f"c{number}" for number in range(len(self.shares))]
        if self.kind == "continuous":
            return Continuous()
        return Ordinal(names) if self.kind == "ordinal" else Multilabel(names)

    def draw(self, random):
        """The cases' hidden values, labels and patients. Each finding has enough patients."""
        while True:
            counts = 1 + random.poisson(self.images - 1, self.patients)
            patients = np.arange(self.patients).repeat(counts)
            hidden = noise(patients, len(self.target.outputs), random)
            labels = self.labels(hidden)
            if labels.ndim == 1 or labels[counts.cumsum() - 1].sum(axis=0).min() >= FOLDS:
                return hidden, labels, patients

    def labels(self, hidden):
        if self.kind == "continuous":
            return 40 * np.exp(hidden[:, 0] / 2) if self.skewed else 40 + 8 * hidden[:, 0]
        if self.kind == "ordinal":
            return np.searchsorted(ndtri(np.cumsum(self.shares)[:-1]), hidden[:, 0])
        return (hidden < ndtri(self.shares)).astype(int)

    def measured(self, hidden, labels, patients, random):
        features, count = noise(patients, self.features, random), hidden.shape[1]
        features[:, :count] = (
            self.signal * hidden + (1 - self.signal**2) ** 0.5 * features[:, :count]
        )
        return Cohort(features, labels, patients)

    def cohort(self, random):
        return self.measured(*self.draw(random), random)


def noise(patients, columns, random):
    of_patient = random.normal(size=(patients.max() + 1, columns))[patients]
    of_image = random.normal(size=of_patient.shape)
    return SHARED_BY_IMAGES**0.5 * of_patient + (1 - SHARED_BY_IMAGES) ** 0.5 * of_image


def folds_of(target, cohort):
    return replace(cohort, labels=target.strata(cohort.labels)).folds()


def ridge(cohort, new):
    responses = cohort.labels.reshape(len(cohort.labels), -1).astype(float)
    mean, centre = responses.mean(axis=0), cohort.features.mean(axis=0)
    centred = cohort.features - centre
    gram = centred.T @ centred + PENALTY * np.eye(len(centre))
    moved = (new.features - centre) @ np.linalg.solve(gram, centred.T @ (responses - mean))
    return moved / (mean * (1 - mean)) if cohort.labels.ndim == 2 else mean + moved


def predicted(target, cohort, new):
    """By a ridge regression, with the target's own calibration on inner folds."""
    folds, unseen = folds_of(target, cohort), np.empty((len(cohort.labels), len(target.outputs)))
    for held in (folds == fold for fold in np.unique(folds)):
        unseen[held] = ridge(cohort[~held], cohort[held])
    shift, patients = target.prior_shift(cohort.labels), len(np.unique(cohort.patients))
    calibration = target.calibrate(unseen, cohort.labels, shift, patients=patients)
    return target.predictions(ridge(cohort, new), calibration)


def written(target, labels):
    """As the result tables have them."""
    if labels.ndim == 2:
        return [target.separator.join(np.compress(row, target.classes)) for row in labels]
    return np.array(target.classes)[labels] if target.has_calls else labels


def tested(target, train, test, fold, protocol, method=LEAD):
    image = np.arange(len(test.labels)) - np.searchsorted(test.patients, test.patients)
    return predicted(target, train, test).assign(
        **dict(zip(["model", "arm", "variant"], method, strict=True)),
        protocol=protocol,
        fold=fold,
        seed=0,
        sample_id=test.patients * 100 + image,
        group=test.patients,
        label=written(target, test.labels),
    )


def cross_validated(target, cohort, method=LEAD):
    folds = folds_of(target, cohort)
    parts = [
        tested(target, cohort[folds != fold], cohort[folds == fold], fold, "internal", method)
        for fold in range(FOLDS)
    ]
    return pd.concat(parts, ignore_index=True)


def simulated_scores(scenario, runs, random):
    """Each run's scores by protocol, and the final model's true ones."""
    target, evaluation = scenario.target, Evaluation(scenario.target, REPLICATES)
    for run in range(runs):
        if run % RUNS_PER_TRUTH == 0:
            new = replace(scenario, patients=NEW_PATIENTS, images=1).cohort(random)
        cohort = scenario.cohort(random)
        rows = predicted(target, cohort, new)
        calls, scores = target.encoded(rows["predicted"]), rows[target.score_columns].to_numpy()
        truth = compute_metrics(target, new.labels, calls, scores, np.ones((len(calls), 1)))
        held_out = tested(target, cohort, scenario.cohort(random), 0, "holdout")
        yield evaluation.pooled(cross_validated(target, cohort)), evaluation.pooled(held_out), truth


def coverage(scenario, runs, random):
    metrics, primary = MEASURED[scenario.kind], (scenario.target.primary_metric, OVERALL)
    results, fixed, held = {metric: Coverage() for metric in metrics}, Coverage(), []
    for internal, holdout, truth in simulated_scores(scenario, runs, random):
        for metric, result in results.items():
            result.add(internal[metric, OVERALL].interval(0.95), truth[metric, OVERALL][0])
        fixed.add(holdout[primary].interval(0.95), truth[primary][0])
        held += list(truth.get(("coverage", OVERALL), ()))
    row = {metric_of(scenario.target, name).title: one for name, one in results.items()}
    of_cases = {"New cases in their interval": percent(held)} if held else {}
    return {"Cohort": scenario} | row | {"Headline, fixed model": fixed} | of_cases


def claims(scenario, runs, random):
    target, blind = scenario.target, replace(scenario, signal=0)
    judge = Judge(Evaluation(target, REPLICATES), LEAD)

    def answers(one, other):
        drawn = one.draw(random)
        rows = cross_validated(target, one.measured(*drawn, random))
        rival = cross_validated(target, other.measured(*drawn, random), OTHER)
        scores = judge.scorer.pooled(rows)
        verdicts = judge.beats_chance("internal", scores), judge.below_chance(rows, scores)
        return [each["answer"] for each in (*verdicts, compared(target, rows, rival, "plain"))]

    on_noise, equal, unequal = (
        np.array([answers(*pair) for _ in range(count)])
        for *pair, count in [
            (blind, blind, runs),
            (scenario, scenario, runs),
            (scenario, blind, runs // 5),
        ]
    )
    return {
        "Target": scenario.kind,
        "Cohort": scenario,
        "`beats_chance`, false": false_claims(on_noise[:, 0] == "yes"),
        "power": percent(equal[:, 0] == "yes"),
        "`below_chance`, false": false_claims(on_noise[:, 1] == "yes"),
        "Paired, false on noise": false_claims(on_noise[:, 2] != "unclear"),
        "false with signal": false_claims(equal[:, 2] != "unclear"),
        "power against noise": percent(unequal[:, 2] == "yes"),
    }


EVEN, TAPERING, FINDINGS = (0.25,) * 4, (0.5, 0.25, 0.13, 0.08, 0.04), (0.4, 0.2, 0.1)
SCENARIOS = {
    "continuous": [
        Scenario("continuous", 40, 0.7),
        Scenario("continuous", 100, 0),
        Scenario("continuous", 100, 0.8, images=3),
        Scenario("continuous", 150, 0.8, features=100),
        Scenario("continuous", 300, 0.7, skewed=True),
        Scenario("continuous", 500, 0.97),
    ],
    "ordinal": [
        Scenario("ordinal", 40, 0.7, EVEN),
        Scenario("ordinal", 100, 0, EVEN),
        Scenario("ordinal", 100, 0.8, TAPERING, images=3),
        Scenario("ordinal", 150, 0.8, EVEN, features=100),
        Scenario("ordinal", 500, 0.95, TAPERING),
    ],
    "multilabel": [
        Scenario("multilabel", 60, 0.7, FINDINGS),
        Scenario("multilabel", 100, 0, FINDINGS),
        Scenario("multilabel", 100, 0.7, FINDINGS, images=3),
        Scenario("multilabel", 500, 0.9, FINDINGS),
    ],
}
CLAIM_SCENARIOS = [
    Scenario("continuous", 60, 0.7),
    Scenario("continuous", 200, 0.4, images=2, skewed=True),
    Scenario("ordinal", 100, 0.6, TAPERING),
    Scenario("multilabel", 150, 0.5, FINDINGS),
]

if __name__ == "__main__":
    parts = SCENARIOS | {"claims": CLAIM_SCENARIOS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args()
    with threadpool_limits(1):
        for name in options.parts:
            random = np.random.default_rng([options.seed, list(parts).index(name)])
            measure = claims if name == "claims" else coverage
            rows = (measure(scenario, options.runs, random) for scenario in parts[name])
            print(f"\n{name}\n\n{markdown(rows)}", flush=True)
