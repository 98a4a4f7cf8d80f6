"""The page that `dentflow predict` writes."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dentflow.cohort.preview import draw_cases
from dentflow.common.layout import BOX_COLUMNS, CROP_MARGIN
from dentflow.common.paths import slug
from dentflow.images.radiograph import read_radiograph
from dentflow.images.store import thumbnail
from dentflow.images.tiles import jpeg
from dentflow.model.model import Applied, Model
from dentflow.report.case_browser import MOST_DETAILED, CaseList, browser_section, embedded
from dentflow.report.page import Case, Page, Picture, data_address
from dentflow.report.pictures import image_picture, map_picture, outline_picture
from dentflow.report.views.calls import CALL, NO_CALL, calls_of
from dentflow.report.waterfall import waterfall

PREDICTIONS = "predictions.csv"
_DRAWN_FOLDER, _RADIOGRAPHS_SHOWN = "radiographs", 20
_FLAGS = {
    "unlike_training": "It is unlike the training data, so do not trust its prediction.",
    "seen_in_training": "The model was trained on it.",
}


def predictions_page(model: Model, applied: Applied) -> Page:
    table, saved = applied.predictions, model.saved
    page = Page("Predictions", f"{len(table):,} cases, by the {saved.kind} model", saved.synthetic)
    page.section("Overview")
    target = model.fit.target
    counts = calls_of(target).call_groups(table).sum()
    counts = counts[counts > 0]
    page.table(
        "calls",
        counts.rename_axis(CALL).rename("Cases").reset_index(),
        "The model's predictions. Choose a number to list its cases.",
        selections={(row, 1): {CALL: name} for row, name in enumerate(counts.index)},
    )
    page.link(f"Every case, as {PREDICTIONS}", PREDICTIONS)
    if flagged := int(table["unlike_training"].sum()):
        chance = " About 1% are by chance." if model.novelty else ""
        page.text(f"{flagged} of {len(table)} cases are unlike the training data.{chance}", "alarm")
    page.text(target.calls_in_words(model.fit.calibration))
    page.bullets(applied.cases.notes)
    return page


def radiographs_section(page: Page, model: Model, applied: Applied, output: Path) -> None:
    """Each whole image with its calls, as a file in `output`. The page shows the first ones."""
    table, shown = applied.predictions, []
    in_words = table["predicted"].map(model.fit.target.call_in_words)
    calls = table.assign(radiograph=table["image"], predicted=in_words)
    wholes = calls.groupby("radiograph", sort=False)
    (output / _DRAWN_FOLDER).mkdir()
    for number, (path, cases) in enumerate(wholes, start=1):
        name = f"{_DRAWN_FOLDER}/{number}-{slug(Path(str(path)).stem)}.jpg"
        picture = jpeg(draw_cases(cases, "predicted", model.classes))
        (output / name).write_bytes(picture)
        if number <= _RADIOGRAPHS_SHOWN:
            text = f"{len(cases)} boxes, each with its call. The picture is {name}."
            shown.append(Case(Path(str(path)).name, text, [data_address(picture, "jpeg")]))
    page.section("Radiographs")
    if len(wholes) > len(shown):
        page.text(f"The first {len(shown)} of {len(wholes)}. All are in {_DRAWN_FOLDER}/.")
    page.cases(shown)


def cases_section(page: Page, model: Model, applied: Applied, explain: bool) -> None:
    table, target = applied.predictions, model.fit.target
    has_one = target.has_prediction(table)
    warnings = [
        _warning(row, called) for row, called in zip(table.to_dict("records"), has_one, strict=True)
    ]
    cases = CaseList(table, target, warnings=pd.Series(warnings, table.index))
    details = {}
    if explain:
        first = cases.by_urgency()[:MOST_DETAILED]
        called = pd.Index(first.loc[has_one[first.index], "sample_id"])
        shap = model.arm.explain(model.fit, applied.cases.features, called)
        by_sample = dict(list(shap.groupby("sample_id")))
        read = lru_cache(1)(read_radiograph)

        def details_of(index: Any) -> Case:
            rows = by_sample.get(table.at[index, "sample_id"])
            steps = None if rows is None else waterfall(rows)
            pictures = _pictures(model, applied, table.index.get_loc(index), read)
            return Case(
                "",
                "" if steps or pictures else "No explanation was made for this case.",
                pictures,
                steps,
            )

        if by_sample or applied.cases.pictures:
            details = embedded(first, details_of)
    browser_section(page, cases, details, "" if explain else "No explanations were asked for.")


def _pictures(
    model: Model, applied: Applied, number: int, read: Callable[[str], np.ndarray]
) -> list[Picture]:
    """A source draws a network's map over each image, or else the outlines of its regions."""
    if not applied.cases.pictures:
        return []
    drawn, target = applied.cases.pictures[number], model.fit.target
    if not model.saved.networks:
        return [outline_picture(drawn)]
    case = applied.cases.rows.iloc[number]
    pixels = read(case["image"])
    if "radiograph" in case:
        pixels = _boxed(pixels, *case[BOX_COLUMNS].astype(int))
    # A network's map follows its own scores, which a classifier after it may overrule.
    who = "the network" if applied.cases.features.networks else "the model"
    supported = f"the {target.group_noun[0]} that it scored highest"
    if len(outputs := set(target.explained(np.eye(len(target.outputs))))) == 1:
        supported = calls_of(target).output_in_words(*outputs)
    return [image_picture(thumbnail(pixels)), map_picture(drawn, who, supported)]


def _boxed(pixels: np.ndarray, left: int, top: int, width: int, height: int) -> np.ndarray:
    """With the margin that the model saw."""
    beside, above = round(CROP_MARGIN * width), round(CROP_MARGIN * height)
    rows = slice(max(top - above, 0), top + height + above)
    return pixels[rows, max(left - beside, 0) : left + width + beside]


def _warning(row: Mapping[str, Any], has_call: bool) -> str:
    if not has_call:
        return f"{NO_CALL}: it has none of the values that the model uses."
    lines = [row["warning"], *(text for flag, text in _FLAGS.items() if row[flag])]
    if row.get("mask", "ok") != "ok":
        why = row["mask"].replace("_", " ")
        lines.append(f"Its Grad-CAM mask was unreliable ({why}), so it has no radiomics.")
    return " ".join(lines).strip()
