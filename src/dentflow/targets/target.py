"""What every kind of target knows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
import pandas as pd

from dentflow.cells.findings import Findings
from dentflow.common.layout import Layout
from dentflow.common.objectives import Objective
from dentflow.common.words import listed

Estimate = Callable[..., float]  # a metric's value, overall or for a class
Calibrated = TypeVar("Calibrated")


@dataclass(frozen=True)
class Target(ABC, Generic[Calibrated]):
    """How labels are read, stratified, calibrated, scored, explained and put into words.

    A label has three forms: the cohort's text; the result tables' value, from `labels`; and the
    numbers that models learn, from `encoded`. A model's raw outputs are called logits throughout.
    """

    classes: list[str]

    kind: ClassVar[str]
    objective: ClassVar[Objective]
    calibration_type: ClassVar[type]
    scoring: ClassVar[str]  # names its set of metrics, and its sections of a report
    primary_metric: ClassVar[str]
    ranking_metric: ClassVar[str] = "auc"  # whether cases come in the right order at all
    key_metrics: ClassVar[tuple[str, ...]]  # the few that are shown by fold and by subgroup
    shortcut_metrics: ClassVar[tuple[str, ...]]
    undefined_metrics: ClassVar[tuple[str, ...]] = ()
    unreported_metrics: ClassVar[tuple[str, ...]] = ()  # in the tables, but not on the page
    has_calls: ClassVar[bool] = True  # which are right or wrong, as a number never quite is
    has_final_threshold: ClassVar[bool] = False
    group_noun: ClassVar[tuple[str, str]]  # one of its `groups`, and several
    stratified_by: ClassVar[str]
    scarcity_in_words: ClassVar[str] = "Events are few: the rarest class"  # of those `required`

    # Labels

    @property
    def settings(self) -> dict[str, Any]:
        """What a saved model needs of it, besides the classes."""
        return {name: value for name, value in asdict(self).items() if name != "classes"}

    def layout(self, layout: Layout) -> Layout:
        """How a table of new cases is read."""
        return layout

    def cohort_classes(self, cohort_labels: pd.Series) -> list[str]:
        """The labels that a saved model remembers, to recognise them in new cases."""
        return self.classes

    @abstractmethod
    def recognised(
        self, labels: pd.Series, cohort_classes: Sequence[str], findings: Findings
    ) -> pd.Series:
        """New cases' labels as a cohort's text. All are blank if the cases have none."""

    def labels(self, cohort_labels: pd.Series) -> pd.Series:
        return cohort_labels

    def labelled(self, samples: pd.DataFrame) -> pd.DataFrame:
        return samples.assign(label=self.labels(samples["label"]))

    @abstractmethod
    def encoded(self, labels: pd.Series) -> np.ndarray: ...

    @abstractmethod
    def groups(self, labels: pd.Series) -> pd.DataFrame:
        """Whether each case is in each of the named groups that describe a cohort."""

    def group_names(self, labels: pd.Series) -> pd.Series:
        """Each case's group, as a category. It is missing for a case that is in several."""
        groups = self.groups(labels)
        names = groups.idxmax(axis=1).where(groups.sum(axis=1) == 1)
        return names.astype(pd.CategoricalDtype(groups.columns))

    # Splitting

    def strata(self, encoded: np.ndarray) -> np.ndarray:
        """What each fold gets its share of."""
        return encoded

    def named_strata(self, labels: pd.Series) -> pd.Series:
        return pd.Series(self.strata(self.encoded(labels)), labels.index).astype(str)

    def required(self, labels: pd.Series) -> pd.DataFrame:
        """The groups without which no model can be fitted."""
        return self.groups(labels)

    # Fitting and predicting

    @property
    def outputs(self) -> list[str]:
        """The names of a model's logits."""
        return self.classes

    def prior_shift(self, encoded: np.ndarray) -> np.ndarray:
        """What the logits of a model of these training labels lack, for its class weights."""
        return np.zeros(len(self.outputs))

    @abstractmethod
    def calibrate(
        self,
        logits: np.ndarray,
        labels: np.ndarray,
        prior_shift: np.ndarray,
        target_sensitivity: float | None = None,
        patients: int | None = None,
    ) -> Calibrated:
        """Fit on patients whom the model was not fitted to. By default each case is one."""

    def carried_over(
        self, calibration: Calibrated, stand_in: np.ndarray, whole: np.ndarray, labels: np.ndarray
    ) -> Calibrated:
        """A calibration of stand-in logits, for the whole model. Both are given for a few cases."""
        return calibration

    def final_threshold(
        self, probabilities: np.ndarray, labels: np.ndarray, target_sensitivity: float | None = None
    ) -> float:
        """The saved model's threshold, from out-of-fold probabilities, if it has one."""
        raise NotImplementedError

    @abstractmethod
    def predictions(self, logits: np.ndarray, calibration: Calibrated) -> pd.DataFrame:
        """`predicted`, and the score columns."""

    @property
    def probability_columns(self) -> list[str]:
        return [f"p_{name}" for name in self.classes]

    @property
    def score_columns(self) -> list[str]:
        """The numbers in a row of predictions."""
        return self.probability_columns

    def has_prediction(self, rows: pd.DataFrame) -> pd.Series:
        """A case that has none of the model's values gets none."""
        return rows[self.score_columns].notna().all(axis=1)

    @property
    def ranked_columns(self) -> list[str]:
        """Those of them whose order alone makes the ranking metric."""
        return self.score_columns

    @abstractmethod
    def guess(self, labels: pd.Series) -> dict[str, Any]:
        """The row of predictions that knows only how common each of these labels is."""

    # Explaining

    def explained(self, logits: np.ndarray) -> np.ndarray:
        """The output that each case's explanation is about. It never follows the case's label."""
        return logits.argmax(axis=1)

    @property
    @abstractmethod
    def explained_in_words(self) -> str: ...

    def shap_classes(self, logits: np.ndarray) -> np.ndarray:
        """The output that SHAP values push toward."""
        return self.explained(logits)

    @property
    def shap_class_in_words(self) -> str:
        return self.explained_in_words

    @property
    def logit_unit(self) -> str:
        return "log-odds"

    def support(self, evidence: np.ndarray) -> np.ndarray:
        """From maps (images, outputs, h, w) of what each place adds, to where an output gains."""
        return evidence - np.median(evidence, axis=(2, 3), keepdims=True)

    # Words

    @property
    @abstractmethod
    def in_words(self) -> str:
        """What is predicted, to follow a count of cases in a sentence."""

    def counts_in_words(self, labels: pd.Series) -> str:
        return listed(f"{count} “{name}”" for name, count in self.groups(labels).sum().items())

    def call_in_words(self, call: Any) -> str:
        """A prediction or a label, in short."""
        return str(call)

    @abstractmethod
    def result_in_words(self, estimate: Estimate) -> str:
        """What a model did, to follow its name in a sentence."""

    @abstractmethod
    def calls_in_words(self, calibration: Calibrated) -> str:
        """How a saved model arrives at what it predicts."""

    @property
    @abstractmethod
    def calibration_in_words(self) -> tuple[str, str]:
        """What is calibrated, and with what."""

    def method_topics(self, rows: pd.DataFrame, target_sensitivity: float | None) -> dict[str, str]:
        """How the predictions came about. `rows` are the headline's."""
        return {}

    def remarks(self, estimate: Estimate) -> list[str]:
        return []
