"""Radiomic features inside drawn masks."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from dentflow.common.digests import digest
from dentflow.common.errors import refuse
from dentflow.common.paths import FEATURE_CACHE
from dentflow.jobs.cohorts import CollectFeatures, Extract
from dentflow.jobs.fits import Columns
from dentflow.jobs.job import File, Job
from dentflow.jobs.plan import CohortPlan
from dentflow.sources.columns import clinical_layout, new_cases, radiomic_names, the_table
from dentflow.sources.inputs import with_model_labels
from dentflow.sources.shards import shards
from dentflow.sources.source import NewCases, Request, Source

_VOXELS_PER_SHARD = 500_000_000
_CASES_PER_SHARD = 250


@dataclass(frozen=True)
class MaskRadiomics(Source):
    kind = "radiomics"
    needs_masks = True

    perturbed: bool = False  # also under slightly changed masks

    def plan(self, cohort: CohortPlan) -> Columns:
        features, code = _plan_table(cohort, "features")
        perturbed = _plan_table(cohort, "perturbed")[0] if self.perturbed else None
        recipe = digest([cohort.facts["recipe"], code])
        return Columns(cohort.samples_file.shared(), features, perturbed, recipe)

    @staticmethod
    def read(request: Request) -> NewCases:
        # Imported here, so that planning and other models start without SimpleITK and numba.
        from dentflow.cohort.cases import checked_cases, overlay_path
        from dentflow.cohort.manifest import read_manifest
        from dentflow.cohort.measure import extract_cases
        from dentflow.radiomics.outcomes import join_features, outcome_notes
        from dentflow.radiomics.recipe import Recipe

        saved, recipe = request.saved, Recipe(**request.saved.recipe or {})
        path = the_table(request, "a manifest of scans with their masks")
        listing = read_manifest(path, clinical_layout(request))
        listing = with_model_labels(listing, saved.classes, saved.cohort_classes)
        with tempfile.TemporaryDirectory() as temporary:
            work = Path(temporary)
            rows, problems = checked_cases(listing, recipe.regions, work, request.threads)
            refuse(path, problems)
            measured, failed = extract_cases(
                rows.to_dict("records"), recipe, work, threads=request.threads
            )
            refuse(path, failed)
            pictures = [overlay_path(work, case).read_bytes() for case in rows["case"]]
        features = join_features([measured]).set_index("sample_id")
        spreads = features.filter(regex="original_firstorder_(Range|Variance)$")
        is_flat = rows["sample_id"].map((spreads == 0).any(axis=1))
        rows["warning"] = is_flat.map({True: "The scan is blank inside its mask.", False: ""})
        values = features.reindex(columns=radiomic_names(request))
        return new_cases(request, rows, values, pictures, outcome_notes(features.reset_index()))


def _plan_table(cohort: CohortPlan, name: str) -> tuple[File, str]:
    """The joined table, and the code that measures."""
    plan, samples = cohort.plan, cohort.samples
    wanted = max(samples["voxels"].sum() / _VOXELS_PER_SHARD, len(samples) / _CASES_PER_SHARD)
    jobs: list[Job] = [
        Extract(
            title=f"{cohort.name}: {name}, shard {shard}",
            size=float(cases["voxels"].max()) / 1e6,
            cases=plan.list_cases(cases[["sample_id", "case"]]),
            samples=cohort.samples_file.shared(),
            recipe=cohort.facts["recipe"],
            perturbed=name == "perturbed",
            cache=cohort.caches / FEATURE_CACHE,
        )
        for shard, cases in shards(samples, wanted)
    ]
    parts = [plan.add(job).output("features.parquet") for job in jobs]
    joined = plan.add(CollectFeatures(title=f"{cohort.name}: {name}", parts=parts))
    return cohort.publish_features(name, joined), plan.code_key(jobs[0])
