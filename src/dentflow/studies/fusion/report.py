"""The `fusion` study's report."""

from functools import cached_property

from dentflow.report.explanations import shap_section
from dentflow.report.findings import gain_answers, plain_result
from dentflow.report.methods import Topics
from dentflow.report.networks import NetworkReport
from dentflow.report.page import Page
from dentflow.studies.fusion.methods import fusion_topics
from dentflow.studies.fusion.sections import (
    arms_section,
    cases_section,
    ensembles_section,
    mask_alarms,
    masks_section,
    permutation_section,
)


class FusionReport(NetworkReport):
    shows_only_headlines = True
    asks = "radiomics_adds"

    def question(self) -> str:
        return (
            f"Does a model {self.task} better with radiomics (measures of shape and texture) than "
            "with a network's view of the image alone?"
        )

    @cached_property
    def alarms(self) -> list[str]:
        return [*super().alarms, *mask_alarms(self.results, self.results.lead["model"])]

    def opening(self) -> str:
        return gain_answers(self.results)[0]

    def first_findings(self) -> list[str]:
        results = self.results
        (against,) = results.said("beats_network", protocol=results.protocol)
        caveat = "That pair differs in its classifier too, so it does not measure the radiomics."
        return [*gain_answers(results)[1:], plain_result(results), f"{against} {caveat}"]

    def score_sections(self, page: Page) -> None:
        super().score_sections(page)
        arms_section(page, self.results)

    def explanation_sections(self, page: Page) -> None:
        super().explanation_sections(page)
        masks_section(page, self.results)
        ensembles_section(page, self.results)
        for model in self.results.study.members_for(self.results.protocol):
            shap_section(page, self.results, model, mask_alarms(self.results, model))
        cases_section(page, self.cases)
        permutation_section(page, self.results)

    def model_topics(self) -> Topics:
        return fusion_topics(self.results, self.arms)
