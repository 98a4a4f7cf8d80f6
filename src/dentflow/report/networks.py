"""The sections on trained networks."""

from dataclasses import asdict
from functools import cached_property

import pandas as pd

from dentflow.common.paths import PIXELS_FOLDER
from dentflow.images.store import PixelStore
from dentflow.report.figures import learning_curves
from dentflow.report.gallery import Maps, gallery, read_maps, with_image_facts
from dentflow.report.methods import Topics
from dentflow.report.network_methods import LOSS_WORDS, network_topics
from dentflow.report.page import Page
from dentflow.report.results import StudyResults
from dentflow.report.study import StudyReport
from dentflow.report.views.kinds import view_of


class NetworkReport(StudyReport):
    leak = "the images were split with no regard to their patients"
    mapped_by = "the network"

    @cached_property
    def maps(self) -> Maps:
        return read_maps(self.results, self.results.lead["model"])

    def explanation_sections(self, page: Page) -> None:
        gradcam_section(page, self.results, self.maps)

    def closing_sections(self, page: Page) -> None:
        training_section(page, self.results)

    def model_topics(self) -> Topics:
        return network_topics(self.results) | super().model_topics()


def network_pixels(results: StudyResults) -> PixelStore:
    return PixelStore(results.caches / PIXELS_FOLDER, results.study.models[0].image_size)


def gradcam_section(page: Page, results: StudyResults, maps: Maps) -> None:
    title, _, variant = next(method for method in results.study.headlines if method[1] == "cnn")
    *_, height, width = next(iter(maps.values())).shape
    page.section("Where the network looked")
    rows = with_image_facts(results.predictions(arm="cnn", variant=variant), results.samples)
    view = view_of(results)
    in_rows, supported = view.gallery_words
    whose, not_headline = results.name({"model": title, "arm": "cnn", "variant": variant}), ""
    if results.lead["arm"] != "cnn":
        not_headline = (
            " The calls and the errors are the network's own, not those of the headline model, "
            f"{results.name(results.lead)}."
        )
    page.figure(
        "gradcam",
        gallery(view.gallery_lines(rows), maps, network_pixels(results), whose),
        f"Grad-CAM of {title} on test cases, {in_rows}. Colour marks what supported {supported}. "
        f"The maps have only {height}×{width} cells: they point to a region, and are no outline of "
        f"a lesion.{not_headline}",
        photo=True,
    )


def training_section(page: Page, results: StudyResults) -> None:
    history = results.rows("history", protocol=results.protocol)
    first = history["model"].iloc[0]
    page.section("Training")
    page.figure(
        "training",
        learning_curves(
            history[history["model"] == first], LOSS_WORDS[results.target.objective].score
        ),
        f"{first}, one line for each fold and seed. A dot marks the epoch that was kept. "
        "Validation patients are set aside within the training part; they are not test patients.",
    )
    columns = {
        model.title: {"image_size": model.image_size}
        | asdict(model.training)
        | asdict(model.augmentation)
        for model in results.study.models
    }
    table = pd.DataFrame(columns, dtype=object).rename_axis("Setting").reset_index()
    page.table("settings", table, "The settings of each network", folded=True)
