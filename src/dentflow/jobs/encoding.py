"""Jobs as JSON and back. Each object is written with the name of its type."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

TYPE = "$type"


def encode(value: Any, for_key: bool = False) -> Any:
    """`for_key` leaves out the fields that take no part in comparisons."""
    if isinstance(value, Path):
        return {TYPE: "path", "path": value.as_posix()}
    if isinstance(value, list | tuple):
        return [encode(item, for_key) for item in value]
    if isinstance(value, dict):
        return {name: encode(item, for_key) for name, item in value.items()}
    kind = f"{type(value).__module__}:{type(value).__name__}"
    if hasattr(value, "model_dump"):  # a section of the config
        return {TYPE: kind, **value.model_dump(mode="json")}
    if is_dataclass(value):
        names = [field.name for field in fields(value) if field.compare or not for_key]
        values = {name: encode(getattr(value, name), for_key) for name in names}
        return {TYPE: type(value).__name__ if for_key else kind, **values}
    return value


def decode(value: Any) -> Any:
    if isinstance(value, list):
        return [decode(item) for item in value]
    if not isinstance(value, dict):
        return value
    values = {name: decode(item) for name, item in value.items() if name != TYPE}
    if TYPE not in value:
        return values
    if value[TYPE] == "path":
        return Path(values["path"])
    module, _, name = value[TYPE].removeprefix("dentflow.").partition(":")
    return getattr(import_module(f"dentflow.{module}"), name)(**values)


def objects_in(value: Any) -> Iterator[Any]:
    """The value, and all that it holds."""
    yield value
    if is_dataclass(value):
        value = [getattr(value, field.name) for field in fields(value)]
    if isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from objects_in(item)
