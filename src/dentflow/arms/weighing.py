"""How much each part of a blend counts, from scores of patients whom it was not fitted to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dentflow.targets.blend import blend, fit_linear_weights, fit_weights
from dentflow.targets.calibration import against_zero, fit_calibration

# Parts err in different places, so their calibrated logits can count for a little more than one.
_PRIOR_TOTAL = 1.1
_PRIOR_SPREAD = 0.25
# A part that only a few patients can judge stays close to what is expected of it.
_SPREAD_ON_FEW = 0.3


@dataclass(frozen=True)
class Weighing:
    """The blend is `offset` plus each part's logits times its factor, or one for each output."""

    factors: dict[str, Any]
    offset: np.ndarray

    def __call__(self, logits: Mapping[str, np.ndarray]) -> np.ndarray:
        parts = [np.array(factor) * logits[name] for name, factor in self.factors.items()]
        return np.sum(parts, axis=0) + self.offset

    def shares(self, logits: Mapping[str, np.ndarray]) -> dict[str, float]:
        """How far each part moves the blend from case to case, as a share of all."""
        spreads = {
            name: np.linalg.norm(factor * np.nanstd(logits[name], axis=0))
            for name, factor in self.factors.items()
        }
        return {name: float(each / (sum(spreads.values()) or 1)) for name, each in spreads.items()}


def weigh(
    held_out: Mapping[str, np.ndarray],
    labels: np.ndarray,
    log_prevalence: np.ndarray,
    late_share: float,
    rival: str,
) -> tuple[Weighing, np.ndarray]:
    """Also returns each case's logits from those parts that did not see it.

    Parts with a score for every case are weighed first, on all of them. One that has only some
    joins after that, on those, and is expected to take `late_share` of its `rival`'s weight.
    """

    def calibrated(weighing: Weighing, rows: np.ndarray, spread: float = 1) -> Weighing:
        fit = fit_calibration(weighing(held_out)[rows], labels[rows], log_prevalence, spread)
        return _summed([weighing], [fit.scale], fit.biases - log_prevalence)

    def joined(parts: list[Weighing], rows: np.ndarray, shares: Sequence[float]) -> Weighing:
        logits, prior = [part(held_out)[rows] for part in parts], _PRIOR_TOTAL * np.array(shares)
        return _summed(parts, fit_weights(logits, labels[rows], prior, _PRIOR_SPREAD).tolist())

    scored = {name: ~np.isnan(logits[:, -1]) for name, logits in held_out.items()}
    alone = {name: Weighing({name: 1.0}, np.zeros_like(log_prevalence)) for name in held_out}
    everyone = np.ones(len(labels), bool)
    early = [calibrated(alone[name], everyone) for name in held_out if scored[name].all()]
    late = [name for name in held_out if not scored[name].all()]
    if len(early) > 1:
        early = [calibrated(joined(early, everyone, [1 / len(early)] * len(early)), everyone)]
    if not late:
        return early[0], early[0](held_out)
    (name,), rows = late, scored[late[0]]
    weighing = calibrated(alone[name], rows, _SPREAD_ON_FEW)
    if not early:
        return weighing, weighing(held_out)
    late_share *= early[0].shares(held_out)[rival]
    weighing = joined([*early, weighing], rows, [1 - late_share, late_share])
    return weighing, np.where(rows[:, None], weighing(held_out), early[0](held_out))


def weigh_findings(
    held_out: Mapping[str, np.ndarray], labels: np.ndarray, late_share: float, rival: str
) -> tuple[Weighing, np.ndarray]:
    """Each finding is weighed by itself, as a pair of classes."""
    weighings, logits = [], []
    for index, has in enumerate(labels.T):
        pairs = {name: against_zero(each[:, index]) for name, each in held_out.items()}
        log_prevalence = np.log(np.bincount(has) / len(has))
        weighing, of_pair = weigh(pairs, has, log_prevalence, late_share, rival)
        weighings.append(weighing)
        logits.append(np.diff(of_pair))
    factors = {name: [each.factors[name] for each in weighings] for name in weighings[0].factors}
    offset = np.concatenate([np.diff(each.offset) for each in weighings])
    return Weighing(factors, offset), np.hstack(logits)


def weigh_numbers(
    held_out: Mapping[str, np.ndarray], values: np.ndarray, late_share: float, rival: str
) -> tuple[Weighing, np.ndarray]:
    """As `weigh`, by least squares. The logits leave out a late part, unless it is the only one."""
    mean = values.mean()

    def joined(parts: list[Weighing], rows: np.ndarray, shares: Sequence[float]) -> Weighing:
        estimates = np.stack([part(held_out)[rows, 0] for part in parts])
        weights = fit_linear_weights(estimates - mean, values[rows] - mean, np.array(shares))
        return _summed(parts, weights.tolist(), mean * (1 - weights.sum()))

    scored = {name: ~np.isnan(logits[:, 0]) for name, logits in held_out.items()}
    early = [Weighing({name: 1.0}, np.zeros(1)) for name in held_out if scored[name].all()]
    if len(early) > 1:
        early = [joined(early, np.ones(len(values), bool), [1 / len(early)] * len(early))]
    if not (late := [name for name in held_out if not scored[name].all()]):
        return early[0], early[0](held_out)
    (name,), rows = late, scored[late[0]]
    weighing = Weighing({name: 1.0}, np.mean(values[rows, None] - held_out[name][rows], axis=0))
    if not early:
        return weighing, weighing(held_out)
    late_share *= early[0].shares(held_out)[rival]
    return joined([*early, weighing], rows, [1 - late_share, late_share]), early[0](held_out)


def _summed(
    parts: Sequence[Weighing], weights: Sequence[float], shift: np.ndarray | float = 0.0
) -> Weighing:
    weighted = list(zip(parts, weights, strict=True))
    factors = {name: w * factor for part, w in weighted for name, factor in part.factors.items()}
    return Weighing(factors, blend([part.offset for part in parts], np.array(weights)) + shift)
