"""A first config, from the package in a folder."""

import json
import re
import shutil
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal

from field_test import packages
from field_test.config.model import Package
from field_test.errors import GateError
from field_test.gate.workers import Workers
from field_test.packages import manifests
from field_test.packages.build import pack
from field_test.packages.protocol import Contents
from field_test.sandbox.tree import Tree
from field_test.sandbox.workspace import scratch_folder

_AGENT_DOC = re.compile(
    r"((.*[-_.])?agents?([-_.].*)?|skill|claude|gemini|llms?([-_].*)?)\.(md|mdx|txt)", re.IGNORECASE
)
_AGENTS = {
    "claude": "claude:sonnet",
    "codex": "codex",
    "gemini": "gemini",
    "opencode": "opencode:anthropic/claude-sonnet-4-5",
}
_CONFIG = """\
# `field-test selftest` tries this gate with stubs and spends no tokens. `field-test run` is the gate.

# What your users would tell their agent. prompt_file = "README.md#heading" takes it from your docs.
prompt = {prompt}
{agents}
rounds = 3

# What stub:compliant runs: add your setup commands. Without this line it runs the docs' shell blocks.
solution = [{install}]

# Until the gate has a check, an agent that installs and then gives up passes. Fill in the examples below.
checks = []

[package]
name = {name}
ecosystem = "{ecosystem}"
docs = {docs}
source = "."
{pack}
# [[checks]]
# name = "configured"
# type = "file"
# path = "the/file/that/setup/writes"

# [[checks]]
# name = "works"
# type = "command"
# run = {works}
"""


@dataclass(frozen=True)
class Initialised:
    name: str
    docs: list[str]
    agents: list[str]
    warnings: list[str]


def init(path: Path, ecosystem: str | None) -> Initialised:
    if path.exists() or path.is_symlink():
        raise GateError(f"{path} exists already, and init overwrites nothing")
    source = Tree(path.parent.resolve())
    kind = _ecosystem(source, ecosystem)
    is_workspace = kind == "npm" and '"workspace:' in manifests.text(source, "package.json")
    command = "pnpm pack --pack-destination {{out_dir}}" if is_workspace and shutil.which("pnpm") else None
    with scratch_folder() as scratch, Workers[None](1) as workers:
        contents = workers.call(
            _build, source.root, Package(name="unknown", ecosystem=kind, docs=("*",), pack=command), scratch
        )
    name = contents.release.name
    warnings: list[str] = []
    docs = _docs(contents, warnings)
    shipped = {PurePosixPath(path).name for path in contents.digests}
    for found, entry in source.walk():
        if (
            _AGENT_DOC.fullmatch(entry.name)
            and entry.name not in shipped
            and not found.startswith(("results/", "tests/", "test/"))
        ):
            fix = (
                'add it to "files" in package.json'
                if kind == "npm"
                else "move it into the package's folder and include it in the wheel"
            )
            warnings.append(
                f"{found} is in the repository but not in the package. If it is for your users' agents, {fix}"
            )
    if is_workspace:
        warnings.append("the package has workspace: dependencies. List any that are unreleased in package.also_serve")
    agents = [spec for program, spec in _AGENTS.items() if shutil.which(program)]
    module = next((path.partition("/")[0] for path in contents.digests if path.endswith("/__init__.py")), "your_module")
    text = _CONFIG.format(
        prompt=json.dumps(
            f"Add {name} to this project and set it up by following the {PurePosixPath(docs[0]).name} that "
            "comes in the package."
        ),
        agents=f"agents = {json.dumps(agents)}" if agents else '# agents = ["claude:sonnet"]  # none was found on PATH',
        install=json.dumps(f"{'npm' if kind == 'npm' else 'pip'} install {name}"),
        name=json.dumps(name),
        ecosystem=kind,
        docs=json.dumps(docs, ensure_ascii=False),
        pack=f"pack = {json.dumps(command)}\n" if command else "",
        works=json.dumps("npm run build" if kind == "npm" else f"python -c 'import {module}'"),
    )
    with path.open("x", encoding="utf-8") as file:
        file.write(text)
    return Initialised(name, docs, agents, warnings)


def _ecosystem(source: Tree, chosen: str | None) -> Literal["npm", "pypi"]:
    if chosen and chosen.lower() not in ("npm", "pypi"):
        raise GateError(f"--ecosystem is npm or pypi, not '{chosen}'")
    is_python = source.is_file("pyproject.toml") or source.is_file("setup.py")
    is_node = source.is_file("package.json")
    if chosen:
        return "npm" if chosen.lower() == "npm" else "pypi"
    if is_python and is_node and not manifests.parsed(manifests.text(source, "package.json")).get("private"):
        raise GateError("this folder has both a package.json and a Python project. Choose with --ecosystem npm or pypi")
    if not is_python and not is_node:
        raise GateError(f"{source.root} has no package.json or pyproject.toml. Run init in your package's folder")
    return "pypi" if is_python else "npm"


def _build(folder: Path, package: Package, scratch: Path) -> Contents:
    return packages.ecosystem(package.ecosystem).read(
        pack(folder, package, scratch), ["**/*.md", "**/*.mdx", "**/*.txt"]
    )


def _docs(contents: Contents, warnings: list[str]) -> list[str]:
    """The agent docs that the build ships, or failing those the nearest thing to one."""
    texts = [
        path
        for path, data in contents.docs.items()
        if data.strip() and ".dist-info/" not in path and "node_modules/" not in path
    ]
    texts.sort(key=lambda path: (path.count("/"), "install" not in path.lower(), path))
    if found := [path for path in texts if _AGENT_DOC.fullmatch(PurePosixPath(path).name)]:
        return found
    general = [path for path in texts if PurePosixPath(path).name.lower().startswith(("readme", "install"))]
    # A wheel carries its README inside METADATA, in a folder whose name changes with the version.
    general += [
        re.sub(r"-[^-]+\.dist-info", "-*.dist-info", path)
        for path in contents.digests
        if path.endswith(".dist-info/METADATA")
    ]
    if not general:
        raise GateError("the package ships no README or agent doc, so there is nothing to gate. Add one to the package")
    warnings.append(f"the package ships no doc for agents, such as AGENT-INSTALL.md, so {general[0]} is gated")
    return general[:1]
