"""A digest of the code that a job runs, since Snakemake does not notice a changed library."""

import hashlib
import json
import re
from functools import cache
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^\s*from dentflow\.([\w.]+) import", re.MULTILINE)
# Changes to these cannot change a result.
_PLUMBING = {"common.console", "common.errors", "common.files", "common.paths", "pipeline.job"}


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


@cache
def code_digest(script: Path) -> str:
    """Covers the script and each dentflow module that it imports, directly or not."""
    return digest([_source(path) for path in sorted(imported_files(script))] + [_source(script)])


def imported_files(script: Path) -> set[Path]:
    found: set[Path] = set()
    pending = [script]
    while pending:
        for module in set(_IMPORT.findall(_source(pending.pop()))) - _PLUMBING:
            base = PACKAGE.joinpath(*module.split("."))
            path = base / "__init__.py" if base.is_dir() else base.with_suffix(".py")
            if path not in found:
                found.add(path)
                pending.append(path)
    templates = {t for path in found for t in path.parent.glob(f"templates/{path.stem}.*")}
    return found | templates


@cache
def _source(path: Path) -> str:
    return path.read_text(encoding="utf-8")
