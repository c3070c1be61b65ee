"""Which file a static host serves for a path. A file is named by its own path on the host: `/guides/intro.html`."""

import mimetypes
import posixpath
from collections.abc import Collection, Iterable, Sequence

from field_test.sandbox.globs import is_glob, matches

_INDEX = "index.html"
_TYPES = {
    "": "text/plain",
    **dict.fromkeys((".md", ".mdx", ".mdc", ".markdown"), "text/markdown"),
    **dict.fromkeys((".txt", ".rst", ".adoc", ".sh", ".toml", ".yaml", ".yml", ".ts", ".py"), "text/plain"),
}
_PAGES = ("", ".html", ".htm", ".md", ".mdx", ".mdc", ".markdown", ".txt", ".rst", ".adoc")


def file_for(path: str, files: Collection[str]) -> str | None:
    """Find the file at a path: itself, its folder's index, or the page whose `.html` a clean URL leaves out."""
    candidates = [path + _INDEX] if path.endswith("/") else [path, f"{path}.html"]
    return next((file for file in candidates if file in files), None)


def other_spelling(path: str) -> str:
    """Add a closing slash, or take it away. A host redirects there if only that has a page."""
    if path.endswith("/"):
        return path[:-1]
    return f"{path}/"


def file_at_or_near(path: str, files: Collection[str]) -> str | None:
    """Find the file that a client gets for a path, if it follows redirects."""
    return file_for(path, files) or file_for(other_spelling(path), files)


def file_to_keep(path: str) -> str:
    """Name the file that would be served at a path."""
    if path.endswith("/"):
        return path + _INDEX
    return path


def usual_path(file: str) -> str:
    """Return the path by which a file is linked to."""
    if file.endswith(f"/{_INDEX}"):
        return file.removesuffix(_INDEX)
    return file


def listed_by(pattern: str, files: Collection[str]) -> list[str]:
    """Find the files that one entry of `site.docs` names. A glob takes only pages: no image, script or error page."""
    named = file_at_or_near(pattern, files)
    if named:
        return [named]
    if not is_glob(pattern):
        return []
    return [file for file in files if is_matched(file, [pattern])]


def is_matched(file: str, patterns: Sequence[str]) -> bool:
    """Whether a file is a page that one of these patterns matches, by any of its paths."""
    if posixpath.splitext(file)[1].lower() not in _PAGES or file.endswith("/404.html"):
        return False
    return any(matches(path, pattern) for path in _paths_of(file) for pattern in patterns)


def _paths_of(file: str) -> Iterable[str]:
    return {file, usual_path(file), file.removesuffix(".html")}


def content_type(file: str) -> str:
    suffix = posixpath.splitext(file)[1].lower()
    kind = _TYPES.get(suffix) or mimetypes.types_map.get(suffix, "application/octet-stream")
    if kind.startswith("text/"):
        return f"{kind}; charset=utf-8"
    return kind
