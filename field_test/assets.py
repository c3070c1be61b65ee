"""The personas, stubs, fixtures and examples that ship with the package."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent


def folder(name: str) -> Path:
    """A checkout keeps them beside the package; a wheel, inside it."""
    inside = _PACKAGE / name
    return inside if inside.is_dir() else _PACKAGE.parent / name


def names(kind: str) -> list[str]:
    return sorted(path.stem for path in folder(kind).iterdir() if not path.name.startswith((".", "_")))
