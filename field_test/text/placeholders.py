"""Replacing `{{name}}` in plain text. Shell commands need `fill_shell` instead."""

import re
from collections.abc import Mapping
from typing import Any

PLACEHOLDER = re.compile(r"\{\{(\w+)\}\}")


def fill(template: str, variables: Mapping[str, str]) -> str:
    """Replace the known `{{names}}` in one pass. Anything else stays as typed."""
    return PLACEHOLDER.sub(lambda match: variables.get(match[1], match[0]), template)


def fill_all(value: Any, variables: Mapping[str, str]) -> Any:
    """Fill every string in a JSON-like value, keys included."""
    if isinstance(value, str):
        return fill(value, variables)
    if isinstance(value, list):
        return [fill_all(item, variables) for item in value]
    if isinstance(value, dict):
        return {fill_all(key, variables): fill_all(item, variables) for key, item in value.items()}
    return value
