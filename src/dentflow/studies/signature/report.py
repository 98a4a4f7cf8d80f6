"""The `signature` study's report."""

from functools import cached_property

import pandas as pd

from dentflow.cohort.feature_columns import radiomic_columns
from dentflow.report.methods import Topics
from dentflow.report.page import Page
from dentflow.report.study import StudyReport
from dentflow.studies.signature.methods import signature_topics
from dentflow.studies.signature.path_section import lasso_path_section
from dentflow.studies.signature.rad_score import FinalCases, RadScore, fit_rad_scores
from dentflow.studies.signature.rad_score_section import rad_score_section, rad_score_topics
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
        lasso_path_section(page, self.results, self.final_cases)
        super().explanation_sections(page)
        rad_score_section(page, self.results, self.final_cases, self.rad_scores)
        overlays_section(page, self.results)

    def model_topics(self) -> Topics:
        topics = signature_topics(self.results, self.arms)
        return topics | rad_score_topics(self.final_cases, self.rad_scores)

    @cached_property
    def final_cases(self) -> FinalCases:
        return FinalCases.of(self.results)

    @cached_property
    def rad_scores(self) -> list[RadScore]:
        return fit_rad_scores(self.final_cases)
