"""Simulated studies whose truth is known: Gaussian cohorts, and a learner in closed form."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from dentflow.evaluation.metrics import compute_metrics
from dentflow.targets.binary import Binary
from dentflow.targets.calibration import Calibration
from dentflow.targets.multiclass import Multiclass

FOLDS = 5
LEAD = ("lead", "table", "")
NEW_PATIENTS = 20_000
RUNS_PER_TRUTH = 25
SHARED_BY_IMAGES = 0.5  # of the noise's variance, within a patient
PENALTY = 0.5


@dataclass(frozen=True)
class Cohort:
    features: np.ndarray
    labels: np.ndarray
    patients: np.ndarray

    def __getitem__(self, chosen):
        return Cohort(self.features[chosen], self.labels[chosen], self.patients[chosen])

    def columns(self, chosen):
        return replace(self, features=self.features[:, chosen])

    def folds(self, count=FOLDS):
        """By patient, and stratified by each one's first label. Patients come in random order."""
        _, first, number = np.unique(self.patients, return_index=True, return_inverse=True)
        turns = np.argsort(np.argsort(self.labels[first], kind="stable"))
        return turns[number] % count


@dataclass(frozen=True)
class Scenario:
    patients: int
    signal: float  # the distance between two classes' means, in standard deviations
    shares: tuple[float, ...] = (0.5, 0.5)
    images: int = 1  # a patient's mean
    features: int = 20

    def __str__(self):
        classes = ":".join(f"{share * 100:.0f}" for share in self.shares)
        extra = f", {self.images} images each" if self.images > 1 else ""
        extra += f", {self.features} features" if self.features != 20 else ""
        return f"{self.patients} patients, {classes}, signal {self.signal:g}{extra}"

    @property
    def target(self):
        classes = [f"c{number}" for number in range(len(self.shares))]
        return Binary(classes) if len(classes) == 2 else Multiclass(classes)

    def cohort(self, random):
        """A patient's further images mostly share their label. The workflow needs 5 of a class."""
        classes = len(self.shares)
        first = np.zeros(0, int)
        while np.bincount(first, minlength=classes).min() < FOLDS:
            first = random.choice(classes, self.patients, p=self.shares)
        patients = np.arange(self.patients).repeat(1 + random.poisson(self.images - 1, len(first)))
        differs = (np.diff(patients, prepend=-1) == 0) & (random.random(len(patients)) < 0.3)
        labels = np.where(
            differs, random.choice(classes, len(patients), p=self.shares), first[patients]
        )
        return self.measured(labels, patients, random)

    def measured(self, labels, patients, random):
        """Fresh features for these cases."""
        classes = len(self.shares)
        of_patient = random.normal(size=(patients.max() + 1, self.features))[patients]
        of_image = random.normal(size=of_patient.shape)
        features = SHARED_BY_IMAGES**0.5 * of_patient + (1 - SHARED_BY_IMAGES) ** 0.5 * of_image
        features[:, :classes] += np.eye(classes)[labels] * self.signal / 2**0.5
        return Cohort(features, labels, patients)

    def studies(self, runs, random):
        """Each run's cohort, and the many new patients that give its truth."""
        for run in range(runs):
            if run % RUNS_PER_TRUTH == 0:
                new = replace(self, patients=NEW_PATIENTS, images=1).cohort(random)
            yield self.cohort(random), new


@dataclass(frozen=True)
class Discriminant:
    """Linear discriminant analysis with a shrunk covariance. Its logits weigh classes alike."""

    weights: np.ndarray
    bias: np.ndarray
    log_shares: np.ndarray

    @classmethod
    def fit(cls, cohort):
        members = np.eye(cohort.labels.max() + 1)[cohort.labels]
        means = members.T @ cohort.features / members.sum(axis=0)[:, None]
        residuals = cohort.features - means[cohort.labels]
        covariance = residuals.T @ residuals / len(residuals)
        shrunk = (1 - PENALTY) * covariance + PENALTY * np.eye(len(covariance))
        weights = np.linalg.solve(shrunk, means.T)
        return cls(weights, -(means * weights.T).sum(axis=1) / 2, np.log(members.mean(axis=0)))

    def logits(self, cohort):
        return cohort.features @ self.weights + self.bias

    def predict(self, cohort):
        logits, calibration = self.logits(cohort), Calibration(1, self.log_shares)
        return calibration.decide(logits), calibration.probabilities(logits)


def out_of_fold(cohort, folds, fit=Discriminant.fit):
    """Each case's call and probabilities, from the fit without its fold."""
    calls = np.zeros(len(folds), int)
    probabilities = np.zeros((len(folds), cohort.labels.max() + 1))
    for fold in np.unique(folds):
        held = folds == fold
        calls[held], probabilities[held] = fit(cohort[~held]).predict(cohort[held])
    return calls, probabilities


def prediction_table(target, cohort, calls, probabilities, fold, protocol="internal", method=LEAD):
    classes = np.array(target.classes)
    image = np.arange(len(calls)) - np.searchsorted(cohort.patients, cohort.patients)
    return pd.DataFrame(
        {
            "protocol": protocol,
            **dict(zip(["model", "arm", "variant"], method, strict=True)),
            "fold": fold,
            "seed": 0,
            "sample_id": cohort.patients * 100 + image,
            "headline": method == LEAD,
            "group": cohort.patients,
            "label": classes[cohort.labels],
            "predicted": classes[calls],
            **dict(zip(target.probability_columns, probabilities.T, strict=True)),
        }
    )


def cross_validated(target, cohort, method=LEAD, fit=Discriminant.fit):
    folds = cohort.folds()
    return prediction_table(target, cohort, *out_of_fold(cohort, folds, fit), folds, method=method)


def true_scores(target, model, new):
    once = np.ones((len(new.labels), 1))
    scores = compute_metrics(target, new.labels, *model.predict(new), once)
    return {key: values[0] for key, values in scores.items()}
