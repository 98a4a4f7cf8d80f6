"""Dataclasses of arrays and plain values in a safetensors file, so that loading runs no code."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from dentflow.common.errors import InputError, check_format
from dentflow.common.files import atomic

FORMAT_VERSION = 1


def save_parts(path: Path, **parts: Any) -> None:
    arrays: dict[str, np.ndarray] = {}
    header = {}
    for name, part in parts.items():
        values = {field.name: getattr(part, field.name) for field in fields(part)}
        its_arrays = {key: value for key, value in values.items() if isinstance(value, np.ndarray)}
        arrays |= {
            f"{name}.{key}": np.ascontiguousarray(value) for key, value in its_arrays.items()
        }
        plain = {key: value for key, value in values.items() if key not in its_arrays}
        header[name] = {"type": type(part).__name__, "values": plain}
    metadata = {"dentflow": json.dumps({"format": FORMAT_VERSION, "parts": header})}
    with atomic(path) as temporary:
        save_file(arrays, temporary, metadata)


@contextmanager
def open_tensors(path: Path, framework: str, newest: int) -> Iterator[tuple[Any, dict[str, Any]]]:
    """A safetensors file that dentflow wrote, and its header. A damaged one is refused by name."""
    try:
        with safe_open(path, framework) as file:
            header = json.loads(file.metadata()["dentflow"])
            check_format(path, header["format"], newest)
            yield file, header
    except FileNotFoundError:
        raise InputError(f"{path} is missing") from None
    except (SafetensorError, KeyError, TypeError, json.JSONDecodeError) as error:
        raise InputError(f"{path} is damaged, or is not this model's file: {error}") from None


def load_parts(path: Path, types: Iterable[type]) -> dict[str, Any]:
    known = {kind.__name__: kind for kind in types}
    with open_tensors(path, "np", FORMAT_VERSION) as (file, header):
        parts = header["parts"]
        for key in file.keys():  # noqa: SIM118 - it is no dict
            name, field = key.split(".")
            parts[name]["values"][field] = file.get_tensor(key)
        return {name: known[part["type"]](**part["values"]) for name, part in parts.items()}
