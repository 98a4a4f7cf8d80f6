"""Stepwise logistic regression by AIC, in both directions, from the full set.

Most moves are ruled out without a fit: one Newton step gives a point of the dual problem, whose
value is a lower bound on the move's deviance. So the result is that of fitting every move.
"""

import numpy as np

from dentflow.selection.vectors import add_scaled, dot, kernel, standardised

_RIDGE = 1e-6  # keeps collinear features and perfect separation finite, and changes little else
_MOST_NEWTON_STEPS = 100
_AIC_PER_FEATURE = 2.0


@kernel
def stepwise_aic(features: np.ndarray, outcome: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """Return whether each feature is in the model at which no move lowers the AIC."""
    design = np.ones((len(features) + 1, len(outcome)))
    design[1:] = standardised(features, copies)
    inside, values = np.ones(len(design), np.bool_), np.zeros(len(design))
    deviance = _fit(design, inside, values, outcome, copies)
    while True:
        estimates, bounds, starts = _foresee(design, inside, values, outcome, copies)
        best, least, best_values, best_deviance = 0, deviance - 1e-7, values, deviance
        for j in np.argsort(estimates[1:], kind="mergesort") + 1:
            charge = -_AIC_PER_FEATURE if inside[j] else _AIC_PER_FEATURE
            if bounds[j] + charge > least + 1e-3:
                continue
            inside[j] = not inside[j]
            fitted = _fit(design, inside, starts[j], outcome, copies)
            inside[j] = not inside[j]
            if fitted + charge < least:
                best, least, best_values, best_deviance = j, fitted + charge, starts[j], fitted
        if best == 0:
            return inside[1:]
        inside[best] = not inside[best]
        values, deviance = best_values, best_deviance


@kernel
def _foresee(
    design: np.ndarray,
    inside: np.ndarray,
    values: np.ndarray,
    outcome: np.ndarray,
    copies: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each move: its likely change of AIC, a bound on its deviance, and a warm start."""
    used = np.flatnonzero(inside)
    logits = _logits(design, values)
    p = 1 / (1 + np.exp(-logits))
    curvature, residual = copies * p * (1 - p), copies * (outcome - p)
    entropy = _deviance(logits, 0 * values, outcome, copies) / 2 + dot(residual, logits)
    factor = _hessian_factor(design, used, curvature)
    estimates, bounds = np.zeros(len(design)), np.zeros(len(design))
    starts = np.empty((len(design), len(design)))
    for j in range(1, len(design)):
        step = np.zeros(len(design))
        if inside[j]:
            step[used] = _solve(factor, (used == j) * 1.0)
            estimates[j] = values[j] ** 2 / step[j] - _AIC_PER_FEATURE
            step *= -values[j] / step[j]
        else:
            weighted = curvature * design[j]
            overlap = np.array([dot(weighted, design[k]) for k in used])
            step[used] = -_solve(factor, overlap)
            height = max(dot(weighted, design[j]) + dot(overlap, step[used]), 0.0) + _RIDGE
            slope = dot(residual, design[j])
            estimates[j] = _AIC_PER_FEATURE - slope**2 / height
            step[j] = 1
            step *= slope / height
        starts[j] = values + step
        if inside[j]:
            starts[j, j] = 0
        moved = _logits(design, step)
        overshoot = 1.0  # how far the step would push a probability out of 0..1
        for i in range(len(p)):
            overshoot = max(overshoot, moved[i] * p[i], moved[i] * (p[i] - 1))
        # For a dropped feature, part of the step is a dual point too.
        if inside[j] or overshoot == 1:
            dual = values + step / overshoot
            gain = _least_entropy_gain(p, logits, curvature, moved / overshoot)
            bounds[j] = 2 * (entropy + gain) - _RIDGE * dot(dual, dual)
    return estimates, bounds, starts


@kernel
def _fit(
    design: np.ndarray,
    inside: np.ndarray,
    values: np.ndarray,
    outcome: np.ndarray,
    copies: np.ndarray,
) -> float:
    """Damped Newton steps on `values`, in place. Returns the deviance."""
    used, logits = np.flatnonzero(inside), _logits(design, values)
    deviance = _deviance(logits, values, outcome, copies)
    if deviance > 2 * np.log(2) * copies.sum():  # near separation, a warm start can be far off
        values[:], logits[:], deviance = 0, 0, 2 * np.log(2) * copies.sum()
    step = np.zeros(len(design))
    for _ in range(_MOST_NEWTON_STEPS):
        p = 1 / (1 + np.exp(-logits))
        residual = copies * (outcome - p)
        gradient = np.array([dot(design[j], residual) - _RIDGE * values[j] for j in used])
        step[used] = _solve(_hessian_factor(design, used, copies * p * (1 - p)), gradient)
        expected, moved, length = dot(step[used], gradient), _logits(design, step), 1.0
        while length > 1e-9:
            trial = _deviance(logits + length * moved, values + length * step, outcome, copies)
            if trial <= deviance + 1e-10:
                add_scaled(values, length, step)
                add_scaled(logits, length, moved)
                deviance = trial
                break
            length /= 2
        if expected < 1e-7 or length <= 1e-9:
            break
    return deviance


@kernel
def _logits(design: np.ndarray, values: np.ndarray) -> np.ndarray:
    logits = np.zeros(design.shape[1])
    for j in range(len(design)):
        if values[j] != 0:
            add_scaled(logits, values[j], design[j])
    return logits


@kernel
def _deviance(
    logits: np.ndarray, values: np.ndarray, outcome: np.ndarray, copies: np.ndarray
) -> float:
    total = 0.0
    for i in range(len(logits)):
        wrong = -logits[i] if outcome[i] else logits[i]
        total += copies[i] * (max(wrong, 0.0) + np.log(1 + np.exp(-abs(wrong))))
    return 2 * total + _RIDGE * dot(values, values)


@kernel
def _least_entropy_gain(
    p: np.ndarray, logits: np.ndarray, curvature: np.ndarray, moved: np.ndarray
) -> float:
    """A lower bound, without logarithms, for when each p goes to q = p + p (1 - p) `moved`.

    The gain is a linear term less the divergence of q from p. That is at most χ², and less where
    the entropy's curvature, which is convex, is much the same at p and at q.
    """
    total = 0.0
    for i in range(len(p)):
        variance_ratio = (1 + (1 - p[i]) * moved[i]) * (1 - p[i] * moved[i])
        share_of_chi_square = 1 / 3 + 1 / (6 * max(variance_ratio, 0.25))
        total -= curvature[i] * moved[i] * (logits[i] + share_of_chi_square * moved[i])
    return total


@kernel
def _hessian_factor(design: np.ndarray, used: np.ndarray, curvature: np.ndarray) -> np.ndarray:
    """The Cholesky factor. At these sizes a call to LAPACK costs more than the work."""
    factor = np.zeros((len(used), len(used)))
    for a in range(len(used)):
        weighted = curvature * design[used[a]]
        for b in range(a + 1):
            rest = dot(weighted, design[used[b]]) - dot(factor[a, :b], factor[b, :b])
            factor[a, b] = np.sqrt(max(rest, 0.0) + _RIDGE) if a == b else rest / factor[b, b]
    return factor


@kernel
def _solve(factor: np.ndarray, right: np.ndarray) -> np.ndarray:
    result = right.copy()
    for a in range(len(result)):
        result[a] = (result[a] - dot(factor[a, :a], result[:a])) / factor[a, a]
    for a in range(len(result) - 1, -1, -1):
        result[a] /= factor[a, a]
        add_scaled(result[:a], -result[a], factor[a, :a])
    return result
