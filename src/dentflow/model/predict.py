"""`dentflow predict`: a saved model on new cases. With labels, it is an external validation."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from dentflow.common.errors import InputError, refuse
from dentflow.common.layout import Layout
from dentflow.common.results import write_csv
from dentflow.evaluation.predictions import prediction_rows
from dentflow.model.inputs import list_images, with_model_labels
from dentflow.model.novelty import Novelty
from dentflow.model.saved import NOVELTY_FILE, SavedModel
from dentflow.model.scored import Scored
from dentflow.report.page import Case, Page
from dentflow.report.waterfall import waterfall
from dentflow.targets.calibration import Calibration
from dentflow.targets.target import Target

_FLAGS = {
    "unlike_training": "It is unlike the training data, so do not trust its probability.",
    "seen_in_training": "The model was trained on it.",
}


def predict(
    model: Path,
    inputs: Sequence[Path],
    output: Path,
    columns: Mapping[str, str] | None = None,
    explain: bool = True,
    threads: int = 1,
) -> pd.DataFrame:
    """Write predictions.csv and index.html into `output`, and return the predictions."""
    saved = SavedModel.load(model)
    written = [output / name for name in ("predictions.csv", "predictions.parquet", "metrics.csv")]
    if {path.resolve() for path in written} & {path.resolve() for path in inputs}:
        raise InputError(f"writing to {output} would replace the input; choose another folder")
    scored = _score(
        saved, model, list(inputs), Layout(columns or {}, True, labelled=False), explain, threads
    )
    rows, calibration = scored.rows, Calibration(**saved.calibration)
    labelled = bool((rows["label"] != "").all())
    if labelled:
        seen = rows.loc[rows["seen_in_training"], "sample_id"]
        refuse(
            "a validation needs new cases, but the model was trained on these; leave them out",
            list(seen),
        )

    table = prediction_rows(list(rows["sample_id"]), scored.logits, calibration, saved.classes)
    if (model / NOVELTY_FILE).exists():
        table["novelty"] = Novelty.load(model / NOVELTY_FILE).scores(scored.described_by)
        table["unlike_training"] = table["novelty"] > 1
    about = ["seen_in_training", "mask" * (saved.kind == "fusion"), "values_filled_in", "image"]
    table = table.join(rows.filter(about + ["patient_id", "label"] * labelled))
    page = Page("Predictions", f"{len(table):,} cases, by a {saved.kind} model", saved.synthetic)
    page.section("Overview")
    calls = table["predicted"].value_counts().rename_axis("Call").rename("Cases").reset_index()
    page.table("calls", calls, "The model's calls. Every case is in predictions.csv.")
    if flagged := int(table.filter(["unlike_training"]).sum().sum()):
        page.text(
            f"{flagged} of {len(table)} cases are unlike the training data. About 1% are by "
            "chance.",
            "alarm",
        )
    if calibration.threshold is not None:
        page.text(
            f"A case is called “{saved.classes[1]}” from a probability of "
            f"{calibration.threshold:.0%}."
        )
    else:
        page.text(
            "Calls weigh all classes alike, so a rare one may be called at a lower probability."
        )
    page.bullets(scored.notes)
    if labelled:
        from dentflow.model.validation import validate  # its plots take a second to import

        validate(
            page, table, rows, Target(saved.classes, calibration.threshold is not None), output
        )
    if explain:
        page.section("Cases")
        page.cases(_cases(table, scored, calibration, saved.classes))
    write_csv(table, output / "predictions.csv")
    page.write(output / "index.html")
    return table


def _score(
    saved: SavedModel, model: Path, inputs: list[Path], layout: Layout, explain: bool, threads: int
) -> Scored:
    # Each kind imports its own heavy libraries, and not the other's.
    if saved.kind == "signature":
        from dentflow.model.signatures import score_signature

        return score_signature(saved, model, inputs, layout, threads)
    listing = with_model_labels(list_images(inputs, layout), saved.classes)
    from dentflow.model.radiographs import score_radiographs

    return score_radiographs(saved, model, listing, explain, threads)


def _cases(
    table: pd.DataFrame, scored: Scored, calibration: Calibration, classes: list[str]
) -> Iterator[Case]:
    shap = {}
    if scored.classifier and scored.table is not None:
        values = scored.classifier.explain(
            scored.table, classes, calibration.explained(scored.logits)
        )
        shap = {sample: waterfall(own) for sample, own in values.groupby("sample_id")}
    for number, row in enumerate(table.to_dict("records")):
        chances = ", ".join(f"“{name}” {row[f'p_{name}']:.0%}" for name in classes)
        text = [f"Called “{row['predicted']}”. Probabilities: {chances}."]
        if "label" in row:
            text.append(f"Its label is “{row['label']}”.")
        if row.get("mask", "ok") != "ok":
            text.append(
                f"Its Grad-CAM mask was unreliable ({row['mask']}), so it has no radiomics."
            )
        alarm = " ".join(words for flag, words in _FLAGS.items() if row.get(flag))
        pictures = scored.pictures[number : number + 1]
        yield Case(row["sample_id"], " ".join(text), pictures, shap.get(row["sample_id"]), alarm)
