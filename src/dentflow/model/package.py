"""A study's `model/` folder: the final fit, complete in itself, with its card."""

import html
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd

from dentflow.classifiers.classifier import Classifier
from dentflow.cnn.described import Described
from dentflow.common.files import write_text
from dentflow.common.paths import FEATURES
from dentflow.model.novelty import Novelty
from dentflow.model.saved import CLASSIFIER_FILE, NOVELTY_FILE, SavedModel
from dentflow.report.alarms import alarms
from dentflow.report.findings import plain_result
from dentflow.report.methods import methods_text
from dentflow.report.results import StudyResults
from dentflow.report.words import KIND_NAMES, PROTOCOL_NAMES, cases, listed
from dentflow.studies.columns import clinical_columns, radiomic_columns
from dentflow.studies.fold import Fold

_WEIGHTS_FILE = "weights.safetensors"


def package_model(
    results: StudyResults, final: Path, fold: Fold, embedded: list[Path], folder: Path
) -> None:
    saved = SavedModel.load(final)
    trained_on = results.samples[results.samples["sample_id"].isin(fold.everyone.index)]
    if saved.kind != "benchmark":
        shutil.copyfile(final / CLASSIFIER_FILE, folder / CLASSIFIER_FILE)
    for weights in saved.networks.values():  # the headline is one backbone
        shutil.copyfile(final / weights, folder / _WEIGHTS_FILE)
    if embedded:
        embeddings = Described.load(embedded[0])[0].embeddings
        train, unseen = embeddings[: len(fold.train)], embeddings[len(fold.train) :]
    else:
        table = clinical_columns(trained_on).join(radiomic_columns(results.cohort_table(FEATURES)))
        train = unseen = Classifier.load(final / CLASSIFIER_FILE).preparation(table)
    if train.shape[1]:
        Novelty.fit(train, unseen).save(folder / NOVELTY_FILE)
    replace(
        saved,
        networks=dict.fromkeys(saved.networks, _WEIGHTS_FILE),
        fingerprints=sorted(set(trained_on.get("fingerprint", ()))),
        synthetic=results.synthetic,
    ).save(folder)
    write_text(folder / "card.md", _card(results, trained_on))


def _card(results: StudyResults, trained_on: pd.DataFrame) -> str:
    counts = trained_on["label"].value_counts()
    classes = listed(f"{counts[name]} “{name}”" for name in results.target.classes)
    warning = "It was trained on synthetic phantoms, and says nothing about real patients. "
    sections = {
        "Use": f"{KIND_NAMES[results.study.kind]}: {results.name(results.lead)}. "
        f"{warning * results.synthetic}It is for research, and is no medical device. Apply it with "
        "`dentflow predict`.",
        "Training data": f"{cases(trained_on)}: {classes}.",
        "Performance": "This model repeats the headline procedure on all patients outside the "
        f"hold-out, so it has no test of its own. The estimate is that procedure's "
        f"({PROTOCOL_NAMES[results.protocol].lower()}). {plain_result(results)}",
        "Limits": " ".join(
            [
                "Its probabilities hold for patients like these, with the same class shares. Other "
                "devices and clinics need their own validation. It holds hashes of its training "
                "images, and no IDs; a support vector machine also holds feature values of "
                "patients.",
                *alarms(results),
            ]
        ),
        "Methods": methods_text(results),
    }
    body = "".join(
        f"\n## {title}\n\n{html.escape(text, quote=False)}\n" for title, text in sections.items()
    )
    return f"# Model card: {results.folder.name}\n{body}"
