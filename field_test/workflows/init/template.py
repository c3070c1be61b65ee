"""The text of a first config."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from field_test import ecosystems
from field_test.text import slug

_AGENTS = {
    "claude": "claude:sonnet",
    "codex": "codex",
    "gemini": "gemini",
    "opencode": "opencode:anthropic/claude-sonnet-4-5",
}
_CONFIG = """\
# `field-test check` runs your docs' own steps, with no agent and no tokens. `field-test run` is the gate.

# {on_the_prompt}
prompt = {prompt}
{agents}
rounds = 3
"""
_DOCS_CHECK = """
# The agent opened the docs, and no command that it copied from them failed.
[[checks]]
name = "docs work as written"
type = "docs"
"""
_WORK = """
# Until the gate checks the work too, an agent that reads and then gives up passes. Fill in what follows.
# [[checks]]
# name = "configured"
# type = "file"
# path = "the/file/that/setup/writes"

# [[checks]]
# name = "works"
# type = "command"
# run = "a command that works only once the setup is done"
"""
_SERVER_CHECK = """
# The agent registered the server with some client, and it starts from there.
[[checks]]
name = "server works"
type = "mcp"

# Whether agents then call the right tool is another gate, with an [mcp] table: see docs/mcp.md.
"""
_SERVER = """
[package]
name = {name}
ecosystem = {ecosystem}
source = {source}

[mcp]
name = {server}
command = {command}
# env = {{ API_KEY = "${{API_KEY}}" }}

# The check `used` is built in. Add one that only the right call passes.
[[scenarios]]
name = "task"
checks = []
# checks = [{{ name = "asked", type = "called", tool = "its_tool", contains = "an argument" }}]
"""
_PACKAGE = """{fixtures}
# The steps that `check` and stub:compliant run, and what a reader would put in their blanks.
# Once you name the steps with `follow`, one that fails for no outside cause is a fault.
# follow = {follow}
# fill = {{ "<your-site>" = "corner-shop" }}

[package]
name = {name}
ecosystem = {ecosystem}
docs = {docs}
source = {source}
{install}"""


@dataclass(frozen=True)
class FirstConfig:
    """What differs between the first configs of a package, a site and a skill."""

    name: str
    docs: list[str]
    prompt: str
    on_the_prompt: str  # the comment above it
    subject: str  # TOML: further keys, and then the subject's table
    work: str = _WORK  # TOML: where the user is to check the work
    wants_reading: bool = True  # of the docs check

    def render(self, agents: Sequence[str]) -> str:
        """Return it as TOML, with comments that say what to fill in."""
        named = f"agents = {toml(agents)}" if agents else '# agents = ["claude:sonnet"]  # none was found on PATH'
        text = _CONFIG.format(on_the_prompt=self.on_the_prompt, prompt=toml(self.prompt), agents=named) + self.subject
        unread = "" if self.wants_reading else "read = false  # the built-in check `loaded` says that\n"
        return text + (_DOCS_CHECK + unread + self.work if self.work else "")


@dataclass(frozen=True)
class Draft:
    """What was inferred of a package."""

    name: str
    ecosystem: str
    docs: list[str]  # the prompt names the first
    source: str = "."
    follow: Sequence[str] = ()  # a guess, so it is written as a comment. None for all of the docs
    install: Sequence[str] = ()  # none for the default
    registered: str = ""  # the command of an MCP server that the docs register
    is_a_server: bool = False  # by its name and its dependencies

    @property
    def is_scaffolder(self) -> bool:
        """Whether it makes a project, as `create-vite` does, and so starts from none."""
        return list(self.install) == ["run"] and self.name.rpartition("/")[2].partition("-")[0] == "create"

    def first_config(self) -> FirstConfig:
        if self.is_a_server and not self.registered:
            return self._for_using_the_server()
        doc = PurePosixPath(self.docs[0]).name.replace("METADATA", "README")
        install = () if self.registered else self.install  # an `mcp` check takes the build from any place
        subject = _PACKAGE.format(
            fixtures='fixtures = ["empty"]\n' if self.is_scaffolder else "",
            follow=toml(self.follow or f"{doc}#Setup"),
            name=toml(self.name),
            ecosystem=toml(self.ecosystem),
            docs=toml(self.docs),
            source=toml(self.source),
            install=f"install = {toml(install)}\n" if install else "",
        )
        prompt = f"Add {self.name} to this project and set it up by following the {doc} that comes in the package."
        comment = 'What your users would tell their agent. prompt_file = "README.md#heading" takes it from your docs.'
        if self.registered:
            prompt = f"Set up the MCP server {self.name} for this project, by following its {doc}."
        return FirstConfig(self.name, self.docs, prompt, comment, subject, _SERVER_CHECK if self.registered else _WORK)

    def _for_using_the_server(self) -> FirstConfig:
        command = f"{ecosystems.ecosystem(self.ecosystem).launcher} {self.name}"
        given = {"name": self.name, "ecosystem": self.ecosystem, "source": self.source, "command": command}
        subject = _SERVER.format(server=toml(slug(self.name)), **{key: toml(value) for key, value in given.items()})
        comment = "Replace this with a task that the server is for, as a user would word it."
        return FirstConfig(self.name, ["its tools"], f"Show what {self.name} can do.", comment, subject, work="")


def agents_on_path() -> list[str]:
    return [agent for program, agent in _AGENTS.items() if shutil.which(program)]


def toml(value: str | Sequence[str]) -> str:
    """Write a string or a list as TOML. JSON spells them alike, so long as it does not escape non-ASCII."""
    return json.dumps(value, ensure_ascii=False)
