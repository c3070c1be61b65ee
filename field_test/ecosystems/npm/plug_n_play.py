"""Yarn's Plug'n'Play table, read as data. Running .pnp.cjs would run the project's code outside the sandbox."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from field_test.ecosystems import manifests
from field_test.ecosystems.folders import Folder
from field_test.ecosystems.installed import Files, FolderFiles, ZipFiles
from field_test.sandbox.tree import Tree

_INLINE_STATE = re.compile(r"RAW_RUNTIME_STATE =\s*'(.*?)(?<!\\)';", re.DOTALL)
_VIRTUAL = re.compile(r"(.*?)__virtual__/[^/]+/(\d{1,2})/(.*)")


def direct_dependency(project: Tree, folder: Folder, name: str) -> Iterator[Files]:
    """Each copy of a package that one of the workspaces in this folder's table depends on."""
    loader = manifests.text(project, folder.file(".pnp.cjs"))
    state = _state(loader, manifests.text(project, folder.file(".pnp.data.json")))
    try:
        locations = _locations(state, name)
    except (KeyError, TypeError, ValueError):
        return
    for location in locations:
        virtual = _VIRTUAL.fullmatch(location)
        if virtual:
            location = virtual[1] + "../" * int(virtual[2]) + virtual[3]
        path, is_zip, prefix = f"{posixpath.normpath(folder.file(location))}/".partition(".zip/")
        if is_zip:
            yield ZipFiles(project, f"{path}.zip", prefix)
        else:
            yield FolderFiles(project.below(path), path)


@lru_cache(maxsize=4)
def _state(loader: str, data: str) -> dict[str, Any]:
    inline = _INLINE_STATE.search(loader)
    if inline:
        data = re.sub(r"\\(.)", r"\1", inline[1], flags=re.DOTALL)
    return manifests.parsed(data)


def _locations(state: dict[str, Any], name: str) -> list[str]:
    packages = {}
    for key, entries in state["packageRegistryData"]:
        for reference, entry in entries:
            packages[key, reference] = entry
    locations = []
    for root in state["dependencyTreeRoots"]:
        for key, reference in packages[root["name"], root["reference"]]["packageDependencies"]:
            if isinstance(reference, list):  # an alias
                key, reference = reference
            if key == name and (key, reference) in packages:
                locations.append(str(packages[key, reference]["packageLocation"]))
    return locations
