"""What a `fusion` study did, for a methods section."""

import pandas as pd

from dentflow.arms.arm import Arm
from dentflow.common.layout import UNRELIABLE
from dentflow.common.results import stored_settings
from dentflow.common.words import listed
from dentflow.radiomics.recipe import Recipe
from dentflow.report.column_methods import classifiers_in_words, extraction_in_words
from dentflow.report.methods import Topics
from dentflow.report.network_methods import network_topics
from dentflow.report.results import StudyResults
from dentflow.studies.fusion.sections import drawn_methods


def fusion_topics(results: StudyResults, arms: list[Arm]) -> Topics:
    study = results.study
    topics = network_topics(results) | _mask_topics(results)
    if study.tta:
        views = listed(view.replace("_", " ") for view in study.tta_views)
        topics["tta"] = (
            "With test-time augmentation (tta), the embeddings of the image and of its views "
            f"({views}) were averaged."
        )
    if study.ensembles:
        ensembles = listed(" + ".join(members) for members in study.ensembles)
        topics["ensembles"] = f"Ensembles joined the vectors of {ensembles}."
    topics |= {
        "reduction": _reductions(results),
        "classifiers": classifiers_in_words(
            results, study.classifiers, "on its validation patients"
        ),
        **arms[0].describe(results.target),
        "arms": "Classifiers were also fitted to the embedding alone, to the radiomics alone, and "
        "to the fusion without the check of the masks.",
        **arms[-1].describe(results.target),
    }
    if drawn_methods(results):
        topics["drawn"] = (
            "The radiomics, fusion and blend arms were repeated with radiomics from the drawn "
            "masks."
        )
    topics["explanation"] = "Grad-CAM explained the networks, and SHAP values the classifier."
    if study.permutations:
        topics["robustness"] = (
            f"A ridge classifier on the fusion features was tested against {study.permutations:,} "
            "permutations of the labels among patients. The networks were not trained again, so "
            "that test is conditional on them."
        )
    return topics


def _mask_topics(results: StudyResults) -> Topics:
    masks, files = results.study.masks, list(results.lead_files("masks"))
    flags = pd.concat(
        pd.read_parquet(path, columns=["sample_id", UNRELIABLE]).merge(tested)
        for path, tested in files
    )[UNRELIABLE]
    fill = "zeros" if masks.zero_fill else "the training cases' medians"
    return {
        "segmentation": f"The Grad-CAM map of {results.target.explained_in_words}, scaled to "
        f"0..1 and cut at {masks.threshold:g}, gave a mask. A mask was unreliable if it could not "
        f"be measured, or covered under {masks.min_area:.0%} of the image or over "
        f"{masks.max_border:.0%} of its border. That held for {flags.sum():,.0f} of the "
        f"headline's {len(flags):,} test cases.",
        "extraction": "Radiomic features of the original pixels in the mask were "
        f"{extraction_in_words(Recipe(**stored_settings(files[0][0])))}, and joined to the "
        "network's pooled embedding (the fusion).",
        "missing": f"The rule for an unreliable mask was to give it a flag, and {fill} as its "
        "features.",
    }


def _reductions(results: StudyResults) -> str:
    study, tuning = results.study, results.rows("tuning", arm="fusion")
    inputs = tuning.groupby(tuning["variant"].str.partition("+")[0])["inputs"].max()
    best = f"the {study.k_best} features with the highest ANOVA F (kbest)"
    if inputs.get("kbest", 0) < study.k_best:
        best = f"all features, since they were fewer than the {study.k_best} to be kept (kbest)"
    kept = {
        "kbest": best,
        "pca": f"the principal components for {study.pca_variance:.0%} of the variance (pca)",
        "none": "all features (none)",
    }
    in_turn = ", in turn," if len(study.reductions) > 1 else ""
    return f"The classifiers got{in_turn} {listed(kept[how] for how in study.reductions)}."
