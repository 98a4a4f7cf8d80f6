"""What a `fusion` study did, for a methods section."""

from dentflow.arms.arm import Arm
from dentflow.common.results import stored_settings
from dentflow.common.words import listed
from dentflow.radiomics.recipe import Recipe
from dentflow.report.methods import Topics, extraction_in_words, grids_in_words
from dentflow.report.network_methods import network_topics
from dentflow.report.results import StudyResults
from dentflow.studies.fusion.sections import (
    drawn_methods,
)


def fusion_topics(results: StudyResults, arms: list[Arm]) -> Topics:
    study = results.study
    masks = study.masks
    reductions = {
        "kbest": f"the {study.k_best} features with the highest ANOVA F",
        "pca": f"PCA to {study.pca_variance:.0%} of the variance",
        "none": "no reduction",
    }
    recipe = Recipe(**stored_settings(next(results.lead_files("masks"))[0]))
    topics = network_topics(results) | {
        "segmentation": f"The Grad-CAM map of {results.target.explained_in_words}, scaled to "
        f"0..1 and cut at {masks.threshold:g}, gave a mask; it was unreliable if under "
        f"{masks.min_area:.0%} of the image or over {masks.max_border:.0%} of its border, and "
        "then gave a flag and blanks.",
        "extraction": "Radiomic features of the original pixels in the mask were "
        f"{extraction_in_words(recipe)}, and joined to the network's pooled embedding.",
        "reduction": f"We tried {listed(reductions[how] for how in study.reductions)}.",
        "classifiers": f"The classifiers were {grids_in_words(study)}.",
        **arms[0].describe(results.target),
        **arms[-1].describe(results.target),
        "explanation": "Grad-CAM and SHAP values explained the predictions.",
    }
    if drawn_methods(results):
        topics["drawn"] = (
            "The radiomics, fusion and blend arms were repeated with radiomics from the drawn "
            "masks."
        )
    if study.tta:
        topics["tta"] = (
            f"With test-time augmentation, the embeddings of the image and of "
            f"its views ({listed(study.tta_views)}) were averaged."
        )
    if study.ensembles:
        ensembles = listed(" + ".join(members) for members in study.ensembles)
        topics["ensembles"] = f"Ensembles joined the vectors of {ensembles}."
    if study.permutations:
        topics["robustness"] = (
            f"A test with {study.permutations} label permutations among patients was "
            "conditional on the trained networks."
        )
    return topics
