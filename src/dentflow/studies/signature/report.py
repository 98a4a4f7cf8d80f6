"""The `signature` study's report."""

import pandas as pd

from dentflow.cohort.feature_columns import radiomic_columns
from dentflow.report.methods import Topics
from dentflow.report.page import Page
from dentflow.report.study import StudyReport
from dentflow.studies.signature.methods import signature_topics
from dentflow.studies.signature.sections import (
    classifiers_section,
    overlays_section,
    selection_section,
)


class SignatureReport(StudyReport):
    leak = (
        "SMOTE and selection saw all patients before cross-validation, and the LASSO's own folds "
        "split a bootstrap's copies of a patient (radiomics alone)"
    )

    def first_findings(self) -> list[str]:
        kept = self.results.rows("selection", protocol="final")["selected"]
        size = f"The final signature has {kept.sum()} of the {len(kept)} features."
        by_fold = self.results.rows("selection", protocol=self.results.protocol).groupby("fold")
        if empty := int((~by_fold["selected"].any()).sum()):
            size += f" In {empty} of {by_fold.ngroups} folds the signature was empty."
        return [*super().first_findings(), size]

    def selected_features(self) -> pd.DataFrame:
        chosen = self.results.rows("selection", protocol="final", selected=True)["feature"]
        return radiomic_columns(self.results.table("features"))[list(chosen)]

    def drawn_methods(self) -> list[dict[str, str]]:
        others = (
            self.results.lead | {"model": name} for name in self.results.study.classifiers[1:]
        )
        return [*super().drawn_methods(), *others]

    def score_sections(self, page: Page) -> None:
        super().score_sections(page)
        classifiers_section(page, self.results)

    def explanation_sections(self, page: Page) -> None:
        selection_section(page, self.results)
        super().explanation_sections(page)
        overlays_section(page, self.results)

    def model_topics(self) -> Topics:
        return signature_topics(self.results, self.arms)
