"""Both stages as a scikit-learn selector."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import ClassifierTags, Tags, check_random_state
from sklearn.utils._param_validation import Interval
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from dentflow.selection.stages import Resamples, select


class BootstrapSelector(SelectorMixin, BaseEstimator):
    """Stability selection for a binary outcome, in two stages of `n_bootstraps` each.

    Stage 1 drops features whose Spearman correlation with a stronger one is over `max_correlation`,
    fits a `cv`-fold LASSO, and keeps the features chosen in more than `min_frequency` of the
    bootstraps. Stage 2 runs stepwise regression by AIC on those. Its commonest set wins if it
    clearly leads; otherwise the features that it chose in over half do.

    After `fit`: `support_`, `lasso_frequency_`, `stepwise_frequency_`, `clear_lead_`, and `sets_`,
    which lists stage 2's (feature indices, count), commonest first.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_bootstraps": [Interval(Integral, 1, None, closed="left")],
        "n_jobs": [Integral, None],
        "random_state": ["random_state"],
        "max_correlation": [Interval(Real, 0, 1, closed="right")],
        "cv": [Interval(Integral, 2, None, closed="left")],
        "min_frequency": [Interval(Real, 0, 1, closed="left")],
    }

    def __init__(
        self,
        n_bootstraps: int = 1000,
        n_jobs: int | None = 1,
        random_state: Any = 0,
        *,
        max_correlation: float = 0.8,
        cv: int = 10,
        min_frequency: float = 0.5,
    ) -> None:
        self.n_bootstraps = n_bootstraps
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.max_correlation = max_correlation
        self.cv = cv
        self.min_frequency = min_frequency

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` names each row's patient, where a patient can have several."""
        self._validate_params()
        X, y = validate_data(self, X, y, dtype=np.float64)
        if (kind := type_of_target(y, input_name="y", raise_unknown=True)) != "binary":
            raise ValueError(f"Only binary classification is supported; y is {kind}.")
        classes, outcome = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError("y has one class; selection needs two.")
        groups = np.arange(len(y)) if groups is None else np.asarray(groups)
        check_consistent_length(y, groups)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        selection = select(
            Resamples(X, outcome, groups, seed),
            self.n_bootstraps,
            float(self.max_correlation),
            self.cv,
            self.min_frequency,
            effective_n_jobs(self.n_jobs),
        )
        self.support_, self.sets_, self.clear_lead_ = (
            selection.support,
            selection.sets,
            selection.clear_lead,
        )
        self.lasso_frequency_ = selection.lasso_frequency
        self.stepwise_frequency_ = selection.stepwise_frequency
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags
