from pathlib import Path
from typing import Any

from dentflow.images.store import PixelStore
from dentflow.pipeline.job import run_job
from dentflow.report.benchmark import benchmark_report
from dentflow.report.results import StudyResults


def main(
    report: Path,
    samples: Path,
    notes: list[Path],
    maps: list[Path],
    study: dict[str, Any],
    pixels: str,
    looks: str,
) -> None:
    results = StudyResults.load(report.parent, samples, notes, Path(looks), study)
    store = PixelStore(Path(pixels), study["models"][0]["image_size"])
    benchmark_report(results, maps, store).write(report)


run_job(main)
