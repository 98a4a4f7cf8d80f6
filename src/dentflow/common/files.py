"""Writing files atomically, and telling whether they changed."""

import hashlib
import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}.{path.name}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def _as_json(value: Any) -> str:
    return json.dumps(value, indent=1, ensure_ascii=False) + "\n"


def write_json(path: Path, value: Any) -> None:
    write_text(path, _as_json(value))


def update_json(path: Path, value: Any) -> None:
    """Leave a file alone that has this content already."""
    if not path.exists() or path.read_bytes() != _as_json(value).encode():
        write_json(path, value)


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def read_cached_json(path: Path) -> Any:
    """None where the file is absent or damaged, so that it is made again."""
    try:
        return read_json(path)
    except (FileNotFoundError, ValueError):
        return None


def file_stamp(path: Path) -> str:
    """Text that changes whenever the file does. Unlike mtime, ctime cannot be set back."""
    try:
        status = path.stat()
    except OSError:
        return "missing"
    return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"


def content_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
