"""The page that `dentflow predict` writes."""

from pathlib import Path
from typing import Any

import pandas as pd

from dentflow.cohort.preview import draw_cases
from dentflow.common.paths import slug
from dentflow.images.tiles import jpeg
from dentflow.model.model import Applied, Model, has_prediction
from dentflow.report.page import Case, Page, data_address
from dentflow.report.waterfall import waterfall
from dentflow.targets.target import Target

_DRAWN_FOLDER, _RADIOGRAPHS_SHOWN = "radiographs", 20
_FLAGS = {
    "unlike_training": "It is unlike the training data, so do not trust its probability.",
    "seen_in_training": "The model was trained on it.",
}


def predictions_page(model: Model, applied: Applied) -> Page:
    table, saved = applied.predictions, model.saved
    page = Page("Predictions", f"{len(table):,} cases, by the {saved.kind} model", saved.synthetic)
    page.section("Overview")
    target, has_one = model.fit.target, has_prediction(table, model.fit.target)
    calls = pd.Series({"no call": (~has_one).sum()})
    if has_one.any():
        calls = pd.concat([target.groups(table.loc[has_one, "predicted"]).sum(), calls])
    calls = calls[calls > 0].rename_axis("Prediction").rename("Cases").reset_index()
    page.table("calls", calls, "The model's predictions. Every case is in predictions.csv.")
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


def cases_section(page: Page, model: Model, applied: Applied) -> None:
    table, pictures = applied.predictions, applied.cases.pictures
    called = pd.Index(table.loc[has_prediction(table, model.fit.target), "sample_id"])
    shap = model.arm.explain(model.fit, applied.cases.features, called)
    waterfalls = {sample: waterfall(rows) for sample, rows in shap.groupby("sample_id")}
    page.section("Cases")
    page.cases(
        Case(
            row["sample_id"],
            _in_words(row, model.fit.target),
            [data_address(picture, "jpeg") for picture in pictures[number : number + 1]],
            waterfalls.get(row["sample_id"]),
            " ".join(
                [row["warning"], *(text for flag, text in _FLAGS.items() if row[flag])]
            ).strip(),
        )
        for number, row in enumerate(table.to_dict("records"))
    )


def _in_words(row: dict[str, Any], target: Target) -> str:
    if pd.isna(row[target.score_columns[0]]):
        return "No call: it has none of the values that the model uses."
    text = target.case_in_words(row)
    if "label" in row:
        text += f" Its label is “{target.call_in_words(row['label'])}”."
    if row.get("mask", "ok") != "ok":
        text += f" Its Grad-CAM mask was unreliable ({row['mask']}), so it has no radiomics."
    return text
