"""The cross-validated logistic LASSO, by coordinate descent on glmnet's λ path.

A CV fold is a weighting of the cases, so all folds share one matrix and go down the path together.
They do so in single precision, which keeps a large table in the processor's cache, and whose
rounding is far below the tolerance.
"""

import numpy as np

from dentflow.selection.vectors import add_scaled, dot, kernel, standardised

PATH_LENGTH = 100
PATIENCE = 10
TOLERANCE = 1e-7
_LEAST_PROBABILITY = 1e-5
_MOST_ROUNDS, _MOST_SWEEPS = 50, 1000
_MOST_LOGIT_STEP = 4.0
_MOMENTUM = 0.95


@kernel
def cross_validated_lasso(
    features: np.ndarray,
    outcome: np.ndarray,
    copies: np.ndarray,
    folds: np.ndarray,
    patience: int,
) -> np.ndarray:
    """The coefficients of the standardised features, at the λ with the least CV deviance."""
    features = standardised(features, copies)
    path = lambda_path(features, outcome, copies)
    best = np.argmin(held_out_deviances(features, outcome, copies, folds, path, patience))
    return coefficient_path(features, outcome, copies, path[: best + 1])[best]


@kernel
def held_out_deviances(
    features: np.ndarray,
    outcome: np.ndarray,
    copies: np.ndarray,
    folds: np.ndarray,
    path: np.ndarray,
    patience: int,
) -> np.ndarray:
    """The CV deviance at each λ, until `patience` steps after the least so far."""
    count = folds.max() + 1
    weights = np.empty((count, len(outcome)))
    for fold in range(count):
        weights[fold] = copies * (folds != fold)
        weights[fold] /= weights[fold].sum()
    scales = np.empty((count, len(features)))  # a penalty factor stands in for standardising anew
    norms, squares = np.empty_like(scales), features * features
    for fold in range(count):
        for j in range(len(features)):
            mean_square = dot(squares[j], weights[fold])
            norms[fold, j] = np.sqrt(mean_square)
            variance = mean_square - dot(features[j], weights[fold]) ** 2
            scales[fold, j] = np.sqrt(variance) if variance > 1e-10 else np.inf

    coefficients, logits = np.zeros((count, len(features))), np.zeros((count, len(outcome)))
    deviances, single = np.zeros(len(path)), features.astype(np.float32)
    ceilings = np.full((count, len(features)), np.inf)
    earlier = np.zeros_like(coefficients)
    for step in range(len(path)):
        for fold in range(count):
            penalties = path[step] * scales[fold]
            distance = _carry_on(
                single, weights[fold], earlier[fold], coefficients[fold], logits[fold]
            )
            add_scaled(ceilings[fold], distance / 4, norms[fold])
            descend(
                single,
                outcome,
                weights[fold],
                penalties,
                coefficients[fold],
                logits[fold],
                TOLERANCE,
                ceilings[fold],
                norms[fold],
            )
            deviances[step] += _held_out_deviance(logits[fold], outcome, copies, folds, fold)
        if step - np.argmin(deviances[: step + 1]) >= patience:
            return deviances[: step + 1]
    return deviances


@kernel
def _carry_on(
    features: np.ndarray,
    weights: np.ndarray,
    earlier: np.ndarray,
    coefficients: np.ndarray,
    logits: np.ndarray,
) -> float:
    """Repeat most of the path's last step, which is a good guess at the next one. `earlier` keeps
    where it began. Returns how far the logits moved."""
    moved = np.zeros(len(logits), features.dtype)
    for j, value in enumerate(coefficients):
        step, earlier[j] = _MOMENTUM * (value - earlier[j]), value
        if value * (value + step) > 0:
            coefficients[j] += step
            add_scaled(moved, step, features[j])
    add_scaled(logits, 1.0, moved)
    return np.sqrt((weights * moved * moved).sum())


@kernel
def coefficient_path(
    features: np.ndarray, outcome: np.ndarray, copies: np.ndarray, path: np.ndarray
) -> np.ndarray:
    """The coefficients (step, feature). The last are the most exact, since they are chosen from."""
    coefficients, logits = np.zeros((len(path), len(features))), np.zeros(len(outcome))
    weights, single = copies / copies.sum(), features.astype(np.float32)
    ceilings, norms = np.full(len(features), np.inf), np.sqrt((features**2 * weights).sum(axis=1))
    for step in range(1, len(path)):  # at the path's start all coefficients are 0
        coefficients[step] = coefficients[step - 1]
        penalties = np.full(len(features), path[step])
        tolerance = TOLERANCE / 1000 if step == len(path) - 1 else TOLERANCE
        descend(
            single,
            outcome,
            weights,
            penalties,
            coefficients[step],
            logits,
            tolerance,
            ceilings,
            norms,
        )
    return coefficients


@kernel
def lambda_path(features: np.ndarray, outcome: np.ndarray, copies: np.ndarray) -> np.ndarray:
    share = copies / copies.sum()
    residual, largest = share * (outcome - dot(share, outcome)), 1e-12
    for row in features:
        largest = max(largest, abs(dot(row, residual)))
    smallest = 1e-2 if copies.sum() < len(features) else 1e-4
    return largest * smallest ** np.linspace(0, 1, PATH_LENGTH)


@kernel
def descend(
    features: np.ndarray,
    outcome: np.ndarray,
    weights: np.ndarray,
    penalties: np.ndarray,
    coefficients: np.ndarray,
    logits: np.ndarray,
    tolerance: float,
    ceilings: np.ndarray,
    norms: np.ndarray,
) -> None:
    """Move `coefficients` and `logits` (which carry the intercept) to the optimum.

    The weights add up to 1. Each round solves the quadratic model on the active features,
    in the features' own precision. `ceilings` keeps a bound on each feature's slope from call to
    call, so that those far from entering are not read; `norms` are their weighted lengths.
    """
    cases = len(outcome)
    curvature, residual = np.empty(cases, features.dtype), np.empty(cases, features.dtype)
    moved = np.empty(cases, features.dtype)
    for _ in range(_MOST_ROUNDS):
        for i in range(cases):
            p = 1 / (1 + np.exp(-logits[i]))
            curvature[i] = weights[i] * max(p * (1 - p), _LEAST_PROBABILITY)
            residual[i] = weights[i] * (outcome[i] - p)
        active, count = np.empty(len(features), np.int64), 0
        for j in range(len(features)):
            if coefficients[j] == 0 and ceilings[j] > penalties[j]:
                ceilings[j] = abs(dot(features[j], residual))
            if coefficients[j] != 0 or ceilings[j] > penalties[j]:
                active[count] = j
                count += 1
        active = active[:count]
        before = coefficients[active]
        after = before.copy()
        moved[:] = _solve_quadratic(
            features, active, curvature, residual, penalties, after, tolerance
        )
        for at in range(count):
            add_scaled(moved, after[at] - before[at], features[active[at]])

        longest, change, distance = 0.0, 0.0, 0.0
        for i in range(cases):
            change += curvature[i] * moved[i] ** 2
            distance += weights[i] * moved[i] ** 2
            longest = max(longest, abs(moved[i]) if weights[i] > 0 else 0.0)
        length = min(1.0, _MOST_LOGIT_STEP / longest)  # the quadratic model only holds nearby
        add_scaled(logits, length, moved)
        # By Cauchy and Schwarz, since a probability moves by at most a quarter of its logit.
        add_scaled(ceilings, length * np.sqrt(distance) / 4, norms)
        coefficients[active] = after if length == 1 else before + length * (after - before)
        if change**2 < tolerance / 100:  # Newton's error is the square of its last step
            break


@kernel
def _solve_quadratic(
    features: np.ndarray,
    active: np.ndarray,
    curvature: np.ndarray,
    residual: np.ndarray,
    penalties: np.ndarray,
    values: np.ndarray,
    tolerance: float,
) -> float:
    """Coordinate descent on `values`, in place. Returns the change of the intercept."""
    total = curvature.sum()
    intercept = residual.sum() / total
    add_scaled(residual, -intercept, curvature)
    # Centring each feature on the curvature keeps the intercept at its optimum throughout.
    means, heights = np.empty(len(active), features.dtype), np.empty(len(active))
    for at in range(len(active)):
        row = features[active[at]]
        means[at] = dot(row, curvature) / total
        mean, height = means[at], row.dtype.type(0)
        for i in range(len(row)):
            height += curvature[i] * (row[i] - mean) * (row[i] - mean)
        heights[at] = max(height, 1e-12)
    for _ in range(_MOST_SWEEPS):
        largest = 0.0
        for at in range(len(active)):
            row, mean = features[active[at]], means[at]
            pull = dot(row, residual) + heights[at] * values[at]
            new = np.sign(pull) * max(abs(pull) - penalties[active[at]], 0.0) / heights[at]
            step = new - values[at]
            if step != 0:
                factor = row.dtype.type(step)
                for i in range(len(row)):
                    residual[i] -= factor * curvature[i] * (row[i] - mean)
                values[at] = new
                intercept -= step * means[at]
                largest = max(largest, heights[at] * step * step)
        if largest < tolerance:
            break
    return intercept


@kernel
def _held_out_deviance(
    logits: np.ndarray, outcome: np.ndarray, copies: np.ndarray, folds: np.ndarray, fold: int
) -> float:
    total = 0.0
    for i in range(len(outcome)):
        if folds[i] == fold:
            right = 1 / (1 + np.exp(-logits[i] if outcome[i] else logits[i]))
            total -= copies[i] * np.log(min(max(right, _LEAST_PROBABILITY), 1 - _LEAST_PROBABILITY))
    return 2 * total
