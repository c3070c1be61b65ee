"""Finding a distribution in the project's virtual environments, and in its manifests."""

import re
from collections.abc import Iterator
from contextlib import suppress
from email.parser import BytesHeaderParser
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from field_test.packages import manifests
from field_test.packages.installed import FolderFiles
from field_test.packages.manifests import strings, table
from field_test.packages.protocol import Install
from field_test.sandbox.tree import Tree


def locate(project: Tree, name: str) -> Iterator[Install]:
    wanted = canonicalize_name(name)
    declared = wanted in set(map(canonicalize_name, _declared(project)))
    # The gate's own .venv, and any other that the agent has made at the top of the project.
    for settings in project.glob("*/pyvenv.cfg"):
        environment = settings.partition("/")[0]
        for site in project.glob(f"{environment}/lib/*/site-packages"):
            files = FolderFiles(project.below(site), site)
            for entry in project.names(site):
                is_its_own = (
                    entry.endswith(".dist-info") and canonicalize_name(entry[:-10].rpartition("-")[0]) == wanted
                )
                if is_its_own and (metadata := files.read(f"{entry}/METADATA")) is not None:
                    yield Install(declared, files, _version(metadata), project.root / environment)
    if declared:
        yield Install(declared=True)


def _version(metadata: bytes) -> str | None:
    return plain_version(str(BytesHeaderParser().parsebytes(metadata).get("Version", ""))) or None


def plain_version(version: str) -> str:
    with suppress(InvalidVersion):
        return str(Version(version))
    return version.strip()


def _declared(project: Tree) -> Iterator[str]:
    root = manifests.toml(project, "pyproject.toml")
    patterns = strings(table(root, "tool", "uv", "workspace").get("members"))
    folders = manifests.members(project, patterns, "pyproject.toml")
    for manifest in (root, *(manifests.toml(project, f"{folder}/pyproject.toml") for folder in folders)):
        yield from _in_pyproject(manifest)
    for pattern in ("*requirements*.txt", "*requirements*.in", "requirements/*.txt", "requirements/*.in"):
        for path in project.glob(pattern):
            lines = manifests.text(project, path).replace("\\\n", " ").splitlines()
            yield from _names([re.split(r"(?:^|\s)(?:#|--)", line)[0] for line in lines])
    pipfile = manifests.toml(project, "Pipfile")
    yield from (*table(pipfile, "packages"), *table(pipfile, "dev-packages"))


def _in_pyproject(manifest: dict[str, Any]) -> Iterator[str]:
    for requirements in (
        table(manifest, "project").get("dependencies"),
        table(manifest, "tool", "uv").get("dev-dependencies"),
        *table(manifest, "project", "optional-dependencies").values(),
        *table(manifest, "dependency-groups").values(),
    ):
        yield from _names(strings(requirements))
    poetry = table(manifest, "tool", "poetry")
    yield from table(poetry, "dev-dependencies")
    for group in (poetry, *table(poetry, "group").values()):
        yield from table(group, "dependencies")


def _names(requirements: list[str]) -> Iterator[str]:
    for requirement in filter(str.strip, requirements):
        with suppress(InvalidRequirement):
            yield Requirement(requirement.strip()).name
