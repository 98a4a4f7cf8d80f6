"""The one reader for YAML files that users write."""

from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml

from dentflow.common.errors import InputError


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
