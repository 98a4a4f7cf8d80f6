"""The one reader for YAML files that users write."""

import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml

from dentflow.common.errors import InputError, refuse


class _UserLoader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        """YAML keeps the last of two equal keys, which would silently drop a study or setting."""
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                raise yaml.YAMLError(
                    f"line {key.start_mark.line + 1} repeats the key {key.value!r}"
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)

    def construct_whole_number(self, node: yaml.ScalarNode) -> int | str:
        """YAML 1.1 reads `010` as 8 and `1:30` as 90. As text, they mean what they show."""
        if re.fullmatch(r"[+-]?0\d+|.*:.*", node.value):
            return node.value
        return self.construct_yaml_int(node)


_UserLoader.add_constructor("tag:yaml.org,2002:int", _UserLoader.construct_whole_number)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        content = path.read_bytes()
        _refuse_no_break_spaces(path, content)
        raw = yaml.load(content, _UserLoader)
    except OSError as error:
        raise InputError(f"cannot open {path}: {error.strerror}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(raw, dict):
        raise InputError(f"{path} must hold keys with values")
    return raw


def _refuse_no_break_spaces(path: Path, content: bytes) -> None:
    """Text copied from a web page has them. YAML takes them for part of a key or value."""
    refuse(
        path,
        [
            f"line {number} has a no-break space; type an ordinary space in its place"
            for number, line in enumerate(content.splitlines(), start=1)
            if re.match(rb"[ -]*([\w-]+: *)?\xc2\xa0", line)
        ],
    )
