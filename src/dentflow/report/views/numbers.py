"""Estimated numbers."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from dentflow.evaluation.metrics import OVERALL
from dentflow.evaluation.scorer import Scorer
from dentflow.report.canvas import COLOURS, GREY, canvas
from dentflow.report.page import Page
from dentflow.report.views.view import View
from dentflow.targets.conformal import LEVEL

_BY_RANGE = ("mae", "bias", "coverage")
_REPLICATES = 1000
_AGREEMENT = 1.96  # standard deviations
_MOST_DOTS = 3000


class NumbersView(View):
    terms = ("mae", "rmse", "r2", "bias", "rank_correlation", "case_interval", "agreement")
    gallery_words = "one row for each range of the true value", "a higher value"
    limit = "Its errors and intervals hold for patients like these, within their range of values."

    def sections(self, page: Page) -> None:
        results, target = self.results, self.results.target
        rows = results.predictions().drop_duplicates("sample_id")
        errors = rows["predicted"] - rows["label"]
        limits = errors.mean() + _AGREEMENT * np.nan_to_num(errors.std()) * np.array([-1, 1])
        usual = results.rows("baseline", protocol=results.protocol, metric="mae")["estimate"].item()
        low, high = map(target.call_in_words, limits)
        page.section("Errors")
        page.text(
            f"Giving every case the median would be off by {target.call_in_words(usual)} on "
            f"average; {results.name(results.lead)} was off by "
            f"{target.call_in_words(results.estimate('mae'))}."
        )
        page.figure(
            "agreement",
            _agreement(rows, limits, target.logit_unit),
            f"A dot is a test case (first seed; at most {_MOST_DOTS:,}), and is orange if its "
            f"{LEVEL:.0%} interval missed the true value. On the right is a Bland–Altman plot, "
            f"with the bias and the 95% limits of agreement, {low} to {high}.",
        )
        page.table(
            "error_by_range",
            self._by_range(),
            f"Errors by the true value, with {results.level} intervals. Estimates lean towards the "
            "middle, so low values tend to be overestimated and high ones underestimated. The "
            f"{LEVEL:.0%} is promised for all cases together, not for each range.",
        )

    def _by_range(self) -> pd.DataFrame:
        results, rows = self.results, self.results.predictions()
        scorer, table = Scorer(results.target, _REPLICATES, level=results.interval_level), []
        for name, inside in results.target.groups(rows["label"]).items():
            scores = scorer.pooled(rows[inside])
            table.append(
                {"True value": name, "Cases": rows.loc[inside, "sample_id"].nunique()}
                | {
                    results.title(metric): results.cell(
                        scores[metric, OVERALL].interval(scorer.level), metric
                    )
                    for metric in _BY_RANGE
                }
            )
        return pd.DataFrame(table)


def _agreement(rows: pd.DataFrame, limits: np.ndarray, unit: str) -> Figure:
    figure, (against, differences) = canvas(9.2, 4, columns=2)
    dots = rows.sample(min(len(rows), _MOST_DOTS), random_state=0)
    true, estimate = dots["label"], dots["predicted"]
    held = true.between(dots["predicted_low"], dots["predicted_high"])
    style = {"s": 9, "c": np.where(held, *COLOURS[:2]), "alpha": 0.7, "linewidths": 0}
    against.scatter(true, estimate, **style)
    against.axline((true.mean(), true.mean()), slope=1, color=GREY, linestyle="--", linewidth=1)
    against.set(xlabel=f"True value ({unit})", ylabel=f"Estimate ({unit})")
    differences.scatter((true + estimate) / 2, estimate - true, **style)
    differences.axhline(limits.mean(), color=GREY, linewidth=1)
    for limit in limits:
        differences.axhline(limit, color=GREY, linestyle="--", linewidth=1)
    differences.set(xlabel=f"Mean of the two ({unit})", ylabel=f"Estimate − true value ({unit})")
    return figure
