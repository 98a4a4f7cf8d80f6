"""The JSON schema of the config, for editors and for suggesting keys."""

from typing import Any

from dentflow.config.root import Config


def config_schema() -> dict[str, Any]:
    schema = Config.model_json_schema()
    for definition in schema["$defs"].values():
        models = definition.get("properties", {}).get("models")
        if models:  # a model may be given by its name alone
            models["items"] = {"anyOf": [{"type": "string"}, models["items"]]}
    schema["$defs"]["Fusion"]["required"].remove("models")  # it has the published six
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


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
        if step == properties.get("kind", {}).get("const"):  # pydantic names the kind of study
            return [node]
        found = [
            properties.get(step),
            node.get("items"),
            *node.get("patternProperties", {}).values(),
        ]
        return [leaf for child in found if child for leaf in options(child)]

    nodes = [schema]
    for step in location:
        nodes = [child for node in nodes for child in children(node, step)]
    return [key for node in nodes for key in node.get("properties", {})]
