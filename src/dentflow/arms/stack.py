"""One model for each source, and a weighted sum of their logits."""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from dentflow.arms.arm import Arm, Fit
from dentflow.arms.features import Features
from dentflow.arms.parts import Part, fit_part
from dentflow.arms.saved import CLASSIFIER_FILE, SavedModel
from dentflow.arms.weighing import Weighing, weigh
from dentflow.classifiers.classifier import shap_rows
from dentflow.classifiers.committee import Committee
from dentflow.classifiers.cross_fitted import contrast
from dentflow.classifiers.models import Linear
from dentflow.classifiers.ranks import RankedPreparation
from dentflow.cnn.vectors import FROZEN, LAST_LAYER, NETWORK
from dentflow.common.arrays import load_parts, save_parts
from dentflow.common.files import content_hash
from dentflow.evaluation.names import PART_NAMES
from dentflow.splits.fold import Fold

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
        return {
            part.name: (self.weighing.factors[part.name] * part.model.weights, part.model.centre)
            for part in self.parts
            if part.name in (FROZEN, NETWORK) and isinstance(part.model, Linear)
        }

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
        whole, target = fold.without_validation(), fold.target
        labels, prevalence = whole.train["label"].to_numpy(), whole.log_prevalence
        network_share = _MOST_NETWORK_SHARE * len(fold.train) / (len(fold.train) + _CASES_FOR_HALF)
        weighing, logits = weigh(held_out, labels, prevalence, network_share, rival=FROZEN)
        # A sensitivity can only be promised from scores that all parts had a say in.
        needed = weighing(held_out) if self.target_sensitivity else logits
        rows = ~np.isnan(needed[:, 0])
        calibration = target.calibrate(
            logits[rows], labels[rows], prevalence, self.target_sensitivity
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
        each_case = np.arange(len(cases))
        columns, values, sums, usual = [], [], {}, {}
        for part in fit.parts:
            factor = fit.weighing.factors[part.name]
            if part.preparation:
                shap, usual[part.name] = part.model.explain(part.inputs(features, cases))
                names, table = part.preparation.names, features.columns.loc[cases]
                columns.append(pd.DataFrame(factor * shap[each_case, :, toward], cases, names))
                values.append(pd.DataFrame(part.preparation.in_own_units(table), cases, names))
            else:
                assert isinstance(part.model, Linear)
                usual[part.name] = part.model.logits(part.model.centre)
                moved = part.logits(features, cases) - usual[part.name]
                sums[PART_NAMES[part.name]] = factor * moved[each_case, toward]
        pushes = pd.concat(columns, axis=1)
        leading = pushes.abs().mean().nlargest(_EXPLAINED_COLUMNS).index
        if len(leading) < pushes.shape[1]:
            sums["all other columns"] = pushes.drop(columns=leading).sum(axis=1)
        pushes = pushes[leading].assign(**sums)
        base = contrast(fit.weighing(usual))
        own_values = pd.concat(values, axis=1).reindex(columns=pushes.columns).to_numpy()
        classes = np.array(fit.target.classes)[toward]
        return shap_rows(pushes, own_values, classes, base[toward], Linear.unit)

    def coordinates(self, fit: StackFit, features: Features, cases: pd.Index) -> np.ndarray:
        if LAST_LAYER in features.vectors:
            return features.vectors[LAST_LAYER].of(cases)
        models: list[Any] = [part.model for part in fit.parts]
        importance = np.concatenate([np.abs(model.weights).sum(axis=1) for model in models])
        inputs = np.hstack([part.inputs(features, cases) for part in fit.parts])
        return inputs[:, np.argsort(-importance, kind="stable")[:_NOVELTY_COLUMNS]]

    def tuning(self, fit: StackFit) -> list[dict[str, Any]]:
        return [{"arm": self.name, "variant": self.variant} | record for record in fit.records]

    def describe(self) -> dict[str, str]:
        calibrated = "calibrated with a scale and class biases, on training patients"
        if len(self.parts) == 1:
            return {"calibration": f"Probabilities were {calibrated} left out in turn."}
        weighed = f"Each part was {calibrated} whom it had not been fitted to."
        return {
            "ensembles": f"{weighed} The parts' logits were summed, with weights that were fitted "
            "on the same scores and shrunk towards a fixed prior.",
            "calibration": "The sum was calibrated again, on patients scored by the parts that had "
            "not seen them.",
        }

    def save(self, fit: StackFit, folder: Path, saved: SavedModel) -> None:
        stored: dict[str, Any] = {part.name: part.model for part in fit.parts}
        stored |= {f"{p.name}_columns": p.preparation for p in fit.parts if p.preparation}
        save_parts(folder / CLASSIFIER_FILE, weighing=fit.weighing, **stored)
        checksums = saved.checksums | {CLASSIFIER_FILE: content_hash(folder / CLASSIFIER_FILE)}
        super().save(fit, folder, replace(saved, checksums=checksums))

    @classmethod
    def load(cls, folder: Path, saved: SavedModel) -> tuple[Self, StackFit]:
        fit = Fit.of_saved(saved)
        types = [Weighing, Linear, Committee, RankedPreparation]
        stored = load_parts(folder / CLASSIFIER_FILE, types)
        names = list(stored["weighing"].factors)
        parts = [Part(name, stored[name], stored.get(f"{name}_columns")) for name in names]
        return cls(parts=names), StackFit(fit.target, fit.calibration, parts, stored["weighing"])
