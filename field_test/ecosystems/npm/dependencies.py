"""What a package.json depends on."""

import re
import sys
from collections.abc import Mapping
from typing import Any

from field_test.ecosystems.manifests import table
from field_test.net.upstream import Release

SECTIONS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")


def real_name(key: str, wanted: object) -> str:
    """The package behind an entry, which for `"w": "npm:widget@1"` is widget."""
    alias = re.match(r"npm:(@?[^@]+)", str(wanted))
    return alias[1] if alias else key


def required_by(manifest: Mapping[str, Any]) -> set[str]:
    """The packages that an install of this one cannot do without.

    An optional one is left out, unless its name says that it is a binary for this system. Those are optional only so
    that other systems can skip them.
    """
    optional = table(manifest, "optionalDependencies")
    wanted = {key: value for key, value in table(manifest, "dependencies").items() if key not in optional}
    for key, value in optional.items():
        if sys.platform in key:
            wanted[key] = value
    for key, value in table(manifest, "peerDependencies").items():
        if not table(manifest, "peerDependenciesMeta", key).get("optional"):
            wanted.setdefault(key, value)
    return {real_name(key, value) for key, value in wanted.items()}


def of_release(release: Release) -> set[str]:
    return required_by(release.metadata)
