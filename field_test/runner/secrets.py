"""Collecting a session's secrets, from each place in which a user can put one."""

import os
import stat
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from field_test import limits
from field_test.config.files import ConfigFile
from field_test.config.mcp import USERS_VARIABLE, Mcp
from field_test.config.values import SubjectTable
from field_test.ecosystems.needs import strings_in
from field_test.records.secret import Secrets
from field_test.sandbox import environment
from field_test.sandbox.template import Template
from field_test.sandbox.tree import Tree, entries
from field_test.store import packed
from field_test.store.secrets import Collection, is_private_file, looks_generated, looks_secret, variable_for
from field_test.subjects.subject import Artifact
from field_test.text import decode


def collection_for(file: ConfigFile, known: Secrets | None = None) -> Collection:
    """Return a collection that knows what of this config must stay readable."""
    config = file.config
    variants = (*config.scenarios, *config.arms)
    names = [
        *(strings_in(table.model_dump(exclude=_may_hold_secrets(table))) for table in config.subjects.values()),
        *(table.fixtures or () for table in (config, *variants)),
        [variant.name for variant in variants],
        [*config.agents, *config.agent, *config.personas],
    ]
    typed = strings_in([config.as_stored(), file.texts])
    return Collection("\n".join(name for group in names for name in group), "\n".join(typed), known)


def _may_hold_secrets(table: SubjectTable) -> set[str]:
    return {"command", "url", "env", "headers"} if isinstance(table, Mcp) else {"pack"}


def of_config(file: ConfigFile) -> Collection:
    """Collect the secrets of a config, of the variables that it passes on, and of the private files beside it."""
    config = file.config
    found = collection_for(file)
    for table in (config, *config.scenarios, *config.arms):
        found.add_variables(table.env)
        add_fill(found, table.fill or {})
    for agent in config.agent.values():
        found.add_variables(agent.env)
        found.add_typed(" ".join(agent.args))
    if config.mcp:
        given = {**config.mcp.env, **config.mcp.headers}
        for name, value in given.items():
            for typed in USERS_VARIABLE.split(value.removeprefix("Bearer "))[::2]:
                found.add_variables({name: typed.strip()}, all_are_secret=looks_generated(typed.strip()))
    for route in config.api.routes if config.api else ():
        found.add_typed("\n".join(f"{name}: {value}" for name, value in route.headers.items()))
    found.add_variables(environment.from_user(config.pass_env), all_are_secret=True)
    for name, password in environment.proxy_passwords().items():
        found.add(name, password)
    for text in strings_in([config.as_stored(), file.texts]):
        found.add_typed(text)
    add_private_files(found, file.folder)
    return found


def add_private_files(found: Collection, folder: Path) -> None:
    """Add the credentials in a folder that a setup command, a grader or a packing script may read."""
    for entry in entries(folder):
        if is_private_file(entry.name):
            found.add_file(f"config/{entry.name}", _text_of(entry.path), only_credentials=True)


def add_fill(found: Collection, fill: Mapping[str, str]) -> None:
    """Add what is put in blanks such as `<your-api-key>`."""
    for blank, value in fill.items():
        if looks_secret(blank) and "{{" not in value:
            found.add(variable_for(blank), value)


def add_fixture(found: Collection, folder: Path) -> None:
    """Add the secrets of a fixture's private files. A link among them is followed, as it is when they are copied."""
    for path, entry in Tree(folder.resolve()).walk():
        if is_private_file(path):
            found.add_file(path, _text_of(entry.path))


def of_project(file: ConfigFile, known: Secrets, template: Template) -> Secrets:
    """Add to `known` what a prepared project holds: what its setup has brought in, and a password in any file."""
    found = collection_for(file, known)
    for path in sorted(template.contents):
        text = _text_of(f"{template.project}/{path}")
        if is_private_file(path):  # less the gate's own addresses, which each attempt's copy has others for
            lines = text.splitlines(keepends=True)
            text = "".join(line for line in lines if not any(place in line for place in template.variables.values()))
        found.add_file(path, text)
    return found.found


def of_build(file: ConfigFile, known: Secrets, artifact: Artifact, scratch: Path) -> Secrets:
    """Add to `known` the secrets of the private files that a build ships."""
    found = collection_for(file, known)
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        Path(folder, "build").mkdir()
        artifact.store(Path(folder), Path("build"))
        for archive in sorted(Path(folder).glob("build/*")):
            for path, data in packed.members(archive, is_private_file):
                found.add_file(path, decode(data))
    return found.found


def _text_of(path: str) -> str:
    """Read a file that is small enough to be one of settings. Anything else is empty."""
    with suppress(OSError):
        status = os.stat(path)
        if stat.S_ISREG(status.st_mode) and status.st_size <= limits.MB:
            with open(path, "rb", buffering=0) as file:
                return decode(file.read())
    return ""
