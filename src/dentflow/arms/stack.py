"""One model for each source, and a weighted sum of their logits."""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from dentflow.arms.arm import Arm, Fit
from dentflow.arms.features import Features
from dentflow.arms.learning import learning_of
from dentflow.arms.parts import Part, fit_part
from dentflow.arms.saved import CLASSIFIER_FILE, SavedModel
from dentflow.arms.weighing import Weighing
from dentflow.classifiers.classifier import shap_rows
from dentflow.classifiers.committee import Committee
from dentflow.classifiers.cross_fitted import as_explained
from dentflow.classifiers.gain import Gain
from dentflow.classifiers.models import Explained, Linear
from dentflow.classifiers.preparation import Preparation
from dentflow.classifiers.ranks import RankedPreparation
from dentflow.cnn.vectors import FROZEN, LAST_LAYER, NETWORK
from dentflow.common.arrays import load_parts, save_parts
from dentflow.common.files import content_hash
from dentflow.evaluation.names import PART_NAMES
from dentflow.splits.fold import Fold
from dentflow.targets.target import Target

# The network's expected share of the whole image's weight grows with its training cases.
_MOST_NETWORK_SHARE, _CASES_FOR_HALF = 0.6, 200
_EXPLAINED_COLUMNS = 50
_NOVELTY_COLUMNS = 100


@dataclass(frozen=True)
class StackFit(Fit):
    parts: list[Part]
    weighing: Weighing
    records: list[dict[str, Any]] = field(default_factory=list)

    @property
    def needed_columns(self) -> dict[str, list[str] | None]:
        preparations = [part.preparation for part in self.parts if part.preparation]
        return {name: each.levels.get(name) for each in preparations for name in each.columns}

    @property
    def image_heads(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """What the whole image adds to the blend, as linear functions of its vectors."""
        heads: dict[str, tuple[np.ndarray, np.ndarray]] = {}
        for part in self.parts:
            if part.name in (FROZEN, NETWORK) and isinstance(part.model, Linear):
                weights = self.weighing.factors[part.name] * part.model.weights
                heads[part.name] = weights, part.model.centre
        for part in self.parts:
            if part.gain and isinstance(part.model, Linear):  # at the usual gain of 1
                weights, centre = heads[FROZEN]
                added = self.weighing.factors[part.name] * part.model.weights[: len(centre)]
                heads[FROZEN] = weights + added, centre
        return heads

    def logits(self, features: Features, cases: pd.Index) -> np.ndarray:
        return self.weighing({part.name: part.logits(features, cases) for part in self.parts})


@dataclass(frozen=True, kw_only=True)
class Stack(Arm[StackFit]):
    """The arms of one fold share their parts' fits."""

    kind = "stack"

    parts: list[str] = field(default_factory=list)
    seed: int = 0

    @property
    def variant(self) -> str:
        return "plain"

    def fit(self, features: Features, fold: Fold) -> StackFit:
        fitted = [
            features.once(("part", name), partial(fit_part, name, features, fold, self.seed))
            for name in self.parts
        ]
        held_out = {part.name: result.held_out for part, result in fitted}
        learning = learning_of(fold.target)(fold.without_validation(), self.seed)
        whole, target = learning.fold, fold.target
        network_share = _MOST_NETWORK_SHARE * len(fold.train) / (len(fold.train) + _CASES_FOR_HALF)
        weighing, logits = learning.weigh(held_out, network_share, rival=FROZEN)
        of_all_parts = weighing(held_out)
        by_all = ~np.isnan(of_all_parts[:, 0])
        # A sensitivity can only be promised from scores that all parts had a say in.
        rows = by_all if self.target_sensitivity else ~np.isnan(logits[:, 0])
        calibration = whole.calibrate(logits[rows], whole.train[rows], self.target_sensitivity)
        calibration = target.carried_over(
            calibration, logits[by_all], of_all_parts[by_all], learning.labels[by_all]
        )
        shares = weighing.shares(held_out)
        records = [
            {
                "part": part.name,
                "weight": shares[part.name],
                "inputs": len(part.preparation.names) if part.preparation else 0,
                "chosen": ", ".join(f"{name} {value:.3g}" for name, value in result.tuned.items()),
            }
            for part, result in fitted
        ]
        return StackFit(target, calibration, [part for part, _ in fitted], weighing, records)

    def logits(self, fit: StackFit, features: Features, cases: pd.Index) -> np.ndarray:
        return fit.logits(features, cases)

    def explain(self, fit: StackFit, features: Features, cases: pd.Index) -> pd.DataFrame:
        """The leading columns. Each image part, and all other columns, count as one feature."""
        if cases.empty or not fit.needed_columns:
            return super().explain(fit, features, cases)
        toward = fit.target.shap_classes(fit.logits(features, cases))
        columns, values, usual = [], [], {}
        sums: dict[str, Any] = {}
        for part in fit.parts:
            shap, usual[part.name] = _pushes(part, features, cases)
            moved = (fit.weighing.factors[part.name] * shap)[np.arange(len(cases)), :, toward]
            names = part.preparation.names if part.preparation else []
            of_image, of_columns = np.split(moved, [moved.shape[1] - len(names)], axis=1)
            if of_image.size:
                name = PART_NAMES[FROZEN if part.gain else part.name]
                sums[name] = sums.get(name, 0) + of_image.sum(axis=1)
            if part.preparation:
                own_units = part.preparation.in_own_units(features.columns.loc[cases])
                columns.append(pd.DataFrame(of_columns, cases, names))
                values.append(pd.DataFrame(own_units, cases, names))
        # Two parts may read one column.
        pushes = pd.concat(columns, axis=1).T.groupby(level=0, sort=False).sum().T
        leading = pushes.abs().mean().nlargest(_EXPLAINED_COLUMNS).index
        if len(leading) < pushes.shape[1]:
            sums["all other columns"] = pushes.drop(columns=leading).sum(axis=1)
        pushes = pushes[leading].assign(**sums)
        base = as_explained(fit.weighing(usual), fit.target.objective)
        own = pd.concat(values, axis=1)
        own_values = own.loc[:, ~own.columns.duplicated()].reindex(columns=pushes.columns)
        outputs = np.array(fit.target.outputs)[toward]
        return shap_rows(
            pushes, own_values.to_numpy(), outputs, base[toward], fit.target.logit_unit
        )

    def coordinates(self, fit: StackFit, features: Features, cases: pd.Index) -> np.ndarray:
        if LAST_LAYER in features.vectors:
            return features.vectors[LAST_LAYER].of(cases)
        models: list[Any] = [part.model for part in fit.parts]
        importance = np.concatenate([np.abs(model.weights).sum(axis=1) for model in models])
        inputs = np.hstack([part.inputs(features, cases) for part in fit.parts])
        return inputs[:, np.argsort(-importance, kind="stable")[:_NOVELTY_COLUMNS]]

    def tuning(self, fit: StackFit) -> list[dict[str, Any]]:
        return [{"arm": self.name, "variant": self.variant} | record for record in fit.records]

    def describe(self, target: Target) -> dict[str, str]:
        what, how = target.calibration_in_words
        calibrated = f"{what} were calibrated with {how}, on training patients"
        if len(self.parts) == 1:
            return {"calibration": f"{calibrated} left out in turn."}
        return {
            "ensembles": "The parts' outputs were summed, with weights that were fitted on "
            "training patients whom they had not seen, and shrunk towards a fixed prior.",
            "calibration": f"{calibrated} scored by the parts that had not seen them.",
        }

    def save(self, fit: StackFit, folder: Path, saved: SavedModel) -> None:
        stored: dict[str, Any] = {part.name: part.model for part in fit.parts}
        stored |= {f"{p.name}_columns": p.preparation for p in fit.parts if p.preparation}
        stored |= {f"{part.name}_gain": part.gain for part in fit.parts if part.gain}
        save_parts(folder / CLASSIFIER_FILE, weighing=fit.weighing, **stored)
        checksums = saved.checksums | {CLASSIFIER_FILE: content_hash(folder / CLASSIFIER_FILE)}
        super().save(fit, folder, replace(saved, checksums=checksums))

    @classmethod
    def load(cls, folder: Path, saved: SavedModel) -> tuple[Self, StackFit]:
        fit = Fit.of_saved(saved)
        types = [Weighing, Linear, Committee, Preparation, RankedPreparation, Gain]
        stored = load_parts(folder / CLASSIFIER_FILE, types)
        names = list(stored["weighing"].factors)
        parts = [
            Part(name, stored[name], stored.get(f"{name}_columns"), stored.get(f"{name}_gain"))
            for name in names
        ]
        return cls(parts=names), StackFit(fit.target, fit.calibration, parts, stored["weighing"])


def _pushes(part: Part, features: Features, cases: pd.Index) -> Explained:
    """Its SHAP values. Those of an image alone come as their sum, to spare the memory."""
    if part.preparation:
        return part.model.explain(part.inputs(features, cases))
    assert isinstance(part.model, Linear)
    usual = part.model.logits(part.model.centre)
    return (part.logits(features, cases) - usual)[:, None], usual
