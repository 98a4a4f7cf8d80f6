"""Leakage-free, patient-level studies on dental radiographs and CBCT."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dentflow.api.cross_validation import cross_validate
    from dentflow.api.models import load_model
    from dentflow.api.results import Results, load_results
    from dentflow.api.workflow import run
    from dentflow.common.errors import InputError

__version__ = "0.3.0"
__all__ = ["InputError", "Results", "cross_validate", "load_model", "load_results", "run"]
_HOMES = {
    "InputError": "common.errors",
    "Results": "api.results",
    "cross_validate": "api.cross_validation",
    "load_model": "api.models",
    "load_results": "api.results",
    "run": "api.workflow",
}


def __getattr__(name: str) -> Any:
    """Each name is imported on first use, so that `import dentflow` takes no time."""
    if name not in _HOMES:
        raise AttributeError(f"module 'dentflow' has no attribute {name!r}")
    return getattr(import_module(f"dentflow.{_HOMES[name]}"), name)
