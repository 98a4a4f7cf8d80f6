"""`dentflow.run`."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import yaml

from dentflow.api.results import Results, load_results
from dentflow.commands.run import run_workflow
from dentflow.common.files import write_text
from dentflow.common.paths import JOBS
from dentflow.pipeline.load import parse_config


def run(
    config: str | PathLike[str] | Mapping[str, Any],
    *,
    cores: int | None = None,
    options: Sequence[str] = (),
) -> dict[str, Results]:
    """Run all studies of a config, and return each one's results by its name.

    `config` is a YAML file, or its content, whose paths then start at the working directory.
    `options` go to Snakemake. A failure raises `InputError` with its cause.
    """
    path = _as_file(config) if isinstance(config, Mapping) else Path(config)
    parsed = run_workflow(path, [*(["--cores", str(cores)] if cores else []), *options])
    return {name: load_results(parsed.output / name) for name in parsed.studies}


def _as_file(content: Mapping[str, Any]) -> Path:
    config = parse_config(dict(content), Path("the config"))
    path = config.output / JOBS / "config-from-python.yaml"
    write_text(path, yaml.safe_dump(config.model_dump(mode="json"), sort_keys=False))
    return path
