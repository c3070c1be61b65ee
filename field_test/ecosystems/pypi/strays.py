"""The files in site-packages that belong to no distribution, and yet could change how one works."""

import csv
import math
from collections.abc import Collection

from field_test.ecosystems.installed import Files
from field_test.text import decode

_OF_INSTALLERS = (
    "_virtualenv.py",
    "_virtualenv.pth",
    "_uv_ephemeral_overlay.pth",
    "pipx_shared.pth",
    "easy-install.pth",
)


def strays(site: Files, shipped: Collection[str], since: float) -> list[str]:
    """List those written since a time: in the build's own folders, or beside them as modules and start-up hooks.

    What lay beside them before the build was installed is taken for a part of the environment.
    """
    if since == math.inf:
        return []
    paths: set[str] = set()
    for folder in {path.partition("/")[0] for path in shipped if "/" in path}:
        if not folder.endswith(".dist-info"):
            paths.update(site.below(folder))
            continue
        installed_at = site.written_at(f"{folder}/RECORD")
        beside = (*site.glob("*.{py,pth}"), *site.glob("*/__init__.py"))
        paths.update(path for path in beside if site.written_at(path) > installed_at)
    paths = paths.difference(shipped, _OF_INSTALLERS)
    found = sorted(path for path in paths if site.written_at(path) > since)
    if not found:
        return []
    owned = _recorded(site)  # several distributions may share a folder
    return [path for path in found if path not in owned]


def _recorded(site: Files) -> set[str]:
    paths: set[str] = set()
    for record in site.glob("*.dist-info/RECORD"):
        lines = decode(site.read(record) or b"").splitlines()
        try:
            paths.update(row[0] for row in csv.reader(lines) if row)
        except csv.Error:
            continue
    return paths
