"""The registry of studies."""

import pkgutil
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TypeVar

from dentflow.studies.study import Study

Kind = TypeVar("Kind", bound=type[Study])
_registered: list[type[Study]] = []


def register(study: Kind) -> Kind:
    _registered.append(study)
    return study


@cache
def study_kinds() -> list[type[Study]]:
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        import_module(f"{__package__}.{module.name}")
    return sorted(_registered, key=lambda study: study.__name__)
