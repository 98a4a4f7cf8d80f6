"""`dentflow predict`: a saved model on new cases. With labels, it is an external validation."""

import logging
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from dentflow.common.errors import InputError
from dentflow.common.files import content_hash
from dentflow.common.paths import JOBS
from dentflow.common.published import PublishedFolder, files_in
from dentflow.common.results import write_csv
from dentflow.model.model import Model, check_fit_for_validation
from dentflow.report.glossary import terms_section
from dentflow.report.predictions import (
    PREDICTIONS,
    cases_section,
    predictions_page,
    radiographs_section,
)

log = logging.getLogger(__name__)
PAGE = "index.html"
_OLD_VALIDATION_TABLES = (
    *("predictions", "metrics", "run_metrics", "baseline", "comparisons", "gaps", "subgroups"),
)


def predict(
    folder: Path,
    inputs: Sequence[Path],
    output: Path,
    columns: Mapping[str, str] | None = None,
    explain: bool = True,
    threads: int = 1,
    labels: bool = True,
) -> pd.DataFrame:
    """Write the predictions and their page into `output`, in place of any earlier ones."""
    model, published = Model(folder), PublishedFolder(output)
    _adopt_old_predictions(published)
    ours = {(output / name).resolve() for name in [PREDICTIONS, *published.written]}
    if ours & {path.resolve() for path in inputs}:
        raise InputError(f"writing to {output} would replace the input; choose another folder")
    if (output / JOBS).exists() or (output / "provenance.json").exists():
        raise InputError(f"{output} holds a study's results; choose another folder")
    published.refuse_foreign([PREDICTIONS, PAGE])

    applied = model.apply(inputs, columns, explain, threads, labels)
    page = predictions_page(model, applied)
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        seen = int(applied.predictions["seen_in_training"].sum())
        if applied.labelled and seen and not applied.asks_for_validation:
            why_not = (
                f"This is no validation, since the model was trained on {seen} of these cases."
            )
            log.warning(why_not)
            page.text(why_not, "alarm")
        elif applied.labelled:
            from dentflow.report.validation import validate  # its plots take a second to import

            check_fit_for_validation(applied.predictions, model.fit.target)
            validate(page, applied.predictions, applied.cases.rows, model.fit.target, work)
        cases_section(page, model, applied, explain)
        if "radiograph" in applied.cases.rows:
            radiographs_section(page, model, applied, work)
        terms_section(page)
        write_csv(applied.predictions, work / PREDICTIONS)
        page.write(work / PAGE)
        published.publish(files_in(work))
    return applied.predictions


def _adopt_old_predictions(published: PublishedFolder) -> None:
    """Versions up to 0.2 kept no ledger. Their page, which they wrote last, tells their folder."""
    page = published.folder / PAGE
    if published.written or not page.is_file():
        return
    if b"<title>Predictions \xc2\xb7 dentflow</title>" in page.read_bytes():
        tables = (f"validation/{name}.parquet" for name in _OLD_VALIDATION_TABLES)
        for name in (PAGE, PREDICTIONS, "metrics.csv", *tables):
            if (path := published.folder / name).is_file():
                as_written = path.stat().st_mtime <= page.stat().st_mtime + 1
                published.written[name] = [content_hash(path)] if as_written else []
