"""The jobs that follow a `fusion` study's networks."""

import posixpath
from dataclasses import asdict, dataclass
from typing import Any

from dentflow.arms.saved import WEIGHTS_FILE
from dentflow.common.methods import Run
from dentflow.common.paths import PIXELS_FOLDER
from dentflow.jobs.fits import MaskFeatures, NetworkFeatures, Permute
from dentflow.jobs.job import File
from dentflow.jobs.networks import Embed
from dentflow.radiomics.recipe import make_recipe
from dentflow.studies.fits import CLASSIFIERS, NETWORKS, FitPlan
from dentflow.studies.networks import Trained

MASK_CLASSES = ("firstorder", "glcm", "glrlm", "gldm", "ngtdm", "shape2D")
_PERMUTATIONS_PER_JOB = 125


@dataclass(frozen=True)
class Member:
    """One backbone's part of a fold's fusion vector."""

    network: Trained
    features: NetworkFeatures

    def weights_from(self, run: Run) -> str:
        """Where its weights are published, from the folder of a classifier's model."""
        weights = self.network.run.folder(NETWORKS) / WEIGHTS_FILE
        return posixpath.relpath(weights, run.folder(CLASSIFIERS))


def mask_recipe(fits: FitPlan) -> dict[str, Any]:
    return asdict(make_recipe(fits.cohort.settings.radiomics, {}, MASK_CLASSES))


def plan_member(
    fits: FitPlan, network: Trained, masks: dict[str, Any], recipe: dict[str, Any]
) -> Member:
    run, backbone = network.run, network.backbone
    cases, title = fits.cases(run.protocol, run.fold), fits.title(run)
    embed = Embed(
        title=title,
        size=backbone.size,
        weights=network.weights,
        activations=backbone.activations,
        test_time_views=backbone.test_time_views,
        cases=cases,
    )
    embedded = fits.add(embed).output("described.npz")
    measure = MaskFeatures(
        title=title,
        size=fits.cohort.thousands,
        embedded=embedded,
        cases=cases,
        pixels=File(fits.cohort.caches / PIXELS_FOLDER),
        target=fits.target,
        masks=masks,
        also_unchecked=fits.is_reported(run.protocol),
        recipe=recipe,
    )
    radiomics = fits.add(measure).output("radiomics.parquet")
    fits.publish(run.folder(NETWORKS) / "radiomics.parquet", radiomics)
    if fits.is_explained(run):
        fits.by_fold[f"maps of {run.model}"][run.fold] = embedded
    if fits.leads(run):
        fits.by_fold["masks"][run.fold] = radiomics
    return Member(network, NetworkFeatures(embedded, radiomics))


def plan_permutations(
    fits: FitPlan, members: dict[Run, Member], count: int, zero_fill: bool
) -> None:
    leading = [run for run in members if fits.leads(run)]
    numbers = range(count + 1)  # the first is the true labels
    for start in numbers[::_PERMUTATIONS_PER_JOB] if count else ():
        job = Permute(
            title=fits.title(f"from {start}"),
            size=fits.cohort.thousands,
            samples=fits.cohort.samples_file,
            target=fits.target,
            folds=[fits.cases(run.protocol, run.fold) for run in leading],
            networks=[members[run].features for run in leading],
            numbers=list(numbers[start : start + _PERMUTATIONS_PER_JOB]),
            zero_fill=zero_fill,
            seed=fits.seed,
        )
        fits.parts["permutations"].append(fits.add(job).output("permutations.json"))
