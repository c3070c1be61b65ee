"""Packing a source folder into the tarball that the user's own publish would upload."""

import re
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from field_test.config.package import Package
from field_test.ecosystems import manifests
from field_test.ecosystems.archives import only_archive
from field_test.ecosystems.manifests import table
from field_test.ecosystems.npm.archive import ENDINGS
from field_test.ecosystems.npm.publishing import guarded_path, releasing_command
from field_test.ecosystems.protocol import Packed, RunCommand
from field_test.errors import GateError
from field_test.sandbox.process import run_on_host
from field_test.sandbox.tree import Tree
from field_test.text import decode, last_lines

_OWN_COMMAND = "To pack it another way, set package.pack to a command that writes the tarball into {{out_dir}}"
_PACK_SCRIPTS = ("prepack", "prepare", "postpack")
# Keys of publishConfig that npm ignores, and by which pnpm or Yarn change what is published.
_OVERRIDES = {
    *("directory", "executableFiles", "bin", "main", "module", "exports", "imports", "browser", "type"),
    *("types", "typings", "typesVersions", "engines", "os", "cpu", "libc", "esnext", "es2015", "unpkg", "umd:main"),
}


@dataclass(frozen=True)
class Publisher:
    """How one package manager publishes."""

    program: str
    scripts: tuple[str, ...]  # its publish runs these, and its pack does not
    pack: tuple[str, ...]  # the arguments that pack into {out}


NPM = Publisher("npm", ("prepublishOnly",), ("pack", "--dry-run=false", "--pack-destination", "{out}"))
PNPM = Publisher("pnpm", ("prepublishOnly", "prepublish"), ("pack", "--pack-destination", "{out}"))
YARN_1 = Publisher("yarn", ("prepublish", "prepare", "prepublishOnly"), ("pack", "--filename", "{out}/package.tgz"))
YARN = Publisher("yarn", ("prepublish",), ("pack", "--out", "{out}/package.tgz"))
BUN = Publisher("bun", ("prepublishOnly",), ("pm", "pack", "--destination", "{out}"))
_BY_NAME = {"npm": NPM, "pnpm": PNPM, "yarn": YARN, "bun": BUN}
_BY_FILE = {
    "pnpm-lock.yaml": PNPM,
    "pnpm-workspace.yaml": PNPM,
    "package-lock.json": NPM,
    "bun.lock": BUN,
    "bun.lockb": BUN,
    ".yarnrc.yml": YARN,
    "yarn.lock": YARN_1,
}


def pack(source: Path, out_dir: Path, package: Package, run: RunCommand) -> Packed:
    """Run the scripts that a publish would, and then pack, both with the project's own package manager."""
    if source.is_file():
        return Packed(source)
    if not (source / "package.json").is_file():
        raise GateError(f"the source folder {source} has no package.json")
    manifest = _manifest(source)
    manager, notes = _choose_manager(source, manifest)
    scripts = table(manifest, "scripts")
    before = [name for name in manager.scripts if scripts.get(name)]
    has_scripts = bool(before) or any(scripts.get(name) for name in _PACK_SCRIPTS)
    ignores_scripts = has_scripts and manager in (NPM, PNPM) and _ignores_scripts(manager, source, run)
    if ignores_scripts:
        notes.append(f"{manager.program} is set to ignore-scripts, so no script was run, as in your own publish")
        before = []
    elif has_scripts:
        _refuse_releasing(source, scripts, [*before, *_PACK_SCRIPTS])
    if scripts.get("prepublishOnly") and manager is YARN:
        notes.append(f"prepublishOnly was not run, since `yarn npm publish` does not run it. {_OWN_COMMAND}")

    runner = _Runner(out_dir, run, ignores_scripts)
    for name in before:
        runner.run([manager.program, "run", name], source)
        notes.append(f"ran the {name} script, as `{manager.program} publish` would: {scripts[name]}")
    directory = table(_manifest(source), "publishConfig").get("directory")  # the scripts may have written it
    folder = source
    if isinstance(directory, str):
        notes.append(f"packed {directory}, which publishConfig.directory names")
        if manager is not PNPM:  # only pnpm goes there itself. With the others, a release tool hands the folder to npm
            folder, manager = _published_folder(source, directory), NPM
    runner.run([manager.program, *(word.format(out=out_dir) for word in manager.pack)], folder)
    if manager is not NPM:
        notes.append(f"packed with {manager.program}, the project's package manager")
    return Packed(only_archive(out_dir, ENDINGS, f"`{manager.program} pack`"), tuple(notes))


def manager_of(source: Path) -> Publisher | None:
    """The package manager that the nearest `packageManager` field or lock file names, within the repository."""
    for folder in (source, *source.parents):
        declared = re.match(r"(\w+)@(\d+)", str(_manifest(folder).get("packageManager", "")))
        if declared and declared.groups() == ("yarn", "1"):
            return YARN_1
        if declared and declared[1] in _BY_NAME:
            return _BY_NAME[declared[1]]
        for name, manager in _BY_FILE.items():
            if (folder / name).is_file():
                return manager
        if (folder / ".git").exists():
            break
    return None


def beyond_npm(manifest: dict[str, Any]) -> str | None:
    """What in a manifest npm would publish as it stands, where another package manager would rewrite it."""
    for section in ("dependencies", "optionalDependencies", "peerDependencies"):
        for wanted in table(manifest, section).values():
            if str(wanted).startswith(("workspace:", "catalog:", "jsr:")):
                return f"{str(wanted).partition(':')[0]}: versions"
    overrides = sorted(_OVERRIDES.intersection(table(manifest, "publishConfig")))
    return f"publishConfig.{overrides[0]}" if overrides else None


def _manifest(folder: Path) -> dict[str, Any]:
    return manifests.parsed(manifests.text(Tree(folder.resolve()), "package.json"))


def _choose_manager(source: Path, manifest: dict[str, Any]) -> tuple[Publisher, list[str]]:
    """Return the manager to pack with, and warnings. npm stands in for a missing one if it would pack the same."""
    special = beyond_npm(manifest)
    manager = manager_of(source.resolve()) or (PNPM if special else NPM)
    if manager is NPM and special and special != "publishConfig.directory":
        return NPM, [f"npm does not apply {special}, and the project is npm's. {_OWN_COMMAND}"]
    if manager is NPM or shutil.which(manager.program):
        return manager, []
    if special and special != "publishConfig.directory":
        raise GateError(
            f"{source} has {special}, which npm does not apply, and {manager.program} is not on PATH. {_OWN_COMMAND}"
        )
    return NPM, [f"packed with npm, since {manager.program} is not on PATH"]


def _ignores_scripts(manager: Publisher, source: Path, run: RunCommand) -> bool:
    """Whether the user has set `ignore-scripts`. pnpm is asked through `run`, as it may run the project's code."""
    question = ["config", "get", "ignore-scripts"]
    if run_on_host(["npm", *question, "--workspaces=false"], source, timeout=60).out.strip() == "true":
        return True
    return manager is PNPM and run(["pnpm", *question], source, {"COREPACK_ENABLE_AUTO_PIN": "0"}).out.strip() == "true"


def _refuse_releasing(source: Path, scripts: dict[str, Any], names: Sequence[str]) -> None:
    found = releasing_command(scripts, names)
    if found:
        script, command = found
        raise GateError(
            f"nothing was packed: publishing {source} runs its {script} script, and that runs `{command}`. "
            "Set package.pack to a command that only builds, and writes the tarball into {{out_dir}}"
        )


def _published_folder(source: Path, directory: str) -> Path:
    if not (source / directory / "package.json").is_file():
        raise GateError(
            f"publishConfig.directory is {directory}, but {source / directory} has no package.json. "
            f"Build it first. {_OWN_COMMAND}"
        )
    return source / directory


class _Runner:
    """Runs the steps of one packing behind the guards."""

    def __init__(self, out_dir: Path, run: RunCommand, ignores_scripts: bool) -> None:
        self._run = run
        self._refused = out_dir / "refused"
        self._env = {
            "PATH": guarded_path(out_dir / "guards", self._refused),
            "pnpm_config_verify_deps_before_run": "false",  # `pnpm run` would install, which `pnpm publish` does not
            "COREPACK_ENABLE_AUTO_PIN": "0",  # it would write to package.json
        }
        if ignores_scripts:  # the setting may be in the user's HOME, which the sandbox hides
            self._env |= dict.fromkeys(("npm_config_ignore_scripts", "pnpm_config_ignore_scripts"), "true")

    def run(self, command: list[str], folder: Path) -> None:
        output = self._run(command, folder, self._env)
        shown = shlex.join(command[:3] if command[1] in ("run", "pm") else command[:2])
        if self._refused.exists():
            tried = decode(self._refused.read_bytes()).partition("\n")[0]
            raise GateError(f"`{shown}` tried to run `{tried}` in {folder}, and was stopped. {_OWN_COMMAND}")
        if output.exit_code != 0:
            raise GateError(f"`{shown}` failed in {folder}. {_OWN_COMMAND}\n{last_lines(output.both, 15)}")
