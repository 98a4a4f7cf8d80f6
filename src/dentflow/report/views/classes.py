"""One class among several."""

import numpy as np
import pandas as pd

from dentflow.evaluation.decision import standardised_net_benefit
from dentflow.report.canvas import GREY, canvas, wrapped
from dentflow.report.figures import ON_THE_DIAGONAL, curves
from dentflow.report.gallery import Lines, class_lines
from dentflow.report.page import Page
from dentflow.report.performance import calibration_table, curve_rows
from dentflow.report.views.view import View
from dentflow.targets.exclusive import Unordered


class ClassesView(View):
    terms = (
        *("recall", "precision", "specificity", "macro_f1", "auc", "pr_auc", "mcc", "brier"),
        *("calibration", "call", "accuracy", "balanced_accuracy"),
    )
    gallery_words = "one row for each true class", "the call named below the picture"
    limit = "Its probabilities hold for patients like these, with the same class shares."

    @property
    def drawn(self) -> list[str]:
        assert isinstance(self.results.target, Unordered)
        return self.results.target.drawn_classes

    def sections(self, page: Page) -> None:
        results = self.results
        table = self._class_table("Class", ("precision", "recall", "f1", "pr_auc", "auc"))
        page.section("Class by class")
        page.table("per_class", table, f"{results.name(results.lead)}, by class.")
        self._confusion_figure(page)
        calibration_table(page, results, self.drawn)
        rows = curve_rows(results)
        sides = {
            c: ((rows["label"] == c).to_numpy(), rows[f"p_{c}"].to_numpy()) for c in self.drawn
        }
        page.figure(
            "curves",
            curves(sides),
            f"Each class against the rest (first seed). On the right, {ON_THE_DIAGONAL}.",
        )

    def center_scores(self) -> dict[str, tuple[str, ...]]:
        target = self.results.target
        overall = {self.results.title(name): (name,) for name in (target.primary_metric, "mcc")}
        return overall | {f"Recall of {label}": ("recall", label) for label in target.classes}

    def gallery_lines(self, rows: pd.DataFrame) -> Lines:
        return class_lines(rows, self.results.target.classes)

    def decision_section(self, page: Page, methods: list[dict[str, str]]) -> None:
        if len(self.drawn) > 1:
            return
        (positive,), thresholds = self.drawn, np.linspace(0.01, 0.99, 99)
        results = self.results
        figure, (axes,) = canvas(7.5, 3.8)
        for method in methods:
            rows = curve_rows(results, **method)
            truth = (rows["label"] == positive).to_numpy()
            if not truth.any():
                return
            benefit = standardised_net_benefit(truth, rows[f"p_{positive}"].to_numpy(), thresholds)
            axes.plot(thresholds, benefit, label=wrapped(results.name(method), 32))
        rows = results.predictions()
        truth = (rows["label"] == positive).to_numpy()
        everyone = standardised_net_benefit(truth, np.ones(len(truth)), thresholds)
        axes.plot(thresholds, everyone, color=GREY, linestyle="--", label="Treat all")
        axes.axhline(0, color=GREY, linewidth=1, label="Treat none")
        axes.set(
            xlim=(0, 1),
            ylim=(-0.1, 1.02),
            xlabel="Risk at which one would act",
            ylabel="Standardised net benefit",
        )
        figure.legend(loc="outside right upper", fontsize=8)
        page.section("Decision curves")
        page.figure(
            "decision_curves",
            figure,
            "A model is of use at the risks where its line lies above both grey ones. "
            "This holds for patients with the same share of the outcome as these.",
        )
