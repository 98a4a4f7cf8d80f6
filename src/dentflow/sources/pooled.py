"""Radiographs through three frozen backbones, each pooled at three depths."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from dentflow.cnn.settings import Pretrained
from dentflow.common.digests import digest
from dentflow.common.paths import NATIVE, PIXELS_FOLDER
from dentflow.jobs.fits import SharedVectors
from dentflow.jobs.job import File
from dentflow.jobs.networks import Pool
from dentflow.jobs.plan import CohortPlan
from dentflow.sources.backbone import plan_weights
from dentflow.sources.shards import shards
from dentflow.sources.source import NewCases, Request, Source

_IMAGES_PER_SHARD = 500


@dataclass(frozen=True)
class Taps:
    pretrained: Pretrained
    layers: list[str]


DENSENET = Taps(
    Pretrained("densenet121.tv_in1k", 128),
    ["features.denseblock2", "features.denseblock3", "features.norm5"],
)
CONVNEXT = Taps(Pretrained("convnext_tiny.fb_in22k", 128), ["stages.1", "stages.2", "stages.3"])
DINO = Taps(
    Pretrained("vit_small_patch14_dinov2.lvd142m", 168), ["blocks.5", "blocks.8", "blocks.11"]
)
# The first one's last layer is also the plain baseline's, and judges how unusual an image is.
BACKBONES = {taps.pretrained.name: taps for taps in (DENSENET, CONVNEXT, DINO)}
LAYERS = {name: taps.layers for name, taps in BACKBONES.items()}


@dataclass(frozen=True)
class PooledBackbones(Source):
    kind = "pooled"

    local: Mapping[str, Path]  # weights files, by the backbone's name
    regions: bool = False  # also of each image's drawn region

    @property
    def pixel_sizes(self) -> list[int | str]:
        sizes: list[int | str] = [taps.pretrained.image_size for taps in BACKBONES.values()]
        return [*sizes, NATIVE] if self.regions else sizes

    @property
    def tells_regions_apart(self) -> bool:
        return self.regions

    def problems(self) -> list[str]:
        from dentflow.cnn.pretrained import weight_problems  # torch takes seconds to import

        wanted = [(BACKBONES[name].pretrained, path) for name, path in self.local.items()]
        return [problem for each in wanted for problem in weight_problems(*each)]

    def plan(self, cohort: CohortPlan) -> tuple[dict[str, File], SharedVectors]:
        """The pretrained weights, and the vectors."""
        plan, samples = cohort.plan, cohort.samples
        weights = {
            name: plan_weights(plan, name, taps.pretrained, self.local.get(name))
            for name, taps in BACKBONES.items()
        }
        columns = ["sample_id", "key"]
        if self.regions:
            samples, columns = samples.assign(box=samples["box"].map(_as_list)), [*columns, "box"]
        jobs = [
            Pool(
                title=f"{cohort.name}: shard {shard}",
                size=len(cases) * (1 + self.regions) / 1000,
                after=[cohort.samples_file.shared()],
                weights=weights,
                layers=LAYERS,
                images=plan.list_cases(cases[columns]),
                pixels=cohort.caches / PIXELS_FOLDER,
            )
            for shard, cases in shards(samples, len(samples) / _IMAGES_PER_SHARD)
        ]
        parts = [plan.add(job).output("vectors.npz").shared() for job in jobs]
        recipe = [[file.content for file in weights.values()], LAYERS, plan.code_key(jobs[0])]
        return weights, SharedVectors(parts, digest(recipe))

    @staticmethod
    def read(request: Request) -> NewCases:
        from dentflow.sources.pooled_images import read_pooled  # as above

        return read_pooled(request)


def _as_list(box: list[int]) -> list[int]:
    return list(map(int, box))
