"""What a `signature` study did, for a methods section."""

from dentflow.arms.arm import Arm
from dentflow.common.words import listed
from dentflow.report.methods import Topics, feature_topics, grids_in_words
from dentflow.report.results import StudyResults
from dentflow.studies.signature.sections import (
    is_by_class,
)


def signature_topics(results: StudyResults, arms: list[Arm]) -> Topics:
    selection = results.study.selection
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
        **arms[0].describe(results.target),
    }
