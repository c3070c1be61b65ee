"""The npm ecosystem: npm, pnpm, Yarn and Bun."""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import dropwhile
from pathlib import Path
from typing import TYPE_CHECKING

from field_test.config.model import Package
from field_test.errors import GateError
from field_test.packages import manifests
from field_test.packages.npm import clients, resolve
from field_test.packages.protocol import Contents, Install, plain_words
from field_test.sandbox.process import run_on_host
from field_test.sandbox.tree import Tree, matches
from field_test.sandbox.workspace import Workspace
from field_test.services.upstream import Release, Upstream
from field_test.text import decode, last_lines

if TYPE_CHECKING:
    from field_test.services.registry import Registry

_CLIENT = re.compile(r"(npm|pnpm|yarn|bun)(pkg|-cli|-[\d.]+)?(\.[cm]?js|\.exe)?")
_INSTALLS = re.compile(r"i|in|ins\w*|isnt\w*|add|ci|clean-install|up|update|upgrade|it|a")


class Npm:
    default_fixture = "node-app"
    tools: Sequence[str] = ("node", "npm")
    self_check = "npm --version"
    archives: tuple[str, ...] = (".tgz", ".tar.gz")

    def canonical(self, name: str) -> str:
        return name

    def plain_version(self, version: str) -> str:
        return resolve.plain_version(version)

    def upstream(self, config_dir: Path) -> Upstream:
        return clients.ask_npm(config_dir)

    def pack(self, source: Path, out_dir: Path, package: Package) -> Path:
        from field_test.packages.archives import only_archive

        if source.is_file():
            return source
        if not (source / "package.json").is_file():
            raise GateError(f"the source folder {source} has no package.json")
        packing = run_on_host(["npm", "pack", "--dry-run=false", "--pack-destination", str(out_dir)], source)
        if packing.exit_code != 0:
            raise GateError(f"`npm pack` failed in {source}:\n{last_lines(packing.both, 15)}")
        return only_archive(out_dir, self.archives, "`npm pack`")

    def read(self, archive: Path, docs: Sequence[str]) -> Contents:
        from field_test.packages.archives import members

        def inner(path: str) -> str:  # clients drop the top folder, whatever its name
            return path.partition("/")[2]

        def is_doc(path: str) -> bool:
            return any(matches(path, pattern) for pattern in docs)

        found = members(archive, lambda path: inner(path) in ("package.json", "README.md") or is_doc(inner(path)))
        files = {inner(path): member for path, member in found.items() if inner(path)}
        texts = {path: member.data for path, member in files.items() if member.data is not None}
        manifest = manifests.parsed(decode(texts.get("package.json", b"")))
        if not isinstance(manifest.get("name"), str) or not isinstance(manifest.get("version"), str):
            raise GateError(f"{archive.name} is not an npm package: it has no package.json with a name and a version")
        # What a registry adds on publication, and clients go by.
        version = resolve.plain_version(manifest["version"])
        metadata = {**manifest, "version": version, "readme": decode(texts.get("README.md", b""))}
        if isinstance(manifest.get("bin"), str):
            metadata["bin"] = {manifest["name"].rpartition("/")[2]: manifest["bin"]}
        if {"preinstall", "install", "postinstall"} & set(
            manifests.table(manifest, "scripts")
        ) or "binding.gyp" in files:
            metadata["hasInstallScript"] = True
        if "npm-shrinkwrap.json" in files:
            metadata["_hasShrinkwrap"] = True
        return Contents(
            Release(manifest["name"], version, archive, metadata),
            {path: member.sha256 for path, member in files.items()},
            {path: data for path, data in texts.items() if is_doc(path)},
        )

    def published(self, name: str, upstream: Upstream) -> tuple[list[str], str | None]:
        from field_test.services.fetch import Fetcher
        from field_test.services.npm_registry import packument

        document = packument(Fetcher(upstream), name)
        return list(manifests.table(document, "versions")), manifests.table(document, "dist-tags").get("latest")

    def download(self, package: Package, version: str, upstream: Upstream, out_dir: Path) -> Path:
        from field_test.services.fetch import Fetcher, UpstreamFault
        from field_test.services.npm_registry import checksums, packument

        fetcher = Fetcher(upstream)
        dist = manifests.table(packument(fetcher, package.name), "versions", version, "dist")
        archive = out_dir / f"{package.name.lstrip('@').replace('/', '-')}-{version}.tgz"
        with archive.open("wb") as file:
            file.writelines(fetcher.file(dist.get("tarball", "")))
        if dist.get("shasum", checksums(archive)["shasum"]) != checksums(archive)["shasum"]:
            raise UpstreamFault(f"{archive.name} does not match the checksum that the registry lists")
        return archive

    def registry(self, upstream: Upstream, releases: Sequence[Release]) -> Registry:
        from field_test.services.npm_registry import NpmRegistry

        return NpmRegistry(upstream, releases)

    def point_clients(
        self, workspace: Workspace, upstream: Upstream, url: str | None, names: Sequence[str]
    ) -> dict[str, str]:
        return clients.point(workspace, upstream, url, names)

    def prepare(self, workspace: Workspace, package: Package) -> None:
        pass

    def repoint(self, project: Path, url: str) -> None:
        clients.repoint_project(project, url)

    def bin_folders(self, project: Path) -> list[Path]:
        return []

    def trial_command(self, release: Release) -> str:
        manifest = json.dumps({"name": "app", "version": "1.0.0", "private": True})
        wanted = shlex.quote(f"{release.name}@{release.version}")
        return f"echo '{manifest}' > package.json && npm install --no-audit {wanted}"

    def unfit(self, release: Release, workspace: Workspace, output: str, package: Package) -> str | None:
        if re.search(r"EBADPLATFORM|npm (error|ERR!) code EBADENGINE", output):
            return "the package is for another platform or Node version than this machine's"
        if re.search(r'Unsupported URL Type "(workspace|catalog):', output) and package.pack is None:
            return (
                "`npm pack` leaves workspace: versions unresolved. Set package.pack to your own command, such as "
                '"pnpm pack --pack-destination {{out_dir}}", and list unreleased siblings in package.also_serve'
            )
        return None

    def locate(self, project: Tree, name: str) -> Iterator[Install]:
        return resolve.locate(project, name)

    def is_installing(self, command_line: Sequence[str]) -> bool:
        words = [os.path.basename(word) for word in command_line]
        if " " in command_line[0] and not os.path.isabs(command_line[0]):  # npm rewrites its title as one string
            words = " ".join(command_line).split()
        if words[0] in ("node", "node.exe"):
            words = list(dropwhile(lambda word: word.startswith("-"), words[1:]))
        if not words or not _CLIENT.fullmatch(words[0]):
            return False
        # Only the verb: an agent that npx has launched has its whole prompt among npm's arguments.
        verbs = plain_words(
            words[1:], ("--prefix", "-C", "--dir", "--cwd", "--filter", "-F", "--workspace", "workspace")
        )
        return not verbs or bool(_INSTALLS.fullmatch(verbs[0]))
