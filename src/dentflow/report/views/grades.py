"""Ordered grades."""

from dentflow.report.figures import ON_THE_DIAGONAL, curves
from dentflow.report.page import Page
from dentflow.report.performance import curve_rows
from dentflow.report.views.view import View


class GradesView(View):
    terms = ("kappa", "cut", "rps", "recall", "precision", "macro_f1", "auc", "accuracy")
    gallery_words = "one row for each true grade", "a higher grade"

    def sections(self, page: Page) -> None:
        results, target = self.results, self.results.target
        table = self._class_table("Grade", ("precision", "recall", "f1", "auc"))
        table.iloc[0, -1] = ""  # every case reaches the lowest grade
        page.section("Grade by grade")
        page.table("per_class", table, f"{results.name(results.lead)}, by grade.")
        self._confusion_figure(
            page, " The further a cell lies from the diagonal, the more it costs in weighted kappa."
        )
        rows = curve_rows(results)
        places, chances = target.encoded(rows["label"]), rows[target.probability_columns].to_numpy()
        cuts = {
            f"{grade} or higher": (places >= place, chances[:, place:].sum(axis=1))
            for place, grade in enumerate(target.classes)
            if places.min() < place <= places.max()
        }
        if cuts:
            page.figure(
                "curves",
                curves(cuts),
                "Each grade and all higher ones against the lower (first seed). On the right, "
                f"{ON_THE_DIAGONAL}.",
            )
