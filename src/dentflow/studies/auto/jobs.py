"""The jobs of an `auto` study."""

import posixpath
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from dentflow.arms.arm import Arm
from dentflow.arms.learning import learning_of
from dentflow.arms.parts import JOINT, RADIOMICS
from dentflow.arms.plain import PlainArm
from dentflow.arms.saved import WEIGHTS_FILE, weights_files
from dentflow.cnn.settings import FineTuning
from dentflow.cnn.vectors import FROZEN, NETWORK, REGION
from dentflow.common.methods import Run
from dentflow.common.paths import PIXELS_FOLDER, slug
from dentflow.jobs.fits import Classify, ClassifyAuto, Columns, Explain
from dentflow.jobs.job import File
from dentflow.jobs.networks import FineTune, Pool
from dentflow.jobs.plan import Step
from dentflow.sources.contents import usable_masks
from dentflow.sources.pooled import CONVNEXT, DENSENET, LAYERS, PooledBackbones
from dentflow.sources.radiomics import MaskRadiomics
from dentflow.sources.source import Source
from dentflow.studies.fits import CLASSIFIERS, NETWORKS, FitPlan

ArmsOf = Callable[[list[str], Run], list[Arm]]
NETWORK_BACKBONE, NETWORK_END = CONVNEXT.pretrained, "stages.2.blocks.4"
MAPS_PER_FOLD = 30


def plan_on_columns(fits: FitPlan, source: Source, parts: list[str], arms_of: ArmsOf) -> None:
    columns = source.plan(fits.cohort)
    for run in fits.runs:
        fits.add_column_fit(Classify, run, arms_of(parts, run), source, columns)
    fits.add_plain(PlainArm(), columns=columns)


def plan_on_radiographs(
    fits: FitPlan, source: PooledBackbones, clinical: list[str], arms_of: ArmsOf
) -> None:
    cohort = fits.cohort
    has_masks, notes = usable_masks(cohort)
    fits.notes += notes
    frozen, vectors = replace(source, regions=has_masks).plan(cohort)
    fits.weights |= {f"{NETWORKS}/{slug(n)}/pretrained.safetensors": f for n, f in frozen.items()}
    parts = [FROZEN, NETWORK, *([REGION, RADIOMICS] if has_masks else []), *clinical]
    if clinical and learning_of(fits.target).joins_image_and_columns:
        parts.append(JOINT)
    columns, content = None, []
    if has_masks:
        columns, content = MaskRadiomics().plan(cohort), ["features"]
        fits.show_features(columns)
    if clinical:
        columns = columns or Columns(cohort.samples_file.shared(), None, None, "")
        content.append("clinical")
    # A fold's model shares the frozen weights of the final one.
    shared = {name: Path("model", file) for name, file in weights_files([*frozen, NETWORK]).items()}

    for run in fits.runs:
        tuned = _plan_fine_tuning(fits, run, frozen[NETWORK_BACKBONE.name])
        weights = frozen | {NETWORK: tuned.output(WEIGHTS_FILE)}
        of_network = _plan_network_vectors(fits, run, weights[NETWORK])
        places = shared | {NETWORK: run.folder(NETWORKS) / WEIGHTS_FILE}
        job = ClassifyAuto(
            title=fits.title(run),
            size=cohort.thousands,
            run=run,
            target=fits.target,
            cases=fits.cases(run.protocol, run.fold, *content),
            arms=arms_of(parts, run),
            saved=fits.saved(
                source,
                networks={
                    n: posixpath.relpath(p, run.folder(CLASSIFIERS)) for n, p in places.items()
                },
                layers=LAYERS | {NETWORK: [NETWORK_END]},
                recipe=cohort.facts["recipe"] if has_masks else None,
            ),
            weights=weights,
            explain=fits.leads(run) and columns is not None,
            columns=columns,
            vectors=replace(vectors, of_fold=of_network),
        )
        fitted = fits.add_classifiers(job)
        if fits.leads(run):
            explain = Explain(
                title=fits.title(run),
                model=fitted.output("model"),
                predictions=fitted.output("predictions.parquet"),
                weights=weights,
                test=job.cases.test,
                pixels=cohort.caches / PIXELS_FOLDER,
                most=MAPS_PER_FOLD,
            )
            fits.by_fold[f"maps of {run.model}"][run.fold] = fits.add(explain).output("maps.npz")
    fits.add_plain(PlainArm(backbone=DENSENET.pretrained.name), vectors=vectors)


def _plan_fine_tuning(fits: FitPlan, run: Run, pretrained: File) -> Step:
    job = FineTune(
        title=fits.title(run),
        size=fits.cohort.thousands,
        run=run,
        pretrained=pretrained,
        last_layer=NETWORK_END,
        pixels=fits.cohort.caches / PIXELS_FOLDER,
        train=fits.cases(run.protocol, run.fold).train,
        objective=fits.target.objective,
        settings=FineTuning(),
    )
    return fits.add_training(job, run)


def _plan_network_vectors(fits: FitPlan, run: Run, weights: File) -> File:
    """In a job of their own, so that a new test case does not retrain the network."""
    cases = fits.samples_in(run.protocol, run.fold)
    job = Pool(
        title=fits.title(run),
        size=len(cases) / 5000,  # this network costs a fifth of the frozen ones
        weights={NETWORK: weights},
        layers={NETWORK: [NETWORK_END]},
        images=fits.cohort.plan.list_cases(cases[["sample_id", "key"]]),
        pixels=fits.cohort.caches / PIXELS_FOLDER,
    )
    return fits.add(job).output("vectors.npz")
