"""A draft of the whole paper: what the run can say, and marked places for what it cannot."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from dentflow.common.words import listed
from dentflow.report.alarms import limits
from dentflow.report.checklists import Checklist
from dentflow.report.exhibits import Exhibit
from dentflow.report.findings import plain_result
from dentflow.report.methods import Topics, design_topics, statistics_topics
from dentflow.report.references import Citations
from dentflow.report.robustness import robustness_topics
from dentflow.report.study import StudyReport
from dentflow.report.word import WordFile
from dentflow.report.words import PROTOCOL_NAMES, cases

MOST_ROWS = 40
SYNTHETIC = "Synthetic data: these results come from phantoms, and say nothing about real patients."

# What the main text shows, where the run made it. All else goes into the supplement.
_OF_PATIENTS = ("figures/flow", "tables/table_1", "tables/table_1_holdout", "tables/classes")
_OF_HEADLINE = (
    *("tables/scores", "figures/curves", "figures/confusion", "figures/agreement"),
    *("tables/readers", "figures/readers"),
)
_OF_PROTOCOLS = {
    "cross_center": ("tables/centers", "tables/center_gaps"),
    "holdout": ("tables/holdout",),
    "external": ("tables/external",),
}
_OF_MODEL = (
    *("tables/parts", "tables/arms", "tables/feature_frequencies"),
    *("tables/rad_score", "tables/odds_ratios"),
    *("figures/nomogram", "figures/gradcam", "figures/evidence", "figures/shap_summary"),
)
# Each starts a new paragraph.
_OPENING_TOPICS = ("choice", "segmentation", "count", "reduction", "explanation", "uncertainty")
_DECLARATIONS = (
    "ethical approval and consent",
    "funding, the funders' part, and conflicts of interest",
    "registration and the protocol",
    "where others can get the data, the config and the model",
)


class Manuscript:
    """`places` says where each topic went, and `labels` what each table and figure is called."""

    def __init__(
        self,
        report: StudyReport,
        results_text: dict[str, str],
        exhibits: list[Exhibit],
        checklists: list[Checklist],
    ) -> None:
        self.report, self.results = report, report.results
        self.citations = Citations()
        self.places: dict[str, str] = {}
        self.labels: dict[str, str] = {}
        self._unplaced = {exhibit.file.rpartition(".")[0]: exhibit for exhibit in exhibits}
        self._numbers: Counter[str] = Counter()
        self._word = WordFile(report.subtitle, "Synthetic data" if self.results.synthetic else "")
        self._front()
        self._methods(checklists)
        self._results(results_text)
        self._discussion()
        self._supplement()

    def save(self, path: Path) -> None:
        self._word.save(path)

    def _ask(self, what: str) -> None:
        self._word.marked(f"[For the author: {what}]")

    def _front(self) -> None:
        word, topics = self._word, self.report.topics
        word.heading(self.report.subtitle, 0)
        if self.results.synthetic:
            word.paragraph("", SYNTHETIC)
        self._ask("a title that names the method and the condition; the authors; keywords.")
        word.heading("Abstract")
        self._ask("the background and the aim.")
        word.paragraph(f"{topics['data']} {topics['partitions']}", "Methods.")
        headline, opening = plain_result(self.results), self.report.opening()
        elsewhere = self.results.said("beats_chance")
        further = [line for line in [opening, *elsewhere] if line not in headline]
        word.paragraph(" ".join([headline, *further]), "Results.")
        self._ask("the conclusion.")
        word.heading("Introduction")
        self._ask("the clinical problem, earlier work, the model's intended use, and the aim.")

    def _methods(self, checklists: list[Checklist]) -> None:
        design, further = design_topics(self.results), robustness_topics(self.results)
        statistics = statistics_topics(self.results)
        models = {
            name: text
            for name, text in self.report.topics.items()
            if name not in design | further | statistics
        }
        if "figures/decision_curves" in self._unplaced:
            further["decision_curves"] = "Decision curves gave the net benefit of the predictions."
        if "tables/leakage_probe" in self._unplaced:
            further["leakage_probe"] = (
                f"In the leakage probe, {self.report.leak}. Its leaky scores are wrong on purpose, "
                "and are no result."
            )
        self._word.heading("Methods")
        self._topics("Data and design", design)
        self._ask(
            "whether the study was prospective; where and when the data were gathered; who was "
            "eligible; the devices and their settings; who gave the labels and drew any masks, and "
            "how; how identities were removed; why this many patients."
        )
        self._topics("Models", models)
        self._topics("Evaluation and statistics", statistics)
        self._topics("Further analyses", further)
        if checklists:
            names = self.citations(listed(checklist.name for checklist in checklists))
            self._ask(f"complete the checklists that apply, and say which you followed: {names}.")

    def _topics(self, title: str, topics: Topics) -> None:
        paragraphs: list[list[str]] = []
        for name, text in topics.items():
            if not paragraphs or name in _OPENING_TOPICS:
                paragraphs.append([])
            paragraphs[-1].append(text)
            self.places[name] = f"Methods, {title}"
        if paragraphs:
            self._word.heading(title, 2)
        for sentences in paragraphs:
            self._word.paragraph(self.citations(" ".join(sentences)))

    def _results(self, paragraphs: dict[str, str]) -> None:
        results = self.results
        self._word.heading("Results")
        labels = results.target.counts_in_words(results.samples["label"])
        self._passage("Patients", f"There were {cases(results.samples)}: {labels}.", _OF_PATIENTS)
        if results.left_out:
            self._ask("why cases were left out. The notes in report.html give the reasons.")
        for protocol, text in paragraphs.items():
            shown = [*_OF_HEADLINE] if protocol == results.protocol else []
            if shown and protocol == "holdout":
                shown.remove("tables/scores")  # which the hold-out's own table repeats
            shown = [*_OF_PROTOCOLS.get(protocol, ()), *shown, f"tables/comparisons_{protocol}"]
            self._passage(PROTOCOL_NAMES.get(protocol, protocol.capitalize()), text, shown)
        if any(name in self._unplaced for name in _OF_MODEL):
            self._passage("What the model drew on", "", _OF_MODEL)
            self._ask("what these show, and whether it makes clinical sense.")

    def _passage(self, title: str, text: str, names: Iterable[str]) -> None:
        exhibits = self._take(names)
        pointer = f"See {listed(self.labels[each.file] for each in exhibits)}." if exhibits else ""
        self._word.heading(title, 2)
        self._word.paragraph(f"{text} {pointer}".strip())
        for exhibit in exhibits:
            self._show(exhibit)

    def _take(self, names: Iterable[str], series: str = "") -> list[Exhibit]:
        exhibits = [self._unplaced.pop(name) for name in names if name in self._unplaced]
        for exhibit in exhibits:
            kind = f"{'Figure' if exhibit.picture else 'Table'} {series}"
            self._numbers[kind] += 1
            self.labels[exhibit.file] = f"{kind}{self._numbers[kind]}"
        return exhibits

    def _show(self, exhibit: Exhibit) -> None:
        label, caption = self.labels[exhibit.file], exhibit.caption.removesuffix(".") + "."
        if exhibit.picture:
            self._word.picture(exhibit.picture, exhibit.inches)
            self._word.caption(label, caption, above=False)
        elif exhibit.table is not None:
            if (rows := len(exhibit.table)) > MOST_ROWS:
                caption += f" The first {MOST_ROWS} of {rows:,} rows; {exhibit.file} has all."
            self._word.caption(label, caption, above=True)
            self._word.table(exhibit.table.head(MOST_ROWS))

    def _discussion(self) -> None:
        self._word.heading("Discussion")
        self._ask("the main finding, earlier work, the limits, and what follows for practice.")
        for alarm in [*self.report.alarms, *limits(self.results)]:
            self._ask(f"discuss this warning of the report. {alarm}")
        self._word.heading("Declarations")
        for declaration in _DECLARATIONS:
            self._ask(f"{declaration}.")
        self._word.heading("References")
        for number, reference in enumerate(self.citations.cited, start=1):
            self._word.paragraph(f"[{number}] {reference.in_words}")

    def _supplement(self) -> None:
        self._word.heading("Supplement", new_page=True)
        for exhibit in self._take(list(self._unplaced), "S"):
            named = "" if exhibit.section in exhibit.caption else f"{exhibit.section}. "
            self._show(replace(exhibit, caption=named + exhibit.caption))
