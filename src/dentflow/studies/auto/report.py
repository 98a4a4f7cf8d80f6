"""The `auto` study's report."""

from functools import cached_property

import pandas as pd

from dentflow.arms.arm import Arm
from dentflow.arms.plain import PlainArm
from dentflow.cnn.vectors import NETWORK
from dentflow.common.methods import Run
from dentflow.common.paths import PIXELS_FOLDER
from dentflow.evaluation.names import PART_NAMES
from dentflow.images.store import PixelStore
from dentflow.report.gallery import Maps, gallery, read_maps, with_image_facts
from dentflow.report.methods import Topics
from dentflow.report.page import Page
from dentflow.report.study import StudyReport
from dentflow.sources.pooled import DENSENET, DINO
from dentflow.studies.auto.jobs import MAPS_PER_FOLD
from dentflow.studies.auto.methods import auto_topics


class AutoReport(StudyReport):
    shows_only_headlines = True
    mapped_by = "the frozen features and the network"
    advice_if_plain_leads = ""

    @cached_property
    def weights(self) -> pd.DataFrame:
        """Of each part in each fold."""
        return self.results.rows("tuning", protocol=self.results.protocol, **self.results.lead)

    @cached_property
    def parts(self) -> list[str]:
        return list(dict.fromkeys(self.weights["part"]))

    @cached_property
    def maps(self) -> Maps:
        return read_maps(self.results, self.results.lead["model"]) if NETWORK in self.parts else {}

    @cached_property
    def arms(self) -> list[Arm]:
        return self.results.study.arms_of(self.parts, Run("", "", "", 0))

    @property
    def plain(self) -> PlainArm:
        return PlainArm(backbone=DENSENET.pretrained.name if NETWORK in self.parts else None)

    def score_sections(self, page: Page) -> None:
        super().score_sections(page)
        if len(self.parts) > 1:
            self._parts_section(page)

    def explanation_sections(self, page: Page) -> None:
        if NETWORK in self.parts:
            self._maps_section(page)
        super().explanation_sections(page)

    def model_topics(self) -> Topics:
        return auto_topics(self.results, self.arms, self.parts)

    def _parts_section(self, page: Page) -> None:
        results, metric = self.results, self.results.target.primary_metric
        metrics = list(dict.fromkeys([metric, results.target.ranking_metric]))
        rows = [
            {"Part": PART_NAMES[part].capitalize()}
            | {
                f"{results.title(m)} alone": results.cell(results.score(m, arm=part), m)
                for m in metrics
            }
            | {"Weight": f"{weights.mean():.0%}\n({weights.min():.0%} to {weights.max():.0%})"}
            for part, weights in self.weights.groupby("part", sort=False)["weight"]
        ]
        page.section("The parts")
        page.table(
            "parts",
            pd.DataFrame(rows),
            f"Each part's own score on the test patients, with its {results.level} interval. Its "
            "weight is its share of how far the parts move the blend from case to case, as a mean "
            "over the folds with their range. Each fold set its weights on its training patients.",
        )

    def _maps_section(self, page: Page) -> None:
        results = self.results
        maps, rows = self.maps, results.predictions()
        pixels = PixelStore(results.caches / PIXELS_FOLDER, DINO.pretrained.image_size)
        among = ""
        if len(maps) < len(rows):
            among = f" They are picked from up to {MAPS_PER_FOLD} cases of each fold."
        shown = with_image_facts(rows[rows["sample_id"].isin(maps)], results.samples)
        in_rows, supported = self.view.gallery_words
        if not (lines := self.view.gallery_lines(shown)):
            return
        page.section("Where the model looked")
        page.figure(
            "evidence",
            gallery(lines, maps, pixels, results.name(results.lead)),
            f"Test cases, {in_rows}.{among} Colour marks where the frozen features and the network "
            f"found most support for {supported}. It points to a region, and is no outline of a "
            "lesion.",
            photo=True,
        )
