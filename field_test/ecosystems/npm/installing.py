"""Installs by npm and its kin: how to try one, why one failed, and whether one is running."""

import json
import os
import re
import shlex
from collections.abc import Sequence
from itertools import dropwhile

from field_test.config.model import Package, Place
from field_test.ecosystems.command_lines import plain_words
from field_test.ecosystems.installed import Files, FolderFiles
from field_test.net.upstream import Release
from field_test.sandbox.workspace import Workspace

OPTIONS_WITH_VALUE = ("--prefix", "-C", "--dir", "--cwd", "--filter", "-F", "--workspace", "workspace")
_CLIENT = re.compile(r"(npm|pnpm|yarn|bun)(pkg|-cli|-[\d.]+)?(\.[cm]?js|\.exe)?")
_INSTALLS = re.compile(
    r"i|in|ins\w*|isnt\w*|add|ci|clean-install|up|update|upgrade|it|a|dedupe"
    r"|rebuild|rb|approve-builds|pm"  # these run install scripts again
)
NOT_FOUND = re.compile(r"(?m)^npm (?:error|ERR!) (?:404|notarget) .*")


def trial_command(release: Release, place: Place = "project") -> str:
    wanted = shlex.quote(f"{release.name}@{release.version}")
    if place == "global":
        return f"npm install --global --no-audit {wanted}"
    if place == "run":
        return f"npm exec --yes --no-audit --package {wanted} --call true"
    manifest = json.dumps({"name": "app", "version": "1.0.0", "private": True})
    return f"echo '{manifest}' > package.json && npm install --no-audit {wanted}"


def finished_at(files: Files) -> float | None:
    """npm writes a lock file into node_modules once every install script has run. Other clients write none."""
    if not isinstance(files, FolderFiles):
        return None
    node_modules = next((folder for folder in files.folder.parents if folder.name == "node_modules"), None)
    if node_modules is None:
        return None
    try:
        return (node_modules / ".package-lock.json").lstat().st_mtime
    except OSError:
        return None


def incompatibility(release: Release, workspace: Workspace, output: str, package: Package) -> str | None:
    """Why a failed trial install is this machine's or this config's fault, if it is."""
    if re.search(r"EBADPLATFORM|npm (error|ERR!) code EBADENGINE", output):
        return "the package is for another platform or Node version than this machine's"
    if re.search(r'Unsupported URL Type "(workspace|catalog):', output) and package.pack is None:
        return (
            "`npm pack` leaves workspace: and catalog: versions unresolved. Set package.pack to your own command, "
            'such as "pnpm pack --pack-destination {{out_dir}}", and list unreleased siblings in package.also_serve'
        )
    return None


def is_installing(command_line: Sequence[str]) -> bool:
    """Whether a process is a client at work on an install.

    Only its verb counts: an agent that npx has launched has its whole prompt among npm's arguments.
    """
    words = [os.path.basename(word) for word in command_line]
    if " " in command_line[0] and not os.path.isabs(command_line[0]):  # npm rewrites its title as one string
        words = " ".join(command_line).split()
    if words and words[0] in ("node", "node.exe"):
        words = list(dropwhile(lambda word: word.startswith("-"), words[1:]))
    if not words or not _CLIENT.fullmatch(words[0]):
        return False
    verbs = plain_words(words[1:], OPTIONS_WITH_VALUE)
    if verbs[:1] == ["global"]:  # yarn global add
        verbs = verbs[1:]
    if not verbs:  # a bare `yarn` installs
        return words[0].startswith("yarn")
    return _INSTALLS.fullmatch(verbs[0]) is not None
