"""Before any token is spent: does the server start and list its tools? If not, whose fault is that?"""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from field_test.ecosystems import ECOSYSTEMS
from field_test.errors import BuildFault, GateError
from field_test.reading.crashes import crash_in, variables_behind
from field_test.reading.symptoms import hint
from field_test.sandbox.tree import Tree, entries
from field_test.store.secrets import is_private_file
from field_test.subjects.mcp.handshake import CERTAIN, Handshake, shake_hands
from field_test.subjects.mcp.proxy import McpProxy
from field_test.subjects.mcp.stdio import ServerCommand, StdioProxy
from field_test.subjects.subject import Sandboxed
from field_test.text import mentions, shell_words

_PATH = re.compile(r"(?<![\w.~])/[\w.@+~/ -]*[\w@+~-]|(?<![\w.~])/[\w.@+~/-]+")
_EXAMPLE = re.compile(r"[._-](example|sample|template|dist)\b")
_CANNOT_START, _NOT_FOUND, _SEGFAULT = 126, 127, 139
_ADVICE = {
    "login": "it seems to want a key. Give it one with mcp.env",
    "network": "it seems to want a host. Name that in [sandbox] allow_hosts",
    "other-project": "it seems to want another kind of project. Name one with `fixtures`",
    "machine": "this machine or its sandbox does not seem to suit it",
}


def try_server(proxy: McpProxy, environment: Sandboxed, seconds: float) -> Handshake:
    """Meet the server as an agent would. Raise `BuildFault` if it is broken, and `GateError` if it lacks something."""
    met = shake_hands(environment.shell, proxy.entry, seconds)
    proxy.disconnect()
    server = f"the MCP server '{proxy.entry.name}'"
    if met.problem is None and not met.tools:
        raise GateError(f"{server} lists no tools, so there is nothing for an agent to call")
    if met.problem is None:
        return met
    what = environment.redactor.text(met.detail)
    if met.problem in CERTAIN:
        raise BuildFault("bad-server", f"{server} is broken: {what}")
    if not isinstance(proxy, StdioProxy):
        raise GateError(f"{server} could not be tried: check mcp.url and mcp.headers\n{proxy.last_words or what}")
    if met.problem == "refusal":  # which has the server's own words
        what = f"{what}\n{proxy.last_words}".strip()
    elif proxy.last_words:
        what = proxy.last_words
    lacking = next(_what_it_lacks(proxy, met, environment), None)
    if lacking:
        raise GateError(f"{server} could not be tried: {lacking}\n{what}")
    raise BuildFault("bad-server", f"{_place_of_its_crash(proxy)}{server} cannot start: {what}")


def _place_of_its_crash(proxy: StdioProxy) -> str:
    """Return "server.js:12: ", if it died in a file of the user's."""
    crash = crash_in(proxy.stderr.err)
    if crash is None or _is_installed(Path(crash.file)):
        return ""
    if not any(map(Path(crash.file).is_relative_to, proxy.launch.readable)):
        return ""
    return f"{os.path.relpath(crash.file, proxy.launch.config_folder)}:{crash.line}: "


def _what_it_lacks(proxy: StdioProxy, met: Handshake, environment: Sandboxed) -> Iterator[str]:
    """Yield each cause of a failed start that would lie outside the server. What was watched comes first."""
    yield from (fault.detail for fault in environment.faults())
    for host in environment.blocked_hosts():
        yield f"it asked for {host}, which is not in [sandbox] allow_hosts"
    if met.problem == "no-answer":
        yield "if it is only slow, raise mcp.start_timeout"
    output = f"{proxy.stderr.err}\n{met.detail}"
    launch = proxy.launch
    for word in shell_words(launch.command):
        if not word.startswith("/") and os.path.isfile(launch.config_folder / word) and word.lstrip("./") in output:
            yield f"it starts in the agent's project, so write {{{{config_dir}}}}/{word.removeprefix('./')}"
        path = word.replace("{{config_dir}}", str(launch.config_folder))
        if path.startswith("/") and not os.path.exists(path) and path in output:
            yield f"mcp.command names {path}, which does not exist"
    if proxy.exit_code == _NOT_FOUND and hint(output, "missing-program"):
        yield "the sandbox lacks a program that it needs. For one of [package], write `npx NAME` or `uvx NAME`"
    for path in _hidden_paths(launch, output, environment):
        yield f"it may need {path}, which the sandbox hides. Give its values in mcp.env, or name it in [sandbox] read"
    if environment.failed_to_connect():
        yield "it tried to reach a host or a service, and could not. Name that in [sandbox] allow_hosts"
    if suggested := hint(output, "login", "network", "machine", "other-project"):
        yield _ADVICE[suggested.kind]
    for name in _wanted_variables(output, [environment.workspace.root, *launch.readable]):
        if name not in launch.env:
            yield f"it seems to want {name}. Set that in mcp.env"
    yield from _modules_of_the_user(output, launch)
    if not _is_broken(proxy, met):
        yield "nothing shows that it is at fault. If it wants a key or a setting, give it that in mcp.env"


def _modules_of_the_user(output: str, launch: ServerCommand) -> Iterator[str]:
    """Explain a missing module that the user is to install, or to copy from an example."""
    crash = crash_in(output)
    if crash is None or not crash.missing_module or _is_installed(Path(crash.file)):
        return
    module = Path(crash.file).parent / crash.missing_module
    for entry in entries(module.parent):
        if entry.name.startswith(module.stem) and _EXAMPLE.search(entry.name.removeprefix(module.stem)):
            yield f"it loads {crash.missing_module}, of which there is only {entry.name}. Make it from that"
    for folder in filter(Path(crash.file).is_relative_to, launch.readable):
        is_declared = crash.missing_module in ECOSYSTEMS["npm"].declared(Tree(folder))
        if is_declared and not (folder / "node_modules").exists():
            yield f"it needs {crash.missing_module}. Install the dependencies in {folder}"


def _is_broken(proxy: StdioProxy, met: Handshake) -> bool:
    """Whether a server did nothing at all, or died of what no key, argument or file of the user's could prevent."""
    crash = crash_in(proxy.stderr.err)
    if met.problem not in ("no-start", "refusal"):
        return False
    if crash is None:
        did_nothing = proxy.exit_code == 0 and met.problem == "no-start" and not proxy.stderr.err.strip()
        return did_nothing or proxy.exit_code in (_CANNOT_START, _SEGFAULT)
    if crash.missing_file:
        return _is_installed(Path(crash.missing_file)) and not is_private_file(Path(crash.missing_file).name)
    if crash.missing_module.endswith(".json"):
        return _is_installed(Path(crash.file))
    return crash.is_an_accident and not crash.may_lack_a_value


def _is_installed(file: Path) -> bool:
    """Whether a path is in an installed package, where no user puts a file."""
    return not {"node_modules", "site-packages"}.isdisjoint(file.parts)


def _wanted_variables(output: str, folders: list[Path]) -> Iterator[str]:
    """Yield the variable that its message names, and those that its file reads if it died of a missing value."""
    if unset := hint(output, "unset-variable"):
        yield unset.subject
    crash = crash_in(output)
    file = Path(os.path.realpath(crash.file if crash else ""))
    if crash and file.is_file() and any(map(file.is_relative_to, folders)):
        yield from variables_behind(crash, file.read_text("utf-8", "replace"))


def _hidden_paths(launch: ServerCommand, output: str, environment: Sandboxed) -> list[str]:
    """List the paths that the server may have wanted, that this machine has, and that its sandbox has not."""
    named = [path for path in launch.hidden if mentions(output, path.name)]
    folder, workspace = launch.config_folder, environment.workspace
    found = [*_PATH.findall(output), *shell_words(launch.command), *launch.env.values()]
    paths = [Path(text.replace(str(workspace.home), str(Path.home()))) for text in found if text.startswith("/")]
    if hint(output, "missing-file"):
        paths += [above / "node_modules" for above in folder.parents]
    outside = [path for path in paths if not any(map(path.is_relative_to, (workspace.root, *launch.readable)))]
    present = shlex.join(dict.fromkeys(str(path) for path in outside if os.path.exists(path)))
    unseen = environment.shell(f'for path in {present}; do test -e "$path" || echo "$path"; done', 60)
    return [*map(str, named), *unseen.out.splitlines()]
