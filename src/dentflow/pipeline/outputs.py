"""The files that a classifier's job writes for its fold."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from dentflow.common.files import write_json
from dentflow.common.results import write_table
from dentflow.model.saved import CLASSIFIER_FILE, SavedModel
from dentflow.splits.looks import record_look
from dentflow.studies.fitted import Fitted
from dentflow.studies.fold import Fold


def write_fold(
    folder: Path,
    fold: Fold,
    fits: Sequence[Fitted],
    saved: SavedModel,
    run: dict[str, Any],
    looks: Path,
    explain: bool,
    other_predictions: Sequence[pd.DataFrame] = (),
) -> None:
    """The first fit is the one that is explained and saved."""
    record_look(looks, run)
    rows = pd.concat([*(fit.predictions(fold.classes) for fit in fits), *other_predictions])
    lead = fits[0] if explain else replace(fits[0], test=fits[0].test[:0])
    write_table(lead.explanations(fold.classes).assign(**run), folder / "shap.parquet")
    write_json(folder / "tuning.json", [run | fit.record() for fit in fits])
    lead.classifier.save(folder / CLASSIFIER_FILE)
    replace(saved, calibration=asdict(lead.calibration), seen=fold.seen).save(folder)
    write_table(rows.assign(**run), folder / "predictions.parquet")
