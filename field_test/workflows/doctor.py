"""What is installed, logged in and isolating, and how to mend what is not."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from field_test import agents
from field_test.agents.cli import CliAgent
from field_test.config.files import DEFAULT_NAME, ConfigFile, load
from field_test.config.flags import Flags
from field_test.errors import GateError
from field_test.gate.plan import make_plan
from field_test.sandbox import bwrap, environment, process
from field_test.sandbox.toolchains import home_files
from field_test.sandbox.workspace import scratch_folder, temp_folder

_TOOLS = {
    "node": "install Node.js",
    "npm": "install Node.js",
    "pnpm": "npm install -g pnpm",
    "yarn": "npm install -g yarn",
    "bun": "npm install -g bun",
    "uv": "pip install uv",
    "poetry": "pipx install poetry",
    "git": "install git",
}


@dataclass(frozen=True)
class Item:
    """A problem stands in the way of this config's gate. Anything else that is missing is only absent."""

    group: str
    name: str
    state: Literal["ok", "absent", "problem"]
    detail: str
    fix: str = ""


def examine(config_path: Path | None) -> list[Item]:
    items, file = [], None
    if config_path or Path(DEFAULT_NAME).exists():
        try:
            file = load(config_path or Path(DEFAULT_NAME))
            make_plan(file, Flags(agent=() if file.config.agents else ("stub:compliant",)), file.folder)
            items.append(Item("Config", file.path.name, "ok", f"gates {file.config.package.name}"))
        except GateError as error:
            items.append(Item("Config", "config", "problem", str(error), "mend the config"))
    else:
        items.append(Item("Config", DEFAULT_NAME, "absent", "none in this folder", "field-test init"))
    wanted, others = _agents(file)
    programs = [*(agent.program for agent in (*wanted, *others)), *_TOOLS]
    with ThreadPoolExecutor() as pool:
        versions = dict(zip(programs, pool.map(_version, programs), strict=True))
    items += [_agent(agent, versions[agent.program], agent in wanted) for agent in (*wanted, *others)]
    for tool, fix in _TOOLS.items():
        is_needed = file is not None and file.config.package.ecosystem == "npm" and tool in ("node", "npm")
        if version := versions[tool]:
            items.append(Item("Package managers and tools", tool, "ok", version))
        else:
            items.append(
                Item("Package managers and tools", tool, "problem" if is_needed else "absent", "not found", fix)
            )
    items.append(
        Item("Package managers and tools", "pip", "ok", "comes with each Python project's virtual environment")
    )
    return [*items, *_sandbox(file, bool(wanted))]


def _agents(file: ConfigFile | None) -> tuple[list[CliAgent], list[CliAgent]]:
    tables, wanted = file.config.agent if file else {}, []
    for spec in file.config.agents if file else ():
        if spec.partition(":")[0].lower() in agents.BUILT_IN and isinstance(
            agent := agents.resolve(spec, tables), CliAgent
        ):
            wanted.append(agent)
    others = [agents.resolve(name, tables) for name in agents.BUILT_IN if all(one.program != name for one in wanted)]
    return wanted, [agent for agent in others if isinstance(agent, CliAgent)]


def _version(program: str) -> str | None:
    """Asked as an attempt would ask it: with a fresh HOME and no keys."""
    if not (path := shutil.which(program)):
        return None
    output = process.Captured()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        for name, content in home_files().items():
            Path(home, name).write_bytes(content)
        env = {**environment.inherited(()), "HOME": home, "COREPACK_ENABLE_NETWORK": "0"}
        try:
            ending = process.run(process.Command([path, "--version"], Path(home), env, timeout=60), output)
        except OSError:
            return None
    found = re.search(r"\d+\.\d+[\w.+-]*", output.out)
    return (found[0] if found else "version unknown") if ending.exit_code == 0 else None


def _agent(agent: CliAgent, version: str | None, is_wanted: bool) -> Item:
    def lacking(detail: str, fix: str) -> Item:
        return Item("Agents", agent.name, "problem" if is_wanted else "absent", detail, fix)

    if version is None:
        return lacking(
            "does not run" if shutil.which(agent.program) else "not found", f"npm install -g {agent.package}"
        )
    has_login = agent.login_path().is_file()
    if agent.table.login and not has_login:
        return lacking(
            f"{version}; no login at {agent.login_path()}", f"log in with `{agent.program}`, or drop login = true"
        )
    if agent.table.login:
        return Item("Agents", agent.name, "ok", f"{version}; login present")
    if keys := [name for name in agent.key_names() if name in agent.own_env()]:
        return Item("Agents", agent.name, "ok", f"{version}; key present in {keys[0]}")
    set_key = f"set {' or '.join(agent.key_names())}"
    if has_login:
        return lacking(
            f"{version}; login present, but not allowed to be used",
            f"add [agent.{agent.program}] login = true, or {set_key}",
        )
    return lacking(f"{version}; no key or login", set_key)


def _sandbox(file: ConfigFile | None, has_unattended_agent: bool) -> Iterator[Item]:
    settings = file.config.sandbox if file else None
    if problem := bwrap.problem():
        is_needed = settings is not None and (
            settings.mode == "bwrap"
            or settings.allow_hosts is not None
            or (settings.mode == "auto" and has_unattended_agent and not settings.wrapper)
        )
        fix = "mend that, set [sandbox] wrapper, or accept the risk with --sandbox process"
        yield Item("Sandbox", "bwrap", "problem" if is_needed else "absent", problem, fix)
    else:
        yield Item("Sandbox", "bwrap", "ok", "works")
    try:
        with scratch_folder():
            yield Item("Sandbox", "temp folder", "ok", str(temp_folder()))
    except (GateError, OSError) as error:
        yield Item("Sandbox", "temp folder", "problem", str(error), "set TMPDIR")
