"""Files that are whole or absent, whenever the gate dies."""

import json
import os
from pathlib import Path
from typing import Any

from pydantic_core import PydanticSerializationError, to_json

from field_test.text import encode


def write(path: Path, content: str | bytes, *, durable: bool = False) -> None:
    """`durable` also survives a power cut, for a few milliseconds more."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            file.write(encode(content) if isinstance(content, str) else content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def as_json(value: Any) -> str:
    try:
        return to_json(value, indent=2).decode() + "\n"  # many times quicker than json, once there is an indent
    except PydanticSerializationError:  # a lone surrogate, from an odd file name
        return json.dumps(value, indent=2, ensure_ascii=False) + "\n"
