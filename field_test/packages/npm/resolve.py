"""Finding a package where the project would: a search of the disk also finds what an uninstall leaves behind."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from field_test.packages import manifests
from field_test.packages.installed import Files, FolderFiles, ZipFiles
from field_test.packages.manifests import strings, table
from field_test.packages.protocol import Install
from field_test.sandbox.tree import Tree
from field_test.text import decode

_SECTIONS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_PNP_STATE = re.compile(r"RAW_RUNTIME_STATE =\s*'(.*?)(?<!\\)';", re.DOTALL)
_VIRTUAL = re.compile(r"(.*?)__virtual__/[^/]+/(\d{1,2})/(.*)")


def plain_version(version: str) -> str:
    """As a registry lists it."""
    return version.strip().lstrip("v=").partition("+")[0]


def locate(project: Tree, name: str) -> Iterator[Install]:
    root = manifests.parsed(manifests.text(project, "package.json"))
    anywhere = False
    for folder in ["", *_members(project, root)]:
        manifest = manifests.parsed(manifests.text(project, f"{folder}/package.json")) if folder else root
        keys = [
            key
            for section in _SECTIONS
            for key, wanted in table(manifest, section).items()
            if key == name or re.match(rf"npm:{re.escape(name)}(@|$)", str(wanted))
        ]
        anywhere |= bool(keys)
        for key in keys or [name]:
            if files := _in_node_modules(project, folder, key):
                yield from _install(files, name, declared=bool(keys))
    for files in _in_plug_n_play(project, name):
        yield from _install(files, name, declared=anywhere)
    if anywhere:
        yield Install(declared=True)


def _install(files: Files, name: str, declared: bool) -> Iterator[Install]:
    if (data := files.read("package.json")) is not None:
        manifest = manifests.parsed(decode(data))
        if manifest.get("name", name) == name:
            yield Install(declared, files, plain_version(str(manifest.get("version", ""))) or None)


def _members(project: Tree, root: dict[str, Any]) -> list[str]:
    patterns = strings(root.get("workspaces")) + strings(table(root, "workspaces").get("packages"))
    if settings := manifests.text(project, "pnpm-workspace.yaml"):
        import yaml

        patterns += strings(manifests.parsed(settings, yaml.safe_load).get("packages"))
    return manifests.members(project, patterns, "package.json")


def _in_node_modules(project: Tree, folder: str, key: str) -> Files | None:
    """Node's own lookup, but no higher than the project: an install into a parent is not the project's."""
    while True:
        location = posixpath.join(folder, "node_modules", key)
        if project.is_dir(location):
            return FolderFiles(project.below(location), location)
        if not folder:
            return None
        folder = posixpath.dirname(folder)


@lru_cache(maxsize=1)
def _pnp_state(loader: str, data: str) -> dict[str, Any]:
    if inline := _PNP_STATE.search(loader):
        data = re.sub(r"\\(.)", r"\1", inline[1], flags=re.DOTALL)
    return manifests.parsed(data)


def _in_plug_n_play(project: Tree, name: str) -> Iterator[Files]:
    """Reads Yarn's table as data. Running .pnp.cjs would run the project's code outside the sandbox."""
    if not (loader := manifests.text(project, ".pnp.cjs")):
        return
    state = _pnp_state(loader, manifests.text(project, ".pnp.data.json"))
    try:
        known = {(key, ref): entry for key, entries in state["packageRegistryData"] for ref, entry in entries}
        wanted = [
            tuple(ref) if isinstance(ref, list) else (key, ref)
            for root in state["dependencyTreeRoots"]
            for key, ref in known[root["name"], root["reference"]]["packageDependencies"]
        ]
        locations = [str(known[one]["packageLocation"]) for one in wanted if one[0] == name and one in known]
    except (KeyError, TypeError, ValueError):
        return
    for location in locations:
        if virtual := _VIRTUAL.fullmatch(location):
            location = virtual[1] + "../" * int(virtual[2]) + virtual[3]
        archive, is_zip, prefix = f"{posixpath.normpath(location)}/".partition(".zip/")
        yield ZipFiles(project, f"{archive}.zip", prefix) if is_zip else FolderFiles(project.below(archive), archive)
