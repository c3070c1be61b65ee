"""The JSON Schema of the config, for editors. field_test/schema.json is its output."""

from typing import Any

from field_test import checks
from field_test.config.model import Config


def config_schema() -> dict[str, Any]:
    """The schema of the config, in which each check type has its own keys."""
    schema = Config.model_json_schema()
    for name, kind in checks.TYPES.items():
        own = kind.model_json_schema()
        schema["$defs"] |= own.pop("$defs", {})
        own["properties"]["type"] = {"const": name}
        schema["$defs"][kind.__name__] = own
    schema["$defs"]["CheckTable"] = {"oneOf": [{"$ref": f"#/$defs/{kind.__name__}"} for kind in checks.TYPES.values()]}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "field-test.toml", **_for_toml(schema)}


def _for_toml(node: Any) -> Any:
    """Fit a part of the schema to the config file: TOML has no null, and a single item may stand for a list."""
    if isinstance(node, list):
        return [_for_toml(item) for item in node if item != {"type": "null"}]
    if not isinstance(node, dict):
        return node
    kept = {}
    for key, value in node.items():
        is_generated_title = key == "title" and isinstance(value, str)
        if value is not None and not is_generated_title:
            kept[key] = _for_toml(value)
    if kept.get("type") == "array" and "items" in kept:
        about = {key: kept.pop(key) for key in ("description", "default") if key in kept}
        return {"anyOf": [kept, kept["items"]], **about}
    if len(kept.get("anyOf", ())) == 1:  # its other choice was null
        [only] = kept.pop("anyOf")
        return {**only, **kept}
    return kept
