"""The Rad-score: a logistic regression on the final signature, in the columns' own units."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.optimize import linprog
from scipy.special import expit, ndtri, stdtrit
from sklearn.linear_model import LogisticRegression

from dentflow.classifiers.preparation import Preparation
from dentflow.cohort.feature_columns import clinical_columns, radiomic_columns
from dentflow.common.layout import CLINICAL_PREFIX
from dentflow.report.results import StudyResults
from dentflow.splits.protocols import FINAL

_LEAST_OWN_SPREAD = 1e-5  # of a term, as a share, once the earlier terms are taken out of it
_LEAST_MARGIN = 1e-6


@dataclass(frozen=True)
class FinalCases:
    """What the final fit was trained on, so never the hold-out."""

    radiomic: pd.DataFrame
    clinical: pd.DataFrame
    classes: list[str]
    labels: np.ndarray
    patients: np.ndarray
    signature: list[str]

    @classmethod
    def of(cls, results: StudyResults) -> Self:
        held = results.rows("splits", protocol="holdout", role="test")["sample_id"]
        samples = results.samples.set_index("sample_id").drop(held)
        return cls(
            radiomic_columns(results.table("features")).loc[samples.index],
            clinical_columns(results.samples).loc[samples.index],
            results.target.classes,
            results.target.encoded(samples["label"]),
            samples["group"].to_numpy(),
            list(results.rows("selection", protocol=FINAL, selected=True)["feature"]),
        )

    @property
    def patient_count(self) -> int:
        return len(set(self.patients))

    @property
    def repeats_patients(self) -> bool:
        return self.patient_count < len(self.patients)


@dataclass(frozen=True)
class RadScore:
    """The log-odds of the second class. Arrays have an entry for each of the `terms`."""

    preparation: Preparation
    values: np.ndarray  # (case, term), in the terms' own units
    intercept: float
    coefficients: np.ndarray
    redundant: np.ndarray  # it follows from the earlier terms, so its coefficient is 0
    errors: np.ndarray | None  # of the coefficients; None under separation
    degrees: int | None  # of freedom, where the errors are clustered

    @classmethod
    def fit(cls, table: pd.DataFrame, outcome: np.ndarray, patients: np.ndarray) -> Self:
        """By maximum likelihood. Where separation leaves none, with a ridge penalty."""
        preparation = Preparation.fit(table)
        design = np.column_stack([np.ones(len(table)), preparation(table)])
        used = _independent(design)
        design = design[:, used]
        separated = _separates(design, outcome)
        model = LogisticRegression(C=1 if separated else np.inf, solver="newton-cholesky", tol=1e-9)
        model.fit(design[:, 1:], outcome)
        fitted, errors = np.zeros(len(used)), np.full(len(used), np.nan)
        fitted[used] = np.r_[model.intercept_, model.coef_[0]]
        groups = np.unique(patients, return_inverse=True)[1]
        degrees = int(groups.max()) if groups.max() + 1 < len(groups) else None
        if not separated:
            clusters = groups if degrees else None
            errors[used] = _standard_errors(design, outcome, fitted[used], clusters)
        indicators = len(preparation.names) - len(preparation.numeric)
        spread = np.r_[preparation.spread, np.ones(indicators)]
        coefficients = fitted[1:] / spread
        return cls(
            preparation,
            preparation.in_own_units(table),
            fitted[0] - coefficients[: len(preparation.numeric)] @ preparation.centre,
            coefficients,
            ~used[1:],
            None if separated else errors[1:] / spread,
            degrees,
        )

    @property
    def terms(self) -> list[str]:
        """The numeric columns, then each category but its column's commonest."""
        return [name.removeprefix(CLINICAL_PREFIX) for name in self.preparation.names]

    @property
    def separated(self) -> bool:
        return self.errors is None

    def odds_ratios(self, level: float) -> pd.DataFrame:
        """For a `step` of each term: a standard deviation, or a category against the commonest."""
        assert self.errors is not None
        steps, numeric = np.ones(len(self.terms)), len(self.preparation.numeric)
        steps[:numeric] = self.values[:, :numeric].std(axis=0, ddof=1)
        tail = (1 + level) / 2
        reach = self.errors * (stdtrit(self.degrees, tail) if self.degrees else ndtri(tail))
        shifts = {"estimate": 0, "low": -reach, "high": reach}
        with np.errstate(over="ignore"):
            ratios = {name: np.exp((self.coefficients + by) * steps) for name, by in shifts.items()}
        return pd.DataFrame({"step": steps, **ratios}, self.preparation.names)


def fit_rad_scores(cases: FinalCases) -> list[RadScore]:
    """On the signature alone, and then with the clinical columns, if any of them varies."""
    if len(cases.classes) > 2 or not cases.signature:
        return []
    tables = [cases.radiomic[cases.signature]]
    if Preparation.fit(cases.clinical).columns:
        tables.append(tables[0].join(cases.clinical))
    return [RadScore.fit(table, cases.labels, cases.patients) for table in tables]


def _independent(design: np.ndarray) -> np.ndarray:
    """Whether each column adds anything to those before it."""
    basis, used = np.empty((len(design), 0)), []
    for column in design.T:
        rest = column - basis @ (column @ basis)
        used.append(np.linalg.norm(rest) > _LEAST_OWN_SPREAD * np.linalg.norm(column))
        if used[-1]:
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
    return np.array(used)


def _separates(design: np.ndarray, outcome: np.ndarray) -> bool:
    """Whether some score puts a case on its class's side of 0, and none on the other side."""
    margins = design * (2.0 * outcome - 1)[:, None]
    widest = linprog(-margins.sum(axis=0), -margins, np.zeros(len(margins)), bounds=(-1, 1))
    return bool(-widest.fun > _LEAST_MARGIN * len(margins))


def _standard_errors(
    design: np.ndarray, outcome: np.ndarray, fitted: np.ndarray, clusters: np.ndarray | None
) -> np.ndarray:
    """The model's own, or else the sandwich's, with the usual correction for few clusters."""
    p = expit(design @ fitted)
    covariance = np.linalg.inv((design.T * (p * (1 - p))) @ design)
    if clusters is None:
        return np.sqrt(np.diag(covariance))
    pulls = pd.DataFrame(design * (outcome - p)[:, None]).groupby(clusters).sum().to_numpy()
    (cases, terms), count = design.shape, len(pulls)
    correction = count / (count - 1) * (cases - 1) / (cases - terms)
    return np.sqrt(correction * ((pulls @ covariance) ** 2).sum(axis=0))
