"""Reading a config, with errors in the user's terms."""

import difflib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from dentflow.common.errors import refuse
from dentflow.common.yamlfile import read_yaml
from dentflow.pipeline.config import Config
from dentflow.pipeline.schema import keys_at, study_kind_names, target_kind_names

Parsed = TypeVar("Parsed", bound=BaseModel)


def load_config(path: Path) -> Config:
    return parse_config(read_yaml(path), path)


def parse_config(raw: dict[str, Any], path: Path) -> Config:
    return validated(Config, raw, path, path.absolute().parent)


def validated(section: type[Parsed], raw: dict[str, Any], subject: object, folder: Path) -> Parsed:
    try:
        return section.model_validate(raw, context={"folder": folder})
    except ValidationError as error:
        # A study's settings are passed on to its models; name such a fault once, where it stands.
        faults = sorted(error.errors(), key=lambda fault: len(fault["loc"]))
        unique: dict[tuple[object, ...], str] = {}
        for fault in faults:
            same = (*fault["loc"][:2], *fault["loc"][-1:], fault["msg"], repr(fault["input"]))
            unique.setdefault(same, _describe(fault))
        refuse(subject, list(unique.values()))
        raise


def _describe(fault: ErrorDetails) -> str:
    location = fault["loc"]
    # After a study's name, pydantic adds its kind.
    shown = location[:2] + location[3:] if location[:1] == ("studies",) else location
    place = 2 if location[:1] == ("studies",) else 0
    if is_in_target := shown[place : place + 1] == ("target",):  # and likewise after `target`
        shown = shown[: place + 1] + shown[place + 2 :]
    where = ".".join(map(str, shown)) or "config"
    if is_in_target and fault["type"].startswith(("union_tag", "model_attributes")):
        return (
            f"{where}: write it as in `target: {{kind: continuous}}`, where `kind` is one of "
            f"{', '.join(target_kind_names())}; for classes, leave `target` out"
        )
    if fault["type"].startswith("union_tag"):
        return f"{where}: `kind` must be one of {', '.join(study_kind_names())}"
    if fault["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        known = keys_at(location[:-1])
        nearest = difflib.get_close_matches(str(location[-1]), known, n=1, cutoff=0.4)
        hint = f"did you mean `{nearest[0]}`?" if nearest else f"the keys are {', '.join(known)}"
        return f"{where}: unknown key; {hint}"
    if fault["input"] is None:
        return f"{where}: it has no value; give one, or remove the key"
    if fault["type"] == "string_pattern_mismatch":
        return f"{where}: a name may hold only letters, digits, `_` and `-`"
    if fault["type"] == "string_type" and isinstance(fault["input"], bool):
        return f"{where}: YAML reads this word as {fault['input']}; put it in quotes"
    return f"{where}: {fault['msg'].removeprefix('Value error, ')}"
