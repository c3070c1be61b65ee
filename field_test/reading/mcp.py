"""An MCP server as clients' configs give it: in their files, in a doc's block, or in `claude mcp add …`."""

import re
import shlex
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from field_test.reading.shell import links
from field_test.text import shell_words

# ${NAME}, ${NAME:-default}, ${env:NAME}, ${input:id}, and opencode's {env:NAME}.
_REFERENCE = re.compile(r"\$\{(?:(env|input):)?([\w-]+?)(:-[\w./:-]*)?\}|\{env:(\w+)\}")
_EDITORS_VARIABLES = {"workspaceFolder": "PWD", "userHome": "HOME"}
_OPTIONS_WITH_A_VALUE = ("-s", "--scope", "-t", "--transport", "-H", "--header", "--timeout", "--description")


@dataclass(frozen=True)
class ServerEntry:
    """A command to start, or else a URL to reach."""

    name: str
    argv: tuple[str, ...] = ()
    url: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    cwd: str = ""

    @staticmethod
    def of_line(name: str, line: str) -> "ServerEntry":
        """Undo `as_line`."""
        words = shell_words(line)
        start = next(at for at, word in enumerate(words) if not _is_an_assignment(word))
        return ServerEntry(name, tuple(words[start:]), env=dict(word.split("=", 1) for word in words[:start]))

    def as_json(self) -> dict[str, Any]:
        """Spell it as `.mcp.json` does."""
        given = {"type": "http", "url": self.url, "headers": self.headers}
        if not self.url:
            given = {"command": self.argv[0], "args": list(self.argv[1:]), "env": self.env, "cwd": self.cwd}
        return {key: value for key, value in given.items() if value or key == "args"}

    def as_line(self) -> str:
        """Spell its command for a shell, which then fills in the variables as a client would."""
        variables = [f"{name}={_word(value)}" for name, value in self.env.items() if name.isidentifier()]
        return " ".join([*variables, *map(_word, self.argv)])


def entry_of(name: str, table: object) -> ServerEntry | None:
    """Read one server of a config, in any client's spelling. None if it is switched off, or is no server."""
    if not isinstance(table, dict) or table.get("enabled") is False or table.get("disabled") is True:
        return None
    if isinstance(table.get("command"), dict):  # Zed's older form
        table = {**table["command"], "command": table["command"].get("path")}
    command, arguments = table.get("command"), table.get("args", [])
    if command and isinstance(arguments, list):
        argv = [*command, *arguments] if isinstance(command, list) else [command, *arguments]
        env = _texts(table.get("env") or table.get("environment"))
        return ServerEntry(name, tuple(map(str, argv)), env=env, cwd=str(table.get("cwd") or ""))
    url = table.get("url") or table.get("httpUrl") or table.get("serverUrl")
    return (
        ServerEntry(name, url=str(url), headers=_texts(table.get("headers") or table.get("http_headers")))
        if url
        else None
    )


def entries_in_block(text: str) -> list[ServerEntry]:
    """List the servers of a doc's block of JSON or TOML. It may be a fragment, with `...` for what is left out."""
    import pyjson5

    text = "\n".join(line for line in text.replace("\u00a0", " ").split("\n") if line.strip(" \t.,…"))
    for parse, whole in ((pyjson5.decode, text), (pyjson5.decode, f"{{{text}\n}}"), (tomllib.loads, text)):
        with suppress(ValueError, RecursionError, pyjson5.Json5Exception):
            return list(_entries_below({"": parse(whole)}))
    return []


def entry_in_command(line: str) -> ServerEntry | None:
    """Read `claude mcp add NAME -- COMMAND`, its `add-json`, `code --add-mcp JSON`, or the like of another client."""
    chain = links(line) if "mcp" in line else []
    match chain[0].run.arguments if len(chain) == 1 else ():
        case ("mcp", "add", *words):
            return _added(words)
        case ("mcp", "add-json", *words) | ("--add-mcp", *words):
            given = next((word for word in words if word.startswith("{")), "")
            return next(iter(entries_in_block(f"server: {given}")), None)
    return None


def _added(words: Sequence[str]) -> ServerEntry | None:
    """Read the words after `mcp add`: options and the server's name, and then its command or URL."""
    name, env, rest = "", {}, list(words)
    while rest and rest[0] != "--" and (rest[0].startswith("-") or _is_an_assignment(rest[0]) or not name):
        word = rest.pop(0).removeprefix("--env=")
        if word in _OPTIONS_WITH_A_VALUE:
            del rest[:1]
        elif _is_an_assignment(word):
            env[word.partition("=")[0]] = word.partition("=")[2]
        elif not word.startswith("-"):
            name = word
    if "--" in rest[:2]:
        rest.remove("--")
    argv = [word for part in rest for word in shell_words(part)] if len(rest) == 1 else rest
    if not argv:
        return None
    return ServerEntry(name, url=argv[0]) if "://" in argv[0] else ServerEntry(name, tuple(argv), env=env)


def _entries_below(table: object) -> Iterator[ServerEntry]:
    for name, inner in table.items() if isinstance(table, dict) else ():
        entry = entry_of(name, inner)
        yield from [entry] if entry else _entries_below(inner)


def _texts(table: object) -> dict[str, str]:
    return {name: str(value) for name, value in table.items()} if isinstance(table, dict) else {}


def _is_an_assignment(word: str) -> bool:
    return "=" in word and word.partition("=")[0].isidentifier()


def _word(text: str) -> str:
    """Quote a word, all but its variables. What an editor would ask its user for becomes a blank."""
    pieces, start = [], 0
    for found in _REFERENCE.finditer(text):
        name = found[2] or found[4]
        variable = f'"${{{_EDITORS_VARIABLES.get(name, name)}{found[3] or ""}}}"'
        is_asked = found[1] == "input" or not name.isidentifier()
        pieces += [_quoted(text[start : found.start()]), f"'<{name}>'" if is_asked else variable]
        start = found.end()
    return "".join([*pieces, _quoted(text[start:])]) or "''"


def _quoted(text: str) -> str:
    return text and shlex.quote(text)
