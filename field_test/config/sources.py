"""The forms of `source`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from field_test.errors import GateError
from field_test.text import suggestion


@dataclass(frozen=True)
class Source:
    text: str
    kind: Literal["folder", "archive", "git", "published", "any"]
    path: Path | None = None
    ref: str | None = None  # a git ref, or a published version


def is_path(text: str) -> bool:
    return text.lower() not in ("any", "published") and not text.lower().startswith(("git:", "published@"))


def parse_source(text: str, config_dir: Path, *, must_exist: bool = True) -> Source:
    if is_path(text):
        path = (config_dir / Path(text).expanduser()).resolve()
        if path.is_dir() or path.is_file() or not must_exist:
            return Source(text, "folder" if path.is_dir() else "archive", path)
        hint = suggestion(text, ("any", "published"))
        if not hint.startswith("Did"):
            hint = 'Give a folder, an archive, "git:REF", "published", "published@VERSION" or "any".'
        raise GateError(f"source '{text}': there is no such folder or file as {path}. {hint}")
    if text.lower() == "any":
        return Source("any", "any")
    if text.lower() == "published":
        return Source("published", "published")
    is_git = text.lower().startswith("git:")
    ref = text.split(":" if is_git else "@", 1)[1].strip()
    if not ref or ref.startswith("-"):
        raise GateError(f"source '{text}' names no {'git ref' if is_git else 'version'}")
    return Source(text, "git" if is_git else "published", ref=ref)
