"""Files that are whole or absent, whenever the gate dies."""

import json
import os
from pathlib import Path
from typing import Any

from pydantic_core import PydanticSerializationError, to_json

from field_test.store.disk import writing
from field_test.text import encode


def write(path: Path, content: str | bytes, *, durable: bool = False) -> None:
    """Write a file under a hidden name, then rename it. `durable` also survives a power cut, and is slower."""
    if isinstance(content, str):
        content = encode(content)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with writing(path):
            with draft.open("wb") as file:
                file.write(content)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def as_json(value: Any) -> str:
    """Spell a value as indented JSON, with a closing newline."""
    try:
        return to_json(value, indent=2).decode() + "\n"  # many times quicker than json, once there is an indent
    except PydanticSerializationError:  # a lone surrogate, from an odd file name
        return json.dumps(value, indent=2, ensure_ascii=False) + "\n"
