"""A finished job's record: what it cost, and the files that must stay as it left them."""

import platform
import resource
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from dentflow.common.files import read_cached_json, write_json
from dentflow.common.paths import DESCRIPTION, RECORD
from dentflow.common.published import files_in


def write_record(folder: Path, watched: Iterable[Path], seconds: float, cpu_seconds: float) -> None:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    unit = 2**20 if sys.platform == "darwin" else 2**10
    torch: Any = sys.modules.get("torch")
    outputs = {name: path for name, path in files_in(folder).items() if name != DESCRIPTION}
    record = {
        "seconds": seconds,
        "cpu_seconds": cpu_seconds,
        "peak_mb": max(usage.ru_maxrss for usage in usages) / unit,
        "device": torch.cuda.get_device_name() if torch and torch.cuda.is_initialized() else "cpu",
        "python": platform.python_version(),
        "bytes": {name: path.stat().st_size for name, path in outputs.items()},
        "watched": {path.as_posix(): _stamp(path) for path in watched},
    }
    write_json(folder / RECORD, record)


def clear_outputs(folder: Path) -> None:
    """Hidden files stay, since a killed training goes on from one."""
    (folder / RECORD).unlink(missing_ok=True)
    for path in folder.glob("[!.]*"):
        if path.is_dir():
            shutil.rmtree(path)
        elif path.name != DESCRIPTION:
            path.unlink()


def is_finished(root: Path, folder: Path) -> bool:
    record = read_cached_json(root / folder / RECORD)
    try:
        return (
            record is not None
            and all(
                (root / folder / n).stat().st_size == size for n, size in record["bytes"].items()
            )
            and all(_stamp(root / path) == stamp for path, stamp in record["watched"].items())
        )
    except OSError:
        return False


def _stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]
