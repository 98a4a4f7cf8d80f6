"""The section with the LASSO path."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from dentflow.classifiers.preparation import Preparation
from dentflow.common.words import counted
from dentflow.report.canvas import COLOURS, GREY, canvas
from dentflow.report.page import Page
from dentflow.report.results import StudyResults
from dentflow.selection.path import LassoPath, lasso_path
from dentflow.selection.stages import Resamples
from dentflow.splits.protocols import FINAL
from dentflow.studies.signature.nomogram import in_lines
from dentflow.studies.signature.rad_score import FinalCases

_DASHES = ["-", "--", ":", "-."]


def lasso_path_section(page: Page, results: StudyResults, cases: FinalCases) -> None:
    selection, candidates = results.study.selection, results.rows("selection", protocol=FINAL)
    if selection.min_icc:
        candidates = candidates[candidates["icc"] >= selection.min_icc]
    if len(cases.classes) > 2 or candidates.empty:
        return
    table = cases.radiomic[list(candidates["feature"])]
    cohort = Resamples(Preparation.fit(table)(table), cases.labels, cases.patients, 0)
    path = lasso_path(cohort, selection.max_correlation, selection.lasso_folds)
    names = table.columns[path.kept]
    chosen = names[path.coefficients[path.best] != 0]
    caption = (
        f"Stage 1 run once, with no bootstrap, on the final fit's {cases.patient_count:,} "
        f"patients: {counted(len(names), 'feature', 'features')} passed the Spearman filter. The "
        f"dashed line marks the least {path.folds.max() + 1}-fold deviance, where the LASSO keeps "
        f"{len(chosen)}. The signature comes from the bootstraps, and not from this path."
    )
    if cases.signature:
        caption += (
            f" Of its {counted(len(cases.signature), 'feature', 'features')}, this one fit keeps "
            f"{chosen.isin(cases.signature).sum()}."
        )
    if dropped := len(set(cases.signature) - set(names)):
        caption += (
            f" The filter dropped {dropped} of them here, for a stronger one that is like it."
        )
    page.figure("lasso_path", _path_figure(path, names, cases.signature), caption)


def _path_figure(path: LassoPath, names: pd.Index, signature: list[str]) -> Figure:
    named = {name: in_lines(name, 60) for name in signature if name in names}
    lines = sum(label.count("\n") + 1 for label in named.values())
    figure, (shrinking, deviance) = canvas(9.2, 3.6 + 0.1 * lines, columns=2)
    penalties, others = np.log(path.penalties), path.coefficients[:, ~names.isin(signature)]
    greys = shrinking.plot(penalties, others[:, others.any(axis=0)], color="0.78", linewidth=0.6)
    legend = []
    for number, (name, label) in enumerate(named.items()):
        dashes = _DASHES[number // len(COLOURS) % len(_DASHES)]
        coefficients = path.coefficients[:, names.get_loc(name)]
        legend += [(*shrinking.plot(penalties, coefficients, linestyle=dashes), label)]
    legend += [(line, "Not in the signature") for line in greys[:1]]
    deviance.plot(penalties, path.deviances, ".-")
    for axes in (shrinking, deviance):
        axes.axvline(penalties[path.best], color=GREY, linestyle="--", linewidth=1)
        axes.set(xlabel="Penalty, ln λ")
    shrinking.set(title="Coefficients", ylabel="Log-odds for a standard deviation")
    deviance.set(title="Cross-validation", ylabel="Mean deviance")
    if legend:
        figure.legend(*zip(*legend, strict=True), loc="outside lower center", ncols=2, fontsize=8)
    return figure
