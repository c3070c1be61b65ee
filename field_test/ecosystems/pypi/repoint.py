"""Making a fixture's own indexes and lock files name the loopback registry, which then relays to those indexes.

A project's index beats every variable, Poetry obeys no variable at all, and uv follows a lock file's addresses.
"""

import hashlib
import json
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from field_test.ecosystems import manifests
from field_test.ecosystems.folders import project_folders
from field_test.ecosystems.manifests import table, tables
from field_test.ecosystems.pypi import uv_settings
from field_test.ecosystems.pypi.resolve import requirements_files
from field_test.ecosystems.pypi.uv_settings import Index
from field_test.ecosystems.rewriting import rewrite
from field_test.sandbox.tree import Tree

_INDEX_OPTION = re.compile(r"(?m)^([ \t]*(?:-i|--index-url|--extra-index-url)[ \t=]*)(https?://\S+)")
_POETRY_SOURCE = "default"


def indexes_of(project: Path) -> list[Index]:
    """The remote indexes that a project names for uv, Poetry or pip."""
    tree = Tree(project.resolve())
    found: list[Index] = []
    for folder in project_folders(tree):
        for name in sorted(folder.names.intersection(("pyproject.toml", "uv.toml"))):
            file = project / folder.file(name)
            found += uv_settings.indexes_in(uv_settings.settings_in(file), file.parent)
            for source in tables(table(uv_settings.toml_in(file), "tool", "poetry").get("source")):
                found.append(Index(str(source.get("url", "")), str(source.get("name", ""))))
        for path in requirements_files(folder):
            found += [Index(match[2]) for match in _INDEX_OPTION.finditer(manifests.text(tree, path))]
    return [index for index in found if _is_remote(index.place) and not index.is_flat]


def repoint(project: Path, url: str) -> None:
    index = f"{url}/simple/"
    for folder in project_folders(Tree(project.resolve())):
        if "pyproject.toml" in folder.names:
            _repoint_pyproject(project / folder.path, index)
        if "uv.toml" in folder.names:
            rewrite(project / folder.file("uv.toml"), lambda text: _repointed_uv_toml(text, index))
        if "uv.lock" in folder.names:
            rewrite(project / folder.file("uv.lock"), lambda text: _repointed_uv_lock(text, url))
        for path in requirements_files(folder):
            rewrite(project / path, lambda text: _INDEX_OPTION.sub(lambda match: match[1] + index, text))


def _is_remote(place: object) -> bool:
    return isinstance(place, str) and place.startswith(("http://", "https://"))


def _repoint_pyproject(folder: Path, index: str) -> None:
    file, lock = folder / "pyproject.toml", folder / "poetry.lock"
    before = uv_settings.toml_in(file)
    is_poetry = "poetry" in table(before, "tool") or lock.is_file()
    if not before or not (is_poetry or any(uv_settings.indexes_in(table(before, "tool", "uv"), folder))):
        return

    def edited(text: str) -> str:
        import tomlkit

        document = tomlkit.parse(text)
        _repoint_uv(table(document, "tool", "uv"), index)
        sources = tables(table(document, "tool", "poetry").get("source"))
        for source in sources:
            if str(source.get("name")).lower() == "pypi":  # Poetry allows no address under that name
                source["name"] = _POETRY_SOURCE
            source["url"] = index
        text = tomlkit.dumps(document)
        if not is_poetry or any(source.get("priority", "primary") in ("primary", "default") for source in sources):
            return text
        # With no primary source, Poetry would go to the public index.
        added = f'{text.rstrip()}\n\n[[tool.poetry.source]]\nname = "{_POETRY_SOURCE}-index"\nurl = "{index}"\n'
        return added if manifests.parsed(added, tomllib.loads) else text

    rewrite(file, edited)
    rewrite(lock, lambda text: _repointed_poetry_lock(text, index, before, uv_settings.toml_in(file)))


def _repointed_uv_toml(text: str, index: str) -> str:
    import tomlkit

    if not manifests.parsed(text, tomllib.loads):
        return text
    document = tomlkit.parse(text)
    _repoint_uv(document, index)
    return tomlkit.dumps(document)


def _repoint_uv(settings: dict[str, Any], index: str) -> None:
    for section in (settings, table(settings, "pip")):
        for entry in tables(section.get("index")):
            if _is_remote(entry.get("url")) and entry.get("format") != "flat":
                entry["url"] = index
        if _is_remote(section.get("index-url")):
            section["index-url"] = index
        extra = manifests.strings(section.get("extra-index-url"))
        if extra:
            section["extra-index-url"] = [index if _is_remote(place) else place for place in extra]


def _repointed_uv_lock(text: str, url: str) -> str:
    def repointed(package: str) -> str:
        name = re.search(r'(?m)^name = "([^"]+)"', package)
        if name and re.search(r'(?m)^source = \{ registry = "https?://', package):
            files = f"{url}/files/{name[1]}"
            package = re.sub(r'(\{ url = ")https?://[^"?]*/([^"/?]+)[^"]*"', rf'\g<1>{files}/\g<2>"', package)
        return re.sub(r'\b((?:registry|index) = ")https?://[^"]*', rf"\g<1>{url}/simple/", package)

    return "".join(map(repointed, re.split(r"(?m)^(?=\[\[package\]\])", text)))


def _repointed_poetry_lock(text: str, index: str, before: dict[str, Any], after: dict[str, Any]) -> str:
    """Poetry refuses a lock whose hash of pyproject.toml is stale. One that was stale already stays so."""
    text = re.sub(r'(type = "legacy"\nurl = ")[^"]*', lambda match: match[1] + index.rstrip("/"), text)
    for old, new in zip(_poetry_hashes(before), _poetry_hashes(after), strict=True):
        text = text.replace(old, new)
    return text


def _poetry_hashes(pyproject: dict[str, Any]) -> Iterator[str]:
    """A lock file's content-hash, as Poetry computes it with dependency groups and as it did before them."""
    project_keys = ("requires-python", "dependencies", "optional-dependencies")
    project = {key: value for key, value in table(pyproject, "project").items() if key in project_keys}
    poetry_keys = ("dependencies", "source", "extras", "dev-dependencies")
    poetry = {key: value for key, value in table(pyproject, "tool", "poetry").items() if key in (*poetry_keys, "group")}
    for groups in (table(pyproject, "dependency-groups"), {}):
        standard = {key: value for key, value in (("project", project), ("dependency-groups", groups)) if value}
        content = {**standard, "tool": {"poetry": poetry}} if standard else {**dict.fromkeys(poetry_keys), **poetry}
        yield hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()
