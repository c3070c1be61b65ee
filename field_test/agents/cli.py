"""What the built-in agent CLIs share: finding the program, its variables and its login."""

import os
import re
import shlex
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import ClassVar
from urllib.parse import urlsplit

from field_test.agents.agent import Agent, AgentRequest, Launch
from field_test.agents.cli_transcript import CliTranscript
from field_test.agents.hosts import OF_A_CLOUD
from field_test.agents.transcript import Transcript
from field_test.errors import GateError
from field_test.relay.route import ProviderRoute
from field_test.sandbox.toolchains import program_paths
from field_test.store.redaction import Redactor
from field_test.store.secrets import looks_secret

PERSONA_FILE = ".config/instructions.md"
GOOGLE_CLOUD = ("GOOGLE_CLOUD_*", "GOOGLE_APPLICATION_CREDENTIALS")
_LOGIN_TOKEN = re.compile(r':\s*"([^"]{16,})"')
_NAMES_A_URL = re.compile(r"_BASE_URL$|^AWS_ENDPOINT_URL")
_BASE_URL_ARGUMENT = re.compile(r"""base_url\s*=\s*["']?(https?://[^\s"',}]+)""")


def option(flag: str, value: object) -> list[str]:
    return [flag, str(value)] if value else []


def host_of(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2]


class CliAgent(Agent):
    """A built-in agent CLI, which a subclass describes."""

    is_cli = True

    program: ClassVar[str]
    reader: ClassVar[type[CliTranscript]]
    keys: ClassVar[tuple[str, ...]]
    base_url: ClassVar[str]  # the variable
    url: ClassVar[str]  # and its default
    variables: ClassVar[tuple[str, ...]] = ()  # patterns of the other variables that it gets
    clouds: ClassVar[Mapping[str, tuple[str, ...]]] = {}  # the switch for Bedrock, say, and what it gets then
    hosts: ClassVar[tuple[str, ...]]
    login_file: ClassVar[str]  # from HOME
    state_variable: ClassVar[tuple[str, str]]  # moves the login file: its name, and the file's path from there

    def arguments(self, request: AgentRequest, session: str | None) -> list[str]:
        """All that follows the program's name. `session` is the conversation to continue."""
        raise NotImplementedError

    def launch(self, request: AgentRequest, transcript: Transcript) -> Launch:
        message, _ = transcript.exchanges[-1]
        trajectory = transcript.trajectory
        argv = [self.path(), *self.arguments(request, trajectory.session_id)]
        trajectory.agent.extra = trajectory.agent.extra or {"command": shlex.join([Path(argv[0]).name, *argv[1:]])}
        return Launch(argv, message)

    def transcript(self, redactor: Redactor) -> Transcript:
        transcript = self.reader(self.program, redactor)
        transcript.trajectory.agent.model_name = self.model  # until an event names it
        return transcript

    @property
    def given(self) -> dict[str, str]:
        """Return the user's environment, overridden by the table's `env`, without the empty values."""
        return {name: value for name, value in {**os.environ, **self.table.env}.items() if value}

    def key_names(self) -> tuple[str, ...]:
        return self.keys

    def base_url_name(self) -> str:
        return self.base_url

    def cloud(self) -> str | None:
        """The variable that sends it to Bedrock or Vertex, if one is on."""
        return next((name for name in self.clouds if self.given.get(name, "").lower() in ("1", "true")), None)

    def goes_direct(self) -> bool:
        return not self.table.relay or self.table.login or self.cloud() is not None

    def upstream(self, given: Mapping[str, str]) -> str:
        return given.get(self.base_url) or self.url

    def route(self, env: Mapping[str, str]) -> ProviderRoute | None:
        given = {**env, **self.given}
        keys = {name: given[name] for name in self.key_names() if given.get(name)}
        if self.goes_direct() or not keys:
            return None
        route = ProviderRoute(self.upstream(given), keys, (self.base_url_name(),))
        return route.by_way_of({**env, **self.own_env(), **self.table.env})

    def wanted(self) -> list[str]:
        """List the variables that the CLI is given, by patterns of their names."""
        cloud = self.cloud()
        in_cloud = [cloud, *self.clouds[cloud]] if cloud else []
        return [*self.key_names(), self.base_url_name(), *self.variables, *in_cloud]

    def own_env(self) -> dict[str, str]:
        wanted = self.wanted()
        return {name: value for name, value in self.given.items() if any(fnmatchcase(name, it) for it in wanted)}

    def login_path(self) -> Path:
        variable, path = self.state_variable
        if os.environ.get(variable):
            return Path(os.environ[variable]) / path
        return Path.home() / self.login_file

    def login(self) -> Mapping[str, bytes]:
        """The one file to copy into the private HOME, and only when the config says so."""
        if not self.table.login:
            return {}
        if not self.login_path().is_file():
            raise GateError(f"[agent.{self.program}] has login = true, but there is no login at {self.login_path()}")
        return {self.login_file: self.login_path().read_bytes()}

    def secrets(self) -> dict[str, str]:
        found = super().secrets()
        for name, value in self.own_env().items():
            if name in self.key_names() or looks_secret(name):
                found[name] = value
        for content in self.login().values():
            text = content.decode("utf-8", "replace")
            for number, token in enumerate(_LOGIN_TOKEN.findall(text) or [text.strip()], 1):
                found[f"{self.program}-login-{number}"] = token
        return found

    def readable(self) -> list[Path]:
        """The program, and the files that its arguments and variables name, such as a certificate."""
        named = [Path(word) for word in (*self.table.args, *self.own_env().values()) if os.path.isabs(word)]
        return [*program_paths(Path(self.path())), *filter(os.path.isfile, named)]

    def provider_hosts(self) -> list[str]:
        """List the hosts that it calls: any that its settings name, and its cloud's or its maker's."""
        urls = [value for name, value in self.own_env().items() if _NAMES_A_URL.search(name)]
        named = list(map(host_of, [*urls, *_BASE_URL_ARGUMENT.findall(" ".join(self.table.args))]))
        cloud = self.cloud()
        if cloud:
            return [*named, *OF_A_CLOUD[cloud]]
        if named and not self.table.login:  # a login is renewed by its maker, wherever the calls go
            return named
        return [*named, *self.hosts]
