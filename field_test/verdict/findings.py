"""From unsuccessful attempts to what to change: the prompt, where the docs are, or a line of them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from field_test.reading.agent_words import doubts_in
from field_test.reading.shell import Invocation, invocations
from field_test.records.finding import Diagnosis, DocLine, FailureStage, Finding
from field_test.records.run import PlannedCell
from field_test.records.scorecard import Evidence, Outcome, Reason, Scorecard
from field_test.records.stored import StoredRun
from field_test.records.trace import MODES
from field_test.records.trajectory import Trajectory
from field_test.text import clip, strip_escapes
from field_test.trace.actions import Action, actions_of, complaint_in, purpose, setbacks
from field_test.verdict import servers, skills
from field_test.verdict.calibration import counted_cells
from field_test.verdict.doc_lines import at_its_source, doc_line, within_reach
from field_test.verdict.folder import RunFolder
from field_test.verdict.leads import leads

_RANK = ("command", "link", "void", "unread", "failure", "mode")
REASONS: dict[Reason, str] = {
    Reason.CHECKS: "The agent finished, but a check failed",
    Reason.REMOVED: "The agent had the docs and did not keep the package",
    Reason.TIMEOUT: "The agent ran out of time or turns",
    Reason.AGENT_EXIT: "The agent's command ended with an error",
    Reason.OVER_BUDGET: "The attempt reached its cost limit",
    Reason.OVER_LIMIT: "The attempt used more memory, processes or disk than [sandbox] allows",
    Reason.NOT_INSTALLED: "The agent did not install the package",
    Reason.DECLARED_ONLY: "The agent added the package to the manifest, and never installed it",
    Reason.EMPTY_DOC: "The package was installed, but a doc is missing or empty",
    Reason.WRONG_BUILD: "The agent got another build than the one under test",
    Reason.NOT_FETCHED: "The agent fetched none of the listed docs of the site or the repository",
    Reason.NOT_CONNECTED: "The agent never listed the MCP server's tools",
    Reason.PROVIDER: "The model's provider failed",
    Reason.REGISTRY: "The upstream registry failed",
    Reason.SITE: "The published site or repository, or the MCP server at a URL, failed",
    Reason.WORKER_LOST: "The process that ran the attempt died",
    Reason.AGENT_START: "The agent's command did not start",
    Reason.AUTH: "The agent had no valid key or login",
    Reason.BLOCKED_HOST: "The closed network refused a host that the docs, the build or an install needs",
    Reason.DENIED: "The agent's CLI refused a tool call that needs a person's approval",
    Reason.STUB_STUCK: "The stub met a step that needs a key, a tool, a host or a reader",
    Reason.SETUP: "The fixture, a service, the sandbox or the disk broke",
    Reason.BROKEN_CHECK: "A check could not do its job",
    Reason.INTERRUPTED: "The gate was stopped during the attempt",
    Reason.DAMAGED: "What was stored of the attempt is damaged or gone",
}
# These say more than that a command failed, so they are told even where that command is.
_TELLING_MODES = ("retry_loop", "wrong_tool", "sequence_violation")


def diagnose(stored: StoredRun, files: RunFolder) -> Diagnosis:
    """Collect the findings of a run's attempts, merge those that are alike, and put the most useful first."""
    cells = {cell.id: cell for cell in counted_cells(stored) if cell.docs}
    cards = [card for card in stored.cards if card.cell in cells and (card.critical_failures or not card.infra)]
    alike: dict[str, list[tuple[Finding, Scorecard]]] = defaultdict(list)
    for card in cards:
        once_each = {finding.signature: finding for finding in _findings(cells[card.cell], card, files)}
        for signature, finding in once_each.items():
            alike[signature].append((finding, card))
    findings = sorted((_merged(group, cells, files) for group in alike.values()), key=_rank)
    return Diagnosis(attempts=len(cards), findings=tuple(findings))


def place(cell: PlannedCell, card: Scorecard) -> FailureStage | None:
    """Say how far an unsuccessful attempt got with the docs."""
    if card.outcome is Outcome.PASS or card.infra or not cell.expect_install:
        return None
    if card.evidence.arrived is None and card.evidence.elsewhere:  # the config's matter, and not the prompt's
        return None
    if card.evidence.arrived is None:
        return "never-arrived"
    if card.docs_read == "unknown":
        return "arrived"
    return card.docs_read


def hesitations(trajectory: Trajectory) -> list[str]:
    """Quote the agent twice at most: from its closing account, or else its sentences that sound like doubt."""
    said = strip_escapes("\n".join(trajectory.messages())[-20_000:])
    return [clip(quote, 400) for quote in doubts_in(said)[:2]]


def _rank(finding: Finding) -> tuple[bool, bool, bool, int, int]:
    """A line of the docs comes first, then what failed an attempt, then what voided one; the commonest first."""
    return not finding.doc_line, not finding.places, finding.kind == "void", -finding.count, _RANK.index(finding.kind)


def _merged(group: Sequence[tuple[Finding, Scorecard]], cells: Mapping[str, PlannedCell], files: RunFolder) -> Finding:
    first, first_card = group[0]
    quotes = Counter(quote for finding, _ in group for quote in finding.quotes)
    places = Counter(filter(None, (place(cells[card.cell], card) for _, card in group)))
    lines = leads(cells[first_card.cell], first_card, files) if first.checks else {}
    return first.replace(
        count=len(group),
        attempts=tuple(card.folder for _, card in group),
        places=dict(places.most_common()),
        quotes=tuple(quote for quote, _ in quotes.most_common(3)),
        leads={name: line for name, line in lines.items() if name in first.checks},
    )


def _findings(cell: PlannedCell, card: Scorecard, files: RunFolder) -> Iterator[Finding]:
    """The findings of one attempt. A pass can hold one too: a wrong line of the docs that the agent got past."""
    for link in card.evidence.dead_links:
        title = f"A link in the docs leads to a 404: {clip(link.path, 160)}"
        yield Finding(signature=f"link: {link.path}", kind="link", title=title, doc_line=link.linked_from)
    detections = card.trace.detections if card.trace else ()
    if card.outcome is Outcome.PASS and not detections and not card.doc_commands:
        return
    trajectory = files.trajectory(card)
    actions: Sequence[Action] = ()
    quotes: Sequence[str] = ()
    if trajectory is not None:
        actions = actions_of(trajectory, card.variables.get("project_dir", "/"))
        quotes = hesitations(trajectory)
    docs: Mapping[str, str] = {}
    if card.trace and card.evidence.arrived:
        docs = within_reach(files.docs(cell.source), card.evidence)

    if card.reason is Reason.CHECKS:
        yield from _failed_when_untouched(card.evidence)
    explained = set()
    with_a_line = set()
    for step, finding in _failed_commands(actions, docs):
        if finding.doc_line:
            with_a_line.add(step)
            finding = finding.replace(doc_line=at_its_source(finding.doc_line, cell.source, files))
        if finding.doc_line or card.outcome is not Outcome.PASS:
            explained.add(step)
            yield finding
    for command in card.doc_commands or ():
        if command.doubt is None and command.step not in with_a_line:  # a pipe hid its exit code, say
            explained.add(command.step)
            yield _command_finding(invocations(command.command)[0], command.error, command.doc_line)
    for detection in detections:
        mode = detection.mode
        if detection.steps[0] not in explained or mode in _TELLING_MODES:
            title = f"{MODES[mode]}: {detection.detail}"
            yield Finding(signature=f"{mode}: {detection.subject}", kind="mode", title=title)
    misused = skills.finding(cell, card, files) if skills.fails_loaded(cell, card) else servers.finding(cell, card)
    if misused:
        yield misused.replace(quotes=tuple(quotes))
        if card.reason is Reason.CHECKS and sum(check.failed for check in card.checks) == 1:
            return
    elif place(cell, card) == "unread":
        yield Finding(signature="unread", kind="unread", title="The docs arrived and were never opened")
    for check in card.critical_failures:
        title = f"A critical check failed: {check.name}"
        signature = f"critical: {check.name}"
        yield Finding(signature=signature, kind="failure", title=title, detail=check.detail, checks=(check.name,))
    if card.reason is not None and not card.infra:
        cause = servers.let_down(card) or _reason_finding(card, card.reason)
        yield cause.replace(quotes=tuple(quotes))


def _failed_when_untouched(evidence: Evidence) -> Iterator[Finding]:
    """Report the doc's step that failed on an untouched copy of a build that the agent had mended."""
    for tried in (part.counter_test for part in (evidence, *evidence.parts.values())):
        if tried and tried.doc_line and tried.finding != "unknown":
            error = complaint_in(tried.detail.partition("\n")[2])
            yield from (_command_finding(run, error, tried.doc_line) for run in invocations(tried.doc_line.text)[-1:])


def _failed_commands(actions: Sequence[Action], docs: Mapping[str, str]) -> Iterator[tuple[int, Finding]]:
    """Each command that failed, with the number of its step."""
    worked = {(purpose(command), command.flags) for action in actions for command in action.worked}
    for failed in setbacks(actions):
        was_only_early = (purpose(failed.command), failed.command.flags) in worked
        line = None if was_only_early else doc_line(failed.command, docs)
        yield failed.action.step, _command_finding(failed.command, failed.action.error, line)


def _command_finding(command: Invocation, error: str, line: DocLine | None) -> Finding:
    signature = ["command:", command.program, command.subcommand, *sorted(command.flags)]
    subject = "A command"
    if line is not None:
        signature.append(f"@{line.path}")
        subject = "A command from the docs"
    return Finding(
        signature=" ".join(word for word in signature if word),
        kind="command",
        title=f"{subject} failed: {clip(str(command), 160)}",
        detail=clip("\n".join(error.splitlines()[:4]), 600),
        doc_line=line,
    )


def _reason_finding(card: Scorecard, reason: Reason) -> Finding:
    """The finding that says why an attempt did not pass."""
    if reason is Reason.CHECKS:
        failed = tuple(check.name for check in card.checks if check.failed)
        names = ", ".join(failed)
        unmet = [check for check in card.checks if not (check.passed or check.waived)]
        detail = "\n".join(f"{check.name}{check.mark}: {clip(check.detail, 600)}" for check in unmet)
        title = f"Checks failed: {names}"
        return Finding(signature=f"checks: {names}", kind="failure", title=title, detail=detail, checks=failed)
    installer_error = card.evidence.installer_error
    if installer_error:
        return Finding(signature="install-failed", kind="void", title="The install failed", detail=installer_error)
    signature = f"{card.outcome}: {reason}"
    if card.evidence.elsewhere and reason is Reason.NOT_INSTALLED:
        return Finding(signature=f"{signature}, elsewhere", kind="void", title=f"The package is {card.evidence.detail}")
    if reason is Reason.REMOVED and card.evidence.arrived == "read":
        title = "The agent read the docs and did not install the package"
        return Finding(signature=f"{signature}, never installed", kind="failure", title=title)
    return Finding(
        signature=signature,
        kind="failure" if card.audited else "void",
        title=REASONS[reason],
        detail=clip(card.detail, 600),
    )
