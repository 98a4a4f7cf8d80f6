"""The JSON schema of the config, for editors and for suggesting keys."""

from typing import Any, get_args

from dentflow.pipeline.config import Config
from dentflow.studies.kinds import study_kinds
from dentflow.targets.kinds import NamedLabelling


def config_schema() -> dict[str, Any]:
    schema = Config.model_json_schema()
    for definition in schema["$defs"].values():
        models = definition.get("properties", {}).get("models")
        if models:  # a model may be given by its name alone
            models["items"] = {"anyOf": [{"type": "string"}, models["items"]]}
    for study in study_kinds():
        definition = schema["$defs"][study.__name__]
        definition["required"] = [
            key for key in definition["required"] if key not in study.defaults
        ]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def study_kind_names() -> list[str]:
    return [get_args(study.model_fields["kind"].annotation)[0] for study in study_kinds()]


def target_kind_names() -> list[str]:
    return [get_args(each.__annotations__["kind"])[0] for each in get_args(NamedLabelling)]


def keys_at(location: tuple[str | int, ...]) -> list[str]:
    """The keys that the section at this place in the config accepts."""
    schema = config_schema()

    def options(node: dict[str, Any]) -> list[dict[str, Any]]:
        if "$ref" in node:
            return options(schema["$defs"][node["$ref"].rsplit("/", 1)[1]])
        choices = node.get("anyOf") or node.get("oneOf")
        return [leaf for choice in choices for leaf in options(choice)] if choices else [node]

    def children(node: dict[str, Any], step: str | int) -> list[dict[str, Any]]:
        properties = node.get("properties", {})
        if step == properties.get("kind", {}).get("const"):  # pydantic names the kind
            return [node]
        candidates = [
            properties.get(step),
            node.get("items"),
            *node.get("patternProperties", {}).values(),
        ]
        return [leaf for child in candidates if child for leaf in options(child)]

    nodes = [schema]
    for step in location:
        nodes = [child for node in nodes for child in children(node, step)]
    return [key for node in nodes for key in node.get("properties", {})]
