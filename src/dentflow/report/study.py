"""A study's report. The kinds share most of it, and a subclass adds a kind's own parts."""

from functools import cached_property
from typing import Any, ClassVar

import pandas as pd

from dentflow.arms.arm import Arm
from dentflow.arms.plain import PlainArm
from dentflow.common.methods import Run
from dentflow.evaluation.gaps import MEAN
from dentflow.report.alarms import alarms, limits
from dentflow.report.checks import check_sections
from dentflow.report.cohort import cohort_section
from dentflow.report.explanations import shap_section
from dentflow.report.findings import against_plain, gain_answers, later_findings, plain_result
from dentflow.report.gallery import Maps
from dentflow.report.glossary import terms_section
from dentflow.report.methods import Topics, design_topics, methods_section, statistics_topics
from dentflow.report.overview import Summary, overview
from dentflow.report.page import Page
from dentflow.report.performance import scores_section
from dentflow.report.results import StudyResults
from dentflow.report.robustness import robustness_sections, robustness_topics
from dentflow.report.study_cases import StudyCases
from dentflow.report.table_one import table_one_section
from dentflow.report.views.calls import calls_of
from dentflow.report.views.kinds import view_of
from dentflow.report.words import cases


class StudyReport:
    leak: ClassVar[str] = "the cases were split with no regard to their patients"
    shows_only_headlines: ClassVar[bool] = False  # where there are dozens of variants
    asks: ClassVar[str] = "beats_chance"  # the verdict that answers its `question`
    mapped_by: ClassVar[str] = "the model"
    advice_if_plain_leads: ClassVar[str] = (
        "The plain baseline scored better. If you want the best model rather than this protocol, "
        "try `kind: auto`."
    )

    def __init__(self, results: StudyResults) -> None:
        self.results, self.view = results, view_of(results)
        self.shown: dict[str, Any] = {"headline": True} if self.shows_only_headlines else {}

    @property
    def task(self) -> str:
        return calls_of(self.results.target).task

    def question(self) -> str:
        return f"Can a model {self.task} better than chance, in patients who are new to it?"

    def opening(self) -> str:
        return plain_result(self.results)

    def first_findings(self) -> list[str]:
        return gain_answers(self.results)

    def selected_features(self) -> pd.DataFrame:
        """Further variables for Table 1, indexed by sample."""
        return pd.DataFrame()

    def drawn_methods(self) -> list[dict[str, str]]:
        """Those that get a decision curve."""
        return self.results.methods(self.results.protocol, headline=True, scope="pooled")

    def score_sections(self, page: Page) -> None:
        scores_section(page, self.results, **self.shown)

    def explanation_sections(self, page: Page) -> None:
        shap_section(page, self.results, self.results.lead["model"])

    def closing_sections(self, page: Page) -> None:
        """Those between the checks and the methods."""

    def model_topics(self) -> Topics:
        return self.arms[0].describe(self.results.target)

    @cached_property
    def maps(self) -> Maps:
        """Of the test cases that have one."""
        return {}

    @cached_property
    def cases(self) -> StudyCases:
        return StudyCases(self.results, self.maps, self.mapped_by)

    @cached_property
    def arms(self) -> list[Arm]:
        """Those of the headline's model."""
        results = self.results
        run = Run(results.protocol, results.lead["model"], "", 0)
        return results.study.arms(run, results.cohort)

    @property
    def plain(self) -> PlainArm:
        return self.results.study.plain

    @cached_property
    def topics(self) -> Topics:
        models = self.model_topics() | self.plain.describe(self.results.target)
        analyses = robustness_topics(self.results) | statistics_topics(self.results)
        return design_topics(self.results) | models | analyses

    @property
    def methods_text(self) -> str:
        return " ".join(self.topics.values())

    @property
    def subtitle(self) -> str:
        return f"{self.results.study.title} on {cases(self.results.samples)}"

    @cached_property
    def alarms(self) -> list[str]:
        lost = against_plain(self.results, self.advice_if_plain_leads, lost=True)
        return [*lost, *alarms(self.results, **self.shown)]

    def page(self) -> Page:
        results = self.results
        page = Page(results.study_name, self.subtitle, results.synthetic, paper="paper")
        page.section("The result")
        overview(page, self.summary())
        self.cases.link(page)
        plain = against_plain(results, self.advice_if_plain_leads, lost=False)
        findings = [*self.first_findings(), *plain, *later_findings(results)]
        if findings := [line for line in findings if line not in self.alarms]:
            page.text("Also found", "heading")
            page.bullets(findings)
        cohort_section(page, results)
        table_one_section(page, results, self.selected_features())
        self.score_sections(page)
        self.view.sections(page)
        self.cases.section(page)
        self.view.decision_section(page, self.drawn_methods())
        robustness_sections(page, results, **self.shown)
        self.explanation_sections(page)
        check_sections(page, results, self.leak)
        self.closing_sections(page)
        methods_section(page, results, self.methods_text)
        page.link("The manuscript, for editing", f"{page.paper}/manuscript.docx")
        terms_section(page)
        return page

    def summary(self) -> Summary:
        results = self.results
        asked = results.rows("verdicts", question=self.asks, protocol=results.protocol)
        others = results.rows("verdicts", question="beats_chance")
        elsewhere = [
            *others.loc[others["protocol"] != results.protocol, "sentence"],
            *results.said("centre_gap", center=MEAN),
            *results.said("external_gap"),
        ]
        return {
            "name": results.study_name,
            "subtitle": self.subtitle,
            "synthetic": results.synthetic,
            "question": self.question(),
            "answer": asked["answer"].iloc[0],
            "opening": self.opening(),
            "alarms": self.alarms,
            "limits": limits(results),
            "elsewhere": [line for line in elsewhere if line not in self.alarms],
            "terms": list(self.view.terms),
        }
