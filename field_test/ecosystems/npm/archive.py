"""Reading an npm tarball."""

import base64
import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from field_test.ecosystems import manifests
from field_test.ecosystems.archives import members
from field_test.ecosystems.npm.metadata import as_published
from field_test.ecosystems.protocol import Contents, Executable
from field_test.errors import GateError
from field_test.net.upstream import Release
from field_test.sandbox.tree import matches
from field_test.text import decode, line_of

ENDINGS = (".tgz", ".tar.gz")


def plain_version(version: str) -> str:
    """The version as a registry lists it: with no leading v, and no build suffix."""
    return version.strip().lstrip("v=").partition("+")[0]


def read(archive: Path, docs: Sequence[str]) -> Contents:
    """The release in a tarball, the hash of each file, and the files that match `docs`."""

    def is_doc(path: str) -> bool:
        return any(matches(path, pattern) for pattern in docs)

    def is_wanted(member_path: str) -> bool:
        path = _installed_path(member_path)
        return path == "package.json" or path.lower() == "readme.md" or is_doc(path)

    digests, texts = {}, {}
    for member_path, member in members(archive, is_wanted).items():
        path = _installed_path(member_path)
        if not path:
            continue
        digests[path] = member.sha256
        if member.data is not None:
            texts[path] = member.data
    manifest = manifests.parsed(decode(texts.get("package.json", b"")))
    if not isinstance(manifest.get("name"), str) or not isinstance(manifest.get("version"), str):
        raise GateError(f"{archive.name} is not an npm package: it has no package.json with a name and a version")
    readme = next((decode(data) for path, data in texts.items() if path.lower() == "readme.md"), "")
    metadata = {**as_published(manifest, digests), "version": plain_version(manifest["version"]), "readme": readme}
    release = Release(manifest["name"], metadata["version"], archive, metadata)
    shipped_docs = {path: data for path, data in texts.items() if is_doc(path)}
    tables = ("dependencies", "optionalDependencies", "peerDependencies", "peerDependenciesMeta")
    requires = tuple(name for key in tables for name in manifests.table(manifest, key))
    written = decode(texts["package.json"])
    executables = tuple(
        Executable(name, f"node_modules/.bin/{name}", path, "package.json", line_of(written, '"bin"', f'"{name}"'))
        for name, path in metadata.get("bin", {}).items()
    )
    return Contents(release, digests, shipped_docs, executables, requires)


def _installed_path(member_path: str) -> str:
    """Return `bin/cli.js` for `package/bin/cli.js`. Clients drop the top folder, whatever its name."""
    return member_path.partition("/")[2]


@cache
def checksums(archive: Path) -> dict[str, str]:
    """The two hashes that a registry lists for a tarball."""
    with archive.open("rb") as file:
        sha512 = hashlib.file_digest(file, "sha512").digest()
        file.seek(0)
        sha1 = hashlib.file_digest(file, "sha1").hexdigest()
    return {"integrity": f"sha512-{base64.b64encode(sha512).decode()}", "shasum": sha1}
