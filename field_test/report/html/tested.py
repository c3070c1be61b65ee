"""What a run gave its agents: the builds, the prompts, the personas, and the commands that launched them."""

import shlex
from collections import defaultdict
from collections.abc import Iterator

from field_test.records.run import PlannedCell, is_stub
from field_test.records.stored import StoredRun
from field_test.report import words
from field_test.report.blocks import Entry, Section
from field_test.text import clip
from field_test.verdict.folder import RunFolder

_LONGEST_TEXT = 10_000


def tested(stored: StoredRun, files: RunFolder) -> list[Section]:
    run = stored.run
    builds = [
        Entry(f"{build.name} {build.version}", f'from source = "{build.source}", sha256 {build.sha256}')
        for build in run.every_build()
    ]
    personas = {cell.persona: clip(run.texts.get(f"persona:{cell.persona}", ""), _LONGEST_TEXT) for cell in run.cells}
    agents = dict.fromkeys(cell.agent for cell in run.cells)
    fixtures = ", ".join(dict.fromkeys(cell.fixture for cell in run.cells))
    versions = [f"{name} {version}" for name, version in run.versions.items()]
    circumstances = "; ".join([f"fixture {fixtures}", words.circumstances(run), *versions])
    return [
        Section("Build", builds or [Entry(run.package, "no build was stored")]),
        Section("Prompt", list(_prompts(stored, files))),
        Section("Agent", [_launcher(stored, files, agent) for agent in agents]),
        Section("Run", [Entry(run.id + words.origin(run), circumstances)]),
        Section("Personas", [Entry(name, body=text) for name, text in personas.items()], is_folded=True),
    ]


def _prompts(stored: StoredRun, files: RunFolder) -> Iterator[Entry]:
    """List each different prompt, with the scenarios and arms that use it."""
    if not stored.cards:
        yield Entry("", body=clip(stored.run.config.get("prompt") or "", _LONGEST_TEXT))
    groups: dict[str | None, list[PlannedCell]] = defaultdict(list)
    for cell in stored.run.cells:
        groups[cell.inputs.get("prompt")].append(cell)
    axes = [axis for axis in words.varying(stored.run.cells) if axis in ("scenario", "arm")]
    for cells in groups.values():
        text = next(filter(None, map(files.prompt, cells)), "")
        users = dict.fromkeys(" · ".join(getattr(cell, axis) for axis in axes) for cell in cells)
        if text:
            yield Entry(", ".join(users) if len(groups) > 1 else "", body=clip(text, _LONGEST_TEXT))


def _launcher(stored: StoredRun, files: RunFolder, agent: str) -> Entry:
    """Say how an agent was started. A built-in CLI's command line is that of its first attempt."""
    run = stored.run
    if is_stub(agent):
        return Entry(agent, "a stub: a script with no model behind it")
    if agent == "command" and run.flags.get("agent_cmd"):
        return Entry(agent, "a shell command", run.flags["agent_cmd"])
    table = run.config.get("agent", {}).get(agent.partition(":")[0], {})
    if table.get("command"):
        return Entry(agent, "a shell command", f"{table['command']} {shlex.join(table.get('args', ()))}".strip())
    cells = {cell.id: cell for cell in run.cells if cell.agent == agent}
    version = next(iter(cells.values())).inputs.get("agent_version", "unknown")
    first = next(filter(None, (files.trajectory(card) for card in stored.cards if card.cell in cells)), None)
    command = (first.agent.extra or {}).get("command", "") if first else ""
    return Entry(agent, f"a built-in agent CLI, version {version}", clip(command, _LONGEST_TEXT))
