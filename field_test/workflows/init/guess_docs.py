"""Guessing which of a build's files are its setup docs, and what those say of how it is installed."""

import posixpath
from collections.abc import Mapping, Sequence
from pathlib import Path

from field_test.docs import is_agent_doc, is_readme
from field_test.docs.reading import is_metadata
from field_test.ecosystems import ECOSYSTEMS
from field_test.ecosystems.protocol import Contents
from field_test.errors import GateError
from field_test.reading.commands import fetches_afresh
from field_test.reading.managers import Place
from field_test.reading.prose import cue
from field_test.sandbox.tree import Tree
from field_test.steps.plan import places_of, plan_steps
from field_test.steps.step import Reader, Step
from field_test.text import decode
from field_test.workflows.init.template import Draft

DOC_PATTERNS = ("**/*.md", "**/*.MD", "**/*.mdx", "**/*.markdown", "**/*.txt", "**/*.rst", "*.dist-info/METADATA")
_NOT_SOURCES = ("results/", "tests/", "test/")


def choose(contents: Contents, ecosystem: str, source: str, warnings: list[str]) -> Draft:
    """Gate the agent docs that the build ships, and its README if none of those sets the package up."""
    texts = {path: decode(data) for path, data in contents.docs.items() if data.strip() and _is_own(path)}
    paths = sorted(texts, key=lambda path: (path.count("/"), not _is_on_setup(path), path))
    reader = Reader(contents.release.name, contents.release.version, programs=contents.programs)
    for_agents = [path for path in paths if _is_for_agents(path)]
    general = [path for path in paths if path not in for_agents and (_is_on_setup(path) or is_readme(path))]
    general.sort(key=lambda path: (path.count("/") - is_metadata(path), is_readme(path) and len(path)))
    if not for_agents and not general:
        raise GateError("the package ships no README or agent doc, so there is nothing to gate. Add one to the package")

    steps = {path: _commands(path, texts[path], reader) for path in (*for_agents, *general)}
    telling = [path for path in steps if any(_uses(step, reader) for step in steps[path])]
    followed = [path for path in for_agents if path in telling]
    followed = [path for path in followed if _is_on_setup(path)] or followed
    docs = for_agents
    if not for_agents:
        docs = followed = (telling or general)[:1]
        warning = f"the package ships no doc for agents, such as AGENT-INSTALL.md, so {_pattern(docs[0])} is gated"
        if docs[0].endswith(".dist-info/METADATA"):
            warning += ". That is where a wheel keeps its README"
        warnings.append(warning)
    elif not followed and telling:
        # An AGENTS.md that only builds and tests is for those who work on the package.
        followed = telling[:1]
        docs = [*followed, *(path for path in for_agents if not steps[path])]
        warnings.append(f"no doc for agents has a command that sets the package up, so {_pattern(docs[0])} is gated")
    is_narrowed = bool(followed) and any(steps[path] for path in docs if path not in followed)
    install = _places({path: texts[path] for path in followed or docs}, steps, reader.package)
    is_on_path = bool(ECOSYSTEMS[ecosystem].bin_folders(Path()))  # a project's own programs, as those of a .venv are
    if not is_on_path and _takes_a_global_install([step for path in followed for step in steps[path]], reader):
        install = ["global"]
    server = next((step.text for path in followed for step in steps[path] if step.server), "")
    follow = followed if is_narrowed else []
    return Draft(reader.package, ecosystem, [_pattern(path) for path in docs], source, follow, install, server)


def unshipped(source: Tree, shipped: Mapping[str, str]) -> list[str]:
    """List the folder's agent docs that the build leaves out, given the hash of each file that it ships."""
    written = [path for path, _ in source.walk() if _is_for_agents(path) and not path.startswith(_NOT_SOURCES)]
    # A build may move a file, or drop a folder at the top.
    tails = tuple(f"/{path}" for path in shipped if "/" in path)
    kept = {path for path in written if path in shipped or path.endswith(tails)}
    moved = {digest for path, digest in shipped.items() if path not in written}
    return [path for path in written if path not in kept and source.digest(path) not in moved]


def _is_own(path: str) -> bool:
    return is_metadata(path) or not cue(path, "others-folder")


def _is_on_setup(path: str) -> bool:
    return bool(cue(posixpath.basename(path), "setup-doc"))


def _is_for_agents(path: str) -> bool:
    """Whether a doc is for agents by its name or, as .codex/INSTALL.md is, by its folder."""
    is_in_theirs = any(cue(folder, "agent-doc") for folder in path.split("/")[:-1])
    return _is_own(path) and (is_agent_doc(path) or (path.endswith(".md") and _is_on_setup(path) and is_in_theirs))


def _pattern(path: str) -> str:
    """Write a doc's path for the config. A wheel's README is in METADATA, whose folder is named by version."""
    return f"{path.partition('-')[0]}-*.dist-info/METADATA" if is_metadata(path) else path


def _commands(path: str, text: str, reader: Reader) -> list[Step]:
    return [step for step in plan_steps({path: text}, (), reader) if step.role == "run"]


def _uses(step: Step, reader: Reader) -> bool:
    """Whether a step installs the package, or runs it or one of its files."""
    return step.calls_build or bool(places_of([step], reader.package))


def _places(texts: Mapping[str, str], steps: Mapping[str, list[Step]], package: str) -> list[Place]:
    """Say where the docs' own commands put the package, unless that is just the project."""
    commands = [step for path in texts for step in steps[path]]
    places = places_of(commands, package)
    if places[:1] == ["run"] and not _is_only_run(commands, package):
        places = places[1:] or ["project"]
    return [] if places == ["project"] else places


def _takes_a_global_install(steps: Sequence[Step], reader: Reader) -> bool:
    """Whether the docs give no install, and call a program by its bare name, as only a global one allows."""
    return not places_of(steps, reader.package) and any(step.text.split()[0] in reader.programs for step in steps)


def _is_only_run(steps: Sequence[Step], package: str) -> bool:
    """Whether the docs run the package with no install. In a doc for agents, a plain `npx tide` implies one."""
    first = next(step for step in steps if places_of([step], package))
    return bool(first.server) or is_readme(first.doc) or fetches_afresh(first.text)
