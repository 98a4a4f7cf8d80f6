"""The `signature` study's report."""

import pandas as pd

from dentflow.cohort.feature_columns import radiomic_columns
from dentflow.common.words import listed
from dentflow.report.methods import Topics, feature_topics, grids_in_words
from dentflow.report.page import Page
from dentflow.report.study import StudyReport
from dentflow.studies.signature.sections import (
    classifiers_section,
    is_by_class,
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
        results, selection = self.results, self.results.study.selection
        topics = feature_topics(results)
        if clinical := results.cohort.clinical_columns:
            topics["clinical"] = (
                f"The clinical columns were {listed(clinical)}. What radiomics add to them was "
                "tested with a logistic regression on both sides."
            )
        if selection.min_icc:
            topics["reliability"] = (
                f"Features with an ICC(2,1) under {selection.min_icc:g}, over masks grown, shrunk "
                "and shifted by a voxel, were dropped."
            )
        by_class = ""
        if is_by_class(results):
            by_class = " This ran for each class against the rest, and the sets were joined."
        return topics | {
            "reduction": f"In each of {selection.bootstraps} patient bootstraps, features with a "
            f"Spearman correlation over {selection.max_correlation:g} with a stronger one were "
            f"dropped, and a logistic LASSO was fitted at the least {selection.lasso_folds}-fold "
            f"deviance. Features chosen in over {selection.min_frequency:.0%} entered "
            f"{selection.bootstraps} bootstraps of stepwise regression by AIC. Its commonest set "
            "was taken if it clearly led (sign test), and otherwise the features chosen in over "
            f"half.{by_class}",
            "classifiers": f"The classifiers were {grids_in_words(results.study)}, with up to "
            f"{selection.inner_folds} inner folds.",
            **self.arms[0].describe(results.target),
        }
