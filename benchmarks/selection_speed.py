"""One bootstrap of both stages against R and against scikit-learn with statsmodels, one core each.
Then the whole selection at ten times the rows. Give R's Rscript, with glmnet, as --rscript."""

import subprocess
import time
import warnings

import numpy as np
import pandas as pd
import statsmodels.api as sm
from generated import correlated_features
from harness import ROOT, arguments, best_time, one_core, show
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import PredefinedSplit
from sklearn.preprocessing import scale

from dentflow.selection import BootstrapSelector
from dentflow.selection.lasso import lambda_path
from dentflow.selection.stages import Resamples

STAGE_TWO_FEATURES = 26


def ours(resamples, count=100):
    """Seconds for a bootstrap of each stage, and stage 2's input."""
    chosen = np.mean([resamples.lasso(number, 0.8, 10) for number in range(count)], axis=0)
    candidates = np.argsort(-chosen)[:STAGE_TWO_FEATURES]
    resamples.stepwise(0, candidates)
    stages = (lambda n: resamples.lasso(n, 0.8, 10), lambda n: resamples.stepwise(n, candidates))
    return [
        best_time(lambda s=stage: list(map(s, range(count))), 1) / count for stage in stages
    ], candidates


def drawn(resamples, count):
    draws = [resamples.draw(1, number, 10) for number in range(count)]
    rows = [np.arange(len(copies)).repeat(copies.astype(int)) for copies, _ in draws]
    return np.array(rows), np.array(
        [folds[own] for own, (_, folds) in zip(rows, draws, strict=True)]
    )


def in_r(options, cases, outcome, candidates, rows, folds):
    options.work.mkdir(parents=True, exist_ok=True)
    for name, values in {
        "x": cases,
        "y": outcome,
        "candidates": candidates,
        "rows": rows,
        "folds": folds,
    }.items():
        np.savetxt(options.work / f"{name}.csv", values, delimiter=",")
    command = [options.rscript, ROOT / "benchmarks" / "selection_reference.R", options.work]
    return list(map(float, subprocess.check_output(command).split()))


def sklearn_stage_one(cases, outcome, folds):
    rho, kept = np.abs(spearmanr(cases, outcome).statistic), []
    for feature in np.argsort(-rho[-1, :-1]):
        if (rho[feature, kept] <= 0.8).all():
            kept.append(feature)
    cases = scale(cases[:, kept])
    path = lambda_path(np.ascontiguousarray(cases.T), outcome * 1.0, np.ones(len(cases)))
    search = {
        "cv": PredefinedSplit(folds),
        "scoring": "neg_log_loss",
        "solver": "liblinear",
        "l1_ratios": [1],
    }
    LogisticRegressionCV(Cs=1 / (path * len(cases)), **search).fit(cases, outcome)


def statsmodels_stage_two(cases, outcome):
    def aic(chosen):
        return (
            sm.Logit(outcome, np.c_[np.ones(len(cases)), cases[:, sorted(chosen)]]).fit(disp=0).aic
        )

    current = set(range(cases.shape[1]))
    while aic(best := min((current ^ {j} for j in range(cases.shape[1])), key=aic)) < aic(current):
        current = best


def in_python(cases, outcome, candidates, rows, folds):
    stages = (
        lambda: [
            sklearn_stage_one(cases[r], outcome[r], f) for r, f in zip(rows, folds, strict=True)
        ],
        lambda: [statsmodels_stage_two(cases[r][:, candidates], outcome[r]) for r in rows],
    )
    with warnings.catch_warnings(action="ignore"):
        return [best_time(stage, 1) / len(rows) for stage in stages]


def stages(options):
    liver = pd.read_csv(options.data / "feature-tables" / "WORC-Liver.csv.gz", index_col="ID")
    tables = {
        "Generated, 279×206": correlated_features(279),
        "WORC-Liver, 186×1015": (
            liver.drop(columns="Target").to_numpy(),
            liver["Target"].to_numpy(),
        ),
        "Generated, 2790×206": correlated_features(2790),
    }
    with one_core():
        for number, (name, (cases, outcome)) in enumerate(tables.items()):
            resamples = Resamples(cases, outcome, np.arange(len(outcome)), 0)
            times, (seconds, candidates) = {}, ours(resamples)
            times["dentflow"] = seconds
            if options.rscript:
                times["R"] = in_r(
                    options, cases, outcome, candidates, *drawn(resamples, 5 if number else 20)
                )
            if number == 0:
                times["scikit-learn"] = in_python(cases, outcome, candidates, *drawn(resamples, 4))
            table = 1000 * pd.DataFrame(times, ["stage 1", "stage 2"]).T
            show(
                f"{name}, ms a bootstrap",
                table.assign(ratio=table.sum(axis=1) / table.loc["dentflow"].sum()),
            )


@one_core()
def growth(bootstraps=40, rounds=3):
    """The sizes take turns and are timed by CPU time, so that other work sways neither."""
    tables = {rows: correlated_features(rows) for rows in (279, 2790)}
    seconds = dict.fromkeys(tables, np.inf)
    for _ in range(rounds):
        for rows, table in tables.items():
            started = time.process_time()
            BootstrapSelector(bootstraps).fit(*table)
            seconds[rows] = min(seconds[rows], time.process_time() - started)
    best = 1000 * pd.Series(seconds) / bootstraps
    show(
        "Both stages by rows, ms a bootstrap", pd.DataFrame({"ms": best, "ratio": best / best[279]})
    )


if __name__ == "__main__":
    stages(arguments(__doc__, rscript=""))
    growth()
