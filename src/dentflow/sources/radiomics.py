"""Radiomic features inside drawn masks."""

from dataclasses import dataclass

from dentflow.common.digests import digest
from dentflow.common.errors import refuse
from dentflow.common.paths import FEATURE_CACHE, overlay_path
from dentflow.jobs.cohorts import CollectFeatures, Extract
from dentflow.jobs.fits import Columns
from dentflow.jobs.job import File, Job
from dentflow.jobs.plan import CohortPlan
from dentflow.sources.columns import clinical_layout, new_cases, radiomic_names
from dentflow.sources.inputs import list_cases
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
        from dentflow.cohort.cases import checked_cases
        from dentflow.cohort.measure import extract_cases
        from dentflow.radiomics.outcomes import join_features, outcome_notes
        from dentflow.radiomics.recipe import Recipe

        recipe, work, threads = Recipe(**request.saved.recipe or {}), request.work, request.threads
        needed = "a manifest of scans with their masks"
        listing = list_cases(request, clinical_layout(request), needed)
        rows, problems = checked_cases(listing, recipe.regions, work, threads)
        refuse(listing.path, problems)
        measured, failed = extract_cases(rows.to_dict("records"), recipe, work, threads=threads)
        refuse(listing.path, failed)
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
