from pathlib import Path
from typing import Any

from dentflow.common.files import write_json
from dentflow.pipeline.job import run_job
from dentflow.pipeline.provenance import provenance


def main(
    samples: Path, weights: list[Path], record: Path, config: dict[str, Any], logs: list[str]
) -> None:
    write_json(record, provenance(config, samples, weights, map(Path, logs)))


run_job(main)
