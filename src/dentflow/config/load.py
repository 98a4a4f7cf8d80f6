"""Reading a config, with errors in the user's terms."""

import difflib
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from dentflow.config.root import Config
from dentflow.config.schema import keys_at
from dentflow.errors import InputError, refuse


class _NoRepeatedKeys(yaml.SafeLoader):
    """YAML keeps the last of two equal keys, which would silently drop a study or a setting."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                raise yaml.YAMLError(
                    f"line {key.start_mark.line + 1} repeats the key {key.value!r}"
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        raw = yaml.load(path.read_bytes(), _NoRepeatedKeys)
    except OSError as error:
        raise InputError(f"cannot open {path}: {error.strerror}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(raw, dict):
        raise InputError(f"{path} must hold keys with values")
    return raw


def load_config(path: Path) -> Config:
    return parse_config(read_yaml(path), path)


def parse_config(raw: dict[str, Any], path: Path) -> Config:
    try:
        return Config.model_validate(raw, context={"folder": path.absolute().parent})
    except ValidationError as error:
        # A study's settings are passed on to its models; name such a fault once, where it stands.
        faults = sorted(error.errors(), key=lambda fault: len(fault["loc"]))
        unique: dict[tuple[object, ...], str] = {}
        for fault in faults:
            same = (*fault["loc"][:2], *fault["loc"][-1:], fault["msg"], repr(fault["input"]))
            unique.setdefault(same, _describe(fault))
        refuse(path, list(unique.values()))
        raise


def _describe(fault: ErrorDetails) -> str:
    location = fault["loc"]
    where = ".".join(map(str, location)) or "config"
    if fault["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        known = keys_at(location[:-1])
        nearest = difflib.get_close_matches(str(location[-1]), known, n=1, cutoff=0.4)
        hint = f"did you mean `{nearest[0]}`?" if nearest else f"the keys are {', '.join(known)}"
        return f"{where}: unknown key; {hint}"
    if fault["type"] == "string_pattern_mismatch":
        return f"{where}: a name may hold only letters, digits, `_` and `-`"
    if fault["type"] == "string_type" and isinstance(fault["input"], bool):
        return f"{where}: YAML reads this word as {fault['input']}; put it in quotes"
    return f"{where}: {fault['msg'].removeprefix('Value error, ')}"
