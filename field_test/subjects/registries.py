"""The user's registries, for a config with no `[package]`.

Docs on a site or in a skill have agents install things too. Through loopback registries those installs work as they do
on this machine, and an outage is told from a mistake in the docs.
"""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from field_test import ecosystems
from field_test.agents.agent import Agent
from field_test.config.files import ConfigFile
from field_test.ecosystems.needs import NeededPackages, strings_in
from field_test.ecosystems.pypi.installing import make_venv
from field_test.ecosystems.registry import Registry
from field_test.net.server import Server
from field_test.net.upstream import Upstream
from field_test.sandbox.workspace import Workspace
from field_test.subjects.subject import Artifact, Observer, Offer, Sandboxed
from field_test.text import decode

_OF_A_PYTHON_PROJECT = ("pyproject.toml", "requirements.txt", "setup.py", "Pipfile")
_MOST_DOCS = 100  # that are searched for the name of a package which a registry refused


@dataclass(frozen=True)
class Registries:
    """Where this machine's clients install from, by ecosystem."""

    file: ConfigFile
    upstreams: Mapping[str, Upstream]

    def secrets(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for name, upstream in self.upstreams.items():
            found |= {f"{name}-{key}": value for key, value in upstream.secrets().items()}
        return found

    def readable(self) -> list[Path]:
        return [path for upstream in self.upstreams.values() for path in upstream.local_paths()]

    def offer_beside(self, artifact: Artifact, workspace: Workspace) -> "WithRegistries":
        config = self.file.config.model_dump(exclude={"agent", "agents"})
        docs = map(decode, islice(artifact.docs.values(), _MOST_DOCS))
        needs = NeededPackages(texts=(*strings_in(config), *docs))
        relaying = {}
        for name, upstream in self.upstreams.items():
            relaying[name] = ecosystems.ecosystem(name).registry(upstream, ())
            relaying[name].needs = needs
        return WithRegistries(artifact.offer(workspace), workspace, relaying)


@dataclass(frozen=True)
class WithRegistries:
    """An `Offer`, and beside it a registry for each ecosystem that only relays."""

    offer: Offer
    workspace: Workspace
    registries: Mapping[str, Registry]

    @property
    def services(self) -> Sequence[Server]:
        return [*self.offer.services, *self.registries.values()]

    @property
    def variables(self) -> Mapping[str, str]:
        urls = {ecosystems.ecosystem(name).url_variable: registry.url for name, registry in self.registries.items()}
        return {**urls, **self.offer.variables}

    @property
    def bin_folders(self) -> Sequence[Path]:
        folders = list(self.offer.bin_folders)
        for name in self.registries:
            folders += ecosystems.ecosystem(name).bin_folders(self.workspace.project)
        return folders

    def point_clients(self) -> Mapping[str, str]:
        env: dict[str, str] = {}
        for name, registry in self.registries.items():
            env |= ecosystems.ecosystem(name).point_clients(self.workspace, registry.upstream, registry.url, ())
        env["VIRTUAL_ENV"] = ""  # only a Python project has one, and PATH leads there
        return {**env, **self.offer.point_clients()}

    def point_project(self) -> None:
        """Point the project's own settings at the registries, and give a Python project a virtual environment."""
        project = self.workspace.project
        if any((project / name).exists() for name in _OF_A_PYTHON_PROJECT):
            make_venv(self.workspace, python=None)
        for name, registry in self.registries.items():
            ecosystems.ecosystem(name).repoint(project, registry.url)
        self.offer.point_project()

    def add_files(self, agent: Agent | None) -> Sequence[Path]:
        return self.offer.add_files(agent)

    def set_aside(self) -> AbstractContextManager[None]:
        return self.offer.set_aside()

    def try_out(self, environment: Sandboxed) -> Artifact:
        return self.offer.try_out(environment)

    def watch(self) -> Observer:
        return self.offer.watch()
