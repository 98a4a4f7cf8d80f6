"""The conda environments of `envs/`, with the build of torch that a site asks for."""

import re
from pathlib import Path

from dentflow.common.bundle import ROOT
from dentflow.common.digests import Versions
from dentflow.common.errors import InputError
from dentflow.common.files import write_text
from dentflow.common.paths import JOBS

_FOLDER = ROOT / "envs"
_INDEX_LINE = re.compile(r"(.*--extra-index-url .*/)\w+\n")


def environment_file(name: str, torch_build: str | None, output: Path) -> Path:
    """The shipped file, or a copy in `output` that takes torch from another index."""
    shipped = _FOLDER / f"{name}.yaml"
    if not torch_build:
        return shipped
    if not re.fullmatch(r"cu\d{3}|cpu|pypi", torch_build):
        raise InputError(f"torch_build is {torch_build!r}, not a name like cu126, cpu or pypi")
    original = shipped.read_text(encoding="utf-8")
    text = _INDEX_LINE.sub("" if torch_build == "pypi" else rf"\g<1>{torch_build}\n", original)
    if text == original:
        return shipped
    copy = output / JOBS / f"{name}-{torch_build}.yaml"
    write_text(copy, text)
    return copy


def pinned_versions() -> Versions:
    pins = "".join(path.read_text(encoding="utf-8") for path in _FOLDER.glob("*.yaml"))
    return dict(re.findall(r"([\w.-]+)==(\S+)", pins))
