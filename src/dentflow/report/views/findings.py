"""Several findings, each of which a case has or lacks."""

import pandas as pd

from dentflow.report.figures import ON_THE_DIAGONAL, curves
from dentflow.report.gallery import Lines, by_error
from dentflow.report.grid import Place, Selection
from dentflow.report.page import Page
from dentflow.report.performance import calibration_table, curve_rows
from dentflow.report.views.calls import CALL, FALSE_ALARM, LABEL, MISSED, OUTCOME
from dentflow.report.views.view import View
from dentflow.report.words import probability

_CURVES_IN_A_FIGURE = 8  # as many as there are colours


class FindingsView(View):
    terms = (
        *("macro_auc", "recall", "precision", "specificity", "macro_f1", "auc", "pr_auc", "brier"),
        *("calibration", "finding_call"),
    )
    gallery_words = "one row for those with each finding", "that finding"

    def sections(self, page: Page) -> None:
        results, target = self.results, self.results.target
        metrics = ("auc", "pr_auc", "recall", "specificity", "precision", "f1")
        page.section("Finding by finding")
        page.table(
            "per_class",
            self._class_table("Finding", metrics),
            f"{results.name(results.lead)}, by finding. Each has a threshold of its own.",
        )
        calls = self._calls()
        page.table(
            "calls",
            calls,
            "The calls of each finding (first seed). Each fold set its own thresholds.",
            selections=self._selections(calls),
        )
        calibration_table(page, results, target.classes)
        rows = curve_rows(results)
        has = target.groups(rows["label"])
        for number, start in enumerate(range(0, len(target.classes), _CURVES_IN_A_FIGURE)):
            names = target.classes[start : start + _CURVES_IN_A_FIGURE]
            page.figure(
                f"curves_{number + 1}" if number else "curves",
                curves(
                    {name: (has[name].to_numpy(), rows[f"p_{name}"].to_numpy()) for name in names}
                ),
                "Cases with each finding against those without (first seed). On the right, "
                f"{ON_THE_DIAGONAL}.",
            )

    def _calls(self) -> pd.DataFrame:
        target, rows = self.results.target, self.results.predictions().drop_duplicates("sample_id")
        has, called = (target.groups(rows[c])[target.classes] for c in ("label", "predicted"))
        counts = {
            "Found": has & called,
            "Missed": has & ~called,
            "False alarms": ~has & called,
            "Cleared": ~has & ~called,
        }
        table = pd.DataFrame({name: cases.sum() for name, cases in counts.items()})
        lowest = [rows.loc[called[name], f"p_{name}"].min() for name in target.classes]
        table["Lowest probability called"] = list(map(probability, lowest))
        return table.rename_axis("Finding").reset_index()

    def _selections(self, calls: pd.DataFrame) -> dict[Place, Selection]:
        """The cases that were found, missed and falsely called."""
        return {
            (row, column): {**self.tested, **selection}
            for row, name in enumerate(self.results.target.classes)
            for column, selection in enumerate(
                [
                    {LABEL: name, CALL: name},
                    {OUTCOME: f"{MISSED}: {name}"},
                    {OUTCOME: f"{FALSE_ALARM}: {name}"},
                ],
                start=1,
            )
            if calls.iat[row, column]
        }

    def center_scores(self) -> dict[str, tuple[str, ...]]:
        by_finding = {f"AUC of {name}": ("auc", name) for name in self.results.target.classes}
        return super().center_scores() | by_finding

    def gallery_lines(self, rows: pd.DataFrame) -> Lines:
        lines, groups = {}, self.results.target.groups(rows["label"])
        for output, name in enumerate(self.results.target.classes):
            if len(own := rows[groups[name]]):
                chances = own[f"p_{name}"]
                caption = "probability " + chances.map(probability)
                lines[name] = by_error(
                    own.assign(error=1 - chances, output=output, caption=caption)
                )
        return lines
