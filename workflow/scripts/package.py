from pathlib import Path

from dentflow.common.files import atomic_folder
from dentflow.model.package import package_model
from dentflow.pipeline.job import run_job
from dentflow.report.results import StudyResults
from dentflow.studies.fold import Fold


def main(record: Path, final: Path, fit: Path, embedded: list[Path], model: Path) -> None:
    with atomic_folder(model) as folder:
        package_model(
            StudyResults.load(record.parent), final.parent, Fold.load(fit), embedded, folder
        )


run_job(main)
