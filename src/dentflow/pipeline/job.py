"""Starting a workflow script: its `main` gets the rule's files and settings by name."""

import gc
import inspect
import json
import os
import platform
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

from dentflow.common.console import run_plainly
from dentflow.common.files import write_json

_PACKAGES = (
    *("dentflow", "numpy", "pandas", "scipy", "PIL", "pydicom", "cv2", "SimpleITK", "numba"),
    *("radiomics", "torch", "timm", "sklearn", "imblearn", "xgboost", "matplotlib"),
)


def run_job(main: Callable[..., None]) -> None:
    gc.freeze()
    gc.enable()
    context, settings = json.load(sys.stdin), json.loads(sys.argv[1])
    files = {name: _as_paths(value) for name, value in context.pop("files").items()}
    offered = context | settings | files
    wanted = inspect.signature(main).parameters
    run_plainly(lambda: main(**{name: offered[name] for name in wanted if name in offered}))
    record = _record(settings) | {"outputs": context["outputs"]}
    write_json(Path(sys.argv[2]).with_suffix(".json"), record)
    sys.stderr.flush()
    os._exit(0)  # every file is closed, and unloading torch would take half a second


def _record(settings: dict[str, Any]) -> dict[str, Any]:
    """What the finished job cost, start-up included."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return {
        "rule": Path(sys.argv[0]).stem,
        "code": settings["code"],
        "seconds": time.time() - psutil.Process().create_time(),
        "cpu_seconds": time.process_time(),
        "peak_mb": max(usage.ru_maxrss for usage in usages) / unit,
        "device": _device(),
        "packages": {"python": platform.python_version()}
        | {name: str(sys.modules[name].__version__) for name in _PACKAGES if name in sys.modules},
    }


def _device() -> str:
    torch: Any = sys.modules.get("torch")
    return torch.cuda.get_device_name() if torch and torch.cuda.is_initialized() else "cpu"


def _as_paths(value: Any) -> Path | list[Path]:
    return [Path(item) for item in value] if isinstance(value, list) else Path(value)
