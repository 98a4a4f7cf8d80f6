"""Every arm and variant of one fusion fold. Grids are tuned on its validation patients."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dentflow.classifiers.classifier import Classifier, best_candidate
from dentflow.classifiers.learners import Cases, Grid, fit_candidates
from dentflow.classifiers.preparation import Preparation
from dentflow.classifiers.variants import cnn_variant, variant_name
from dentflow.evaluation.predictions import prediction_rows
from dentflow.studies.fitted import Fitted
from dentflow.studies.fold import Fold
from dentflow.studies.vectors import Members, fusion_table
from dentflow.targets.calibration import Calibration


@dataclass(frozen=True)
class FusionFitter:
    arms: list[str]
    reductions: list[str]
    grids: Sequence[tuple[str, Grid]]  # each classifier with its grid
    k_best: int
    pca_variance: float
    tta: bool
    zero_fill: bool
    target_sensitivity: float | None
    seed: int

    def fit_arms(self, members: Members, fold: Fold) -> list[Fitted]:
        """The headline comes first."""
        views = {tta: fusion_table(members, tta, self.zero_fill) for tta in self._tta_options}
        is_embedding = views[False].columns.str.contains(r"embedding_\d+$")
        wanted = {"fusion": slice(None), "embedding": is_embedding, "radiomics": ~is_embedding}
        fits: list[Fitted] = []
        for arm in self.arms:
            own = {False: views[False]} if arm == "radiomics" else views
            fits += self._fit(arm, {tta: t.loc[:, wanted[arm]] for tta, t in own.items()}, fold)
        return fits

    def cnn_predictions(self, members: Members, fold: Fold) -> Iterator[pd.DataFrame]:
        """The network's own head, with the same views and calibration as its rivals."""
        ((described, radiomics),) = members.values()
        for tta in self._tta_options:
            logits = described.averaged_logits if tta else described.logits
            validation, test = (
                logits[radiomics.index.get_indexer(p.index)] for p in (fold.validation, fold.test)
            )
            rows = prediction_rows(
                list(fold.test.index), test, self._calibrate(validation, fold), fold.classes
            )
            yield rows.assign(arm="cnn", variant=cnn_variant(tta))

    @property
    def _tta_options(self) -> list[bool]:
        return [True, False] if self.tta else [False]

    def _calibrate(self, logits: np.ndarray, fold: Fold) -> Calibration:
        labels = fold.validation["label"].to_numpy()
        return fold.target.calibrate(logits, labels, fold.log_prevalence, self.target_sensitivity)

    def _fit(self, arm: str, views: dict[bool, pd.DataFrame], fold: Fold) -> Iterator[Fitted]:
        train, labels = views[False].loc[fold.train.index], fold.train["label"].to_numpy()
        weights = np.exp(-fold.log_prevalence)[labels] / len(fold.classes)
        whole = Preparation.fit(train)
        fitted: dict[tuple[str, ...], Any] = {}  # with few columns, `kbest` is the same as `none`
        for reduction in self.reductions:
            preparation = whole.reduced(reduction, train, labels, self.k_best, self.pca_variance)
            cases = Cases(preparation(train), labels, weights)
            for name, grid in self.grids:
                same = (name, *preparation.names)
                if same not in fitted:
                    fitted[same] = fit_candidates(name, cases, grid, self.seed)
                for tta, table in views.items():
                    validation = preparation(table.loc[fold.validation.index])
                    logits = [model.logits(validation) for _, model in fitted[same]]
                    best = best_candidate(logits, fold.validation["label"].to_numpy())
                    point, model = fitted[same][best]
                    yield Fitted(
                        arm,
                        variant_name(reduction, name, tta),
                        Classifier(preparation, model),
                        self._calibrate(logits[best], fold),
                        point,
                        table.loc[fold.test.index],
                    )
