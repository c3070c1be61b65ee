"""What a run tells about an MCP server: how each tool was used, and what to do where none was."""

import posixpath
from collections import Counter
from collections.abc import Sequence

from field_test.reading.crashes import crash_in
from field_test.records.finding import Finding
from field_test.records.mcp import ServerSummary, ToolSummary
from field_test.records.run import PlannedCell, Run
from field_test.records.scorecard import Reason, Scorecard
from field_test.text import clip

UNANSWERED = "server: unanswered"


def summary(arm: str, run: Run, cells: Sequence[PlannedCell], cards: Sequence[Scorecard]) -> ServerSummary | None:
    """Count the calls in these cells' attempts. A tool that an agent made up is listed too, with no tokens."""
    with_docs = {cell.id: cell.source for cell in cells if cell.docs}
    builds = [build for first in run.builds if first.source in with_docs.values() for build in first.each()]
    server = next((build for build in builds if build.tools), None)
    if server is None:
        return None
    calls: Counter[str] = Counter()
    errors: Counter[str] = Counter()
    for card in cards:
        if card.cell in with_docs and card.evidence.server:
            calls.update(card.evidence.server.calls)
            errors.update(card.evidence.server.errors)
    listed = {name: {"name": name} for name in calls} | {tool.name: tool.model_dump() for tool in server.tools}
    tools = [ToolSummary(**tool, calls=calls[name], errors=errors[name]) for name, tool in listed.items()]
    tools.sort(key=lambda tool: -tool.calls)
    return ServerSummary(arm=arm, name=server.name, tokens=sum(tool.tokens for tool in tools), tools=tuple(tools))


def let_down(card: Scorecard) -> Finding | None:
    """Explain an attempt in which the server died in a call, or answered none. The failed checks follow from that."""
    use = card.evidence.server
    if use is None or use.unanswered is None or card.reason is not Reason.CHECKS:
        return None
    how, _, output = use.unanswered.partition("\n")
    crash = crash_in(output)
    if crash:
        how += f", of {clip(str(crash), 200)} ({posixpath.basename(crash.file)}:{crash.line})"
    return Finding(signature=UNANSWERED, kind="failure", title=how[0].upper() + how[1:], detail=output)


def finding(cell: PlannedCell, card: Scorecard) -> Finding | None:
    """Explain an attempt that left the server alone for its task, or that called it in a control."""
    use = card.evidence.server
    if use is None or not card.audited or not any(check.name == "used" and check.failed for check in card.checks):
        return None
    if cell.expect_install:
        advice = "An agent chooses a tool by its name and description. Say there when to use it, in the task's words."
        return Finding(signature="server: never called", kind="unread", title="No tool was called", detail=advice)
    title = f"{next(iter(use.calls))} was called in the control '{cell.scenario}'"
    advice = "Its description fits a task that it is not for. Narrow it, or say there when not to use the tool."
    return Finding(signature=f"server: {title}", kind="failure", title=title, detail=advice)
