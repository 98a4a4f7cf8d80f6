"""A study's test cases, with their pictures and explanations."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from dentflow.arms.arm import SHAP_COLUMNS
from dentflow.common.methods import EXTERNAL
from dentflow.common.paths import OVERLAYS_FOLDER, PIXELS_FOLDER, THUMBNAIL, overlay_path
from dentflow.images.store import PixelStore
from dentflow.images.tiles import jpeg, overlay
from dentflow.report.case_browser import TEST, CaseList, browser_section, embedded
from dentflow.report.gallery import Maps
from dentflow.report.page import Case, Page, Picture
from dentflow.report.pictures import image_picture, map_picture, outline_picture
from dentflow.report.results import StudyResults
from dentflow.report.views.calls import OUTCOME, WRONG, calls_of
from dentflow.report.waterfall import waterfall
from dentflow.report.words import PROTOCOL_NAMES

_SHAP_TEXTS = ("sample_id", "class", "feature", "unit")


@dataclass(frozen=True)
class StudyCases:
    results: StudyResults
    maps: Maps  # of the protocol that the report leads with
    mapped_by: str

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The headline's predictions in each protocol, from the first seed."""
        rows = self.results.rows("predictions", **self.results.lead)
        rows = rows[rows["seed"] == rows.groupby("protocol")["seed"].transform("first")]
        return rows.reset_index(drop=True)

    @cached_property
    def _samples(self) -> pd.DataFrame:
        """Each row's sample. An external case is none of the study's, even under the same name."""
        names = self.rows["sample_id"].where(self.rows["protocol"] != EXTERNAL)
        samples = self.results.samples.set_index("sample_id")
        samples = samples.filter(["center", "key", "case", "fingerprint", "case_number"])
        return samples.astype(str).reindex(names).set_axis(self.rows.index)

    @cached_property
    def _is_led_with(self) -> pd.Series:
        return self.rows["protocol"] == self.results.protocol

    @cached_property
    def _outputs(self) -> pd.Series:
        return calls_of(self.results.target).mapped_outputs(self.rows)

    @cached_property
    def _shap(self) -> Any:
        results = self.results
        if "shap" not in results.tables:
            return None
        rows = results.rows("shap", model=results.lead["model"])
        # Taking one case's rows from a long column of text would copy all of it.
        rows = rows.filter(SHAP_COLUMNS).astype(dict.fromkeys(_SHAP_TEXTS, "category"))
        return rows.groupby("sample_id") if len(rows) else None

    def link(self, page: Page) -> None:
        """To the wrong cases, if there are any."""
        wrong = calls_of(self.results.target).wrong(self.rows)[self._is_led_with]
        if wrong.any():
            who = self.results.name(self.results.lead)
            page.link_to_cases(
                f"List the wrong cases of {who}: {wrong.sum():,} of {len(wrong):,}",
                {TEST: PROTOCOL_NAMES[self.results.protocol], OUTCOME: WRONG},
            )

    def section(self, page: Page) -> None:
        results, rows, samples = self.results, self.rows, self._samples
        is_external = rows["protocol"] == EXTERNAL
        cases = CaseList(
            rows,
            results.target,
            facts={"Fold": rows["fold"].mask(is_external), "Case number": samples["case_number"]},
            filters={
                TEST: rows["protocol"].map(PROTOCOL_NAMES),
                "Centre": samples["center"].mask(is_external, rows["fold"]),
            },
            chosen={TEST: PROTOCOL_NAMES[results.protocol]},
        )
        note = f"Each test case, as {results.name(results.lead)} predicted it"
        has_seeds = results.rows("predictions", **results.lead)["seed"].nunique() > 1
        note += " with the first seed." if has_seeds else "."
        is_mapped = self._is_led_with & rows["sample_id"].map(self.maps.__contains__)
        if 0 < is_mapped.sum() < self._is_led_with.sum():
            note += f" Maps were made for {is_mapped.sum():,} of them."
        details = {}
        if self._shap is not None or {"fingerprint", "case"} & {*samples}:
            wrong = calls_of(results.target).wrong(rows)
            keys = pd.DataFrame({"wrong": wrong, "led": self._is_led_with, "mapped": is_mapped})
            keys = keys.loc[cases.by_urgency().index]
            keys = keys[~is_external[keys.index]].sort_values(list(keys), ascending=False)
            details = embedded(keys, self.details)
            if is_external.any():
                note += " External cases have no pictures or explanations here."
        browser_section(page, cases, details, note, is_external.sum())

    def details(self, index: Any) -> Case:
        """Of one of the `rows`."""
        name, is_led_with = self.rows.at[index, "sample_id"], self._is_led_with[index]
        has_map, steps = is_led_with and name in self.maps, None
        if is_led_with and self._shap is not None and name in self._shap.indices:
            rows = self._shap.get_group(name)
            steps = waterfall(rows.drop_duplicates("feature"))  # the first seed's
        lacking = ""
        if not is_led_with and (self.maps or self._shap is not None):
            test = PROTOCOL_NAMES[self.results.protocol]
            lacking = f"Explanations are made only for the test “{test}”."
        elif self.maps and not has_map:
            lacking = "No map was made for this case."
        elif not has_map and steps is None:
            lacking = "No explanation was made for this case."
        return Case("", lacking, self._pictures(index, name if has_map else None), steps)

    def _pictures(self, index: Any, mapped_sample: str | None) -> list[Picture]:
        caches, samples, pictures = self.results.caches, self._samples, []
        if "fingerprint" in samples:  # as radiographs have, and volumes do not
            image = PixelStore(caches / PIXELS_FOLDER, THUMBNAIL).load(samples.at[index, "key"])
            pictures.append(image_picture(image))
            if mapped_sample is not None:
                output = self._outputs[index]
                heat = self.maps[mapped_sample][output]
                tile = jpeg(overlay(image / 255, heat, *image.shape[::-1]))
                supported = calls_of(self.results.target).output_in_words(output)
                pictures.append(map_picture(tile, self.mapped_by, supported, not heat.any()))
        if "case" in samples:
            path = overlay_path(caches / OVERLAYS_FOLDER, samples.at[index, "case"])
            pictures.append(outline_picture(path.read_bytes()))
        return pictures
