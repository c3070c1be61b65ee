"""A verdict in words: its cause in one line, and advice on getting a verdict where there is none."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from field_test.config.hosts import line_to_paste
from field_test.records.pass_rate import Course, Stop
from field_test.records.run import Calibration, PlannedCell, Run
from field_test.records.scorecard import Outcome, Reason, Scorecard
from field_test.records.stored import StoredRun
from field_test.records.summary import Verdict
from field_test.text import plural
from field_test.verdict import meaning, rule, skills
from field_test.verdict.calibration import doubted_agents
from field_test.verdict.schedule import Bounds, Schedule
from field_test.verdict.stopping import CardsByCell, Decision

_MOST_CAUSES = 6
_MAY_LACK_A_MODEL = (Reason.AGENT_EXIT, Reason.TIMEOUT, Reason.PROVIDER, Reason.AUTH, Reason.NOT_INSTALLED)
_ADVICE = {
    Reason.NOT_INSTALLED: "The agent did not install the package. Its report.md says why: reword the prompt.",
    Reason.DECLARED_ONLY: "The agent edited the manifest and never installed. Add `replies` that tell it to go ahead.",
    Reason.EMPTY_DOC: "The package was unpacked without its docs. Check package.docs against what is installed.",
    Reason.WRONG_BUILD: "The agent installed another build, or changed this one. `field-test show` says how. Look for "
    "a pinned version in the prompt or the fixture, or list files that are meant to change in may_change.",
    Reason.NOT_FETCHED: "The agent fetched none of the listed docs; each scorecard says what it did instead. Name a "
    "listed page in the prompt. A fetch that the model's provider makes reads the published site, so it is no "
    "evidence: have the prompt say to use curl.",
    Reason.NOT_CONNECTED: "The agent never listed the server's tools. A plain command must read the project's "
    ".mcp.json. If the server failed to start, mcp-server.log says why.",
    Reason.SITE: "A published site or repository, or mcp.url, failed. Once it is back, go on with --resume.",
    Reason.TIMEOUT: (
        "Time ran out before the docs arrived. Raise --timeout, or see in stdout.log what held the agent up."
    ),
    Reason.AGENT_EXIT: "The agent's command failed before the docs arrived. See its stderr.log.",
    Reason.OVER_BUDGET: "An attempt reached its cost limit before the docs arrived. Start a new run with a higher "
    "--max-attempt-cost: a resumed run keeps its limit.",
    Reason.OVER_LIMIT: "An attempt passed a limit of [sandbox] before the docs arrived. Its scorecard names the key to "
    "raise, and stdout.log shows what was running.",
    Reason.DENIED: "The agent's CLI refused a tool call that needs a person's approval, so the failure may not be "
    "the docs'. The scorecard names the call. Have the docs do that step with a command, or gate with another agent.",
    Reason.PROVIDER: "The model's provider failed. Wait, or lower --jobs, then go on with --resume.",
    Reason.REGISTRY: "The upstream registry failed. Once it is back, go on with --resume.",
    Reason.AGENT_START: "The agent could not start. A command runs through `sh -c` in a throwaway project: "
    "give an absolute path, and quote it if it has a space.",
    Reason.AUTH: (
        "The agent has no valid key or login. `field-test doctor` says what it needs; then go on with --resume."
    ),
    Reason.WORKER_LOST: "A worker was killed, perhaps for want of memory. Lower --jobs, then go on with --resume.",
    Reason.STUB_STUCK: "A stub is a script, and has only what the config gives it. Give it what that step lacks, or a "
    "`solution`, or run a real agent.",
    Reason.SETUP: "The fixture, a service or the sandbox broke. Mend that, then go on with --resume.",
    Reason.DAMAGED: "The stored run is damaged. The warnings say where, and how to go on.",
    Reason.BROKEN_CHECK: "A check could not judge, and says why above. If the check itself needs mending, "
    "`field-test rescore` then judges these attempts again.",
}
_MISPLACED = 'The agent {how}. If that is what your docs ask for, list "{place}" in package.install.'
_HOW_PLACED = {
    "project": "installed the package in the project",
    "global": "installed the package globally",
    "run": "ran the package without installing it",
}
_OTHER_PERSONA = "To test the docs alone, use a persona that installs reliably (standard)."
_UNFINISHED = (
    "Some rounds were never run. `field-test run --resume {run}` runs what is missing; raise --max-attempts or "
    "--max-cost there if one stopped it."
)
_RESCORED = "A rescoring launches no agent, and a verdict needs rounds that were never run. Start a new run."
_DOUBTFUL = (
    "The critical check '{name}' failed in an attempt that an infra fault cut short, which may or may not be why. "
    "Start a new run. A check that forbids something, as with `negate = true`, leaves no such doubt."
)


@dataclass(frozen=True)
class Explanation:
    cause: str
    advice: tuple[str, ...] = ()
    proves: str | None = None
    does_not_prove: str | None = None
    warnings: tuple[str, ...] = ()
    reason: str | None = None


def explain(stored: StoredRun, decisions: Mapping[str, Decision], verdict: Verdict) -> Explanation:
    """Say why a run whose builds are sound has its verdict."""
    run = stored.run
    gated = [cell for cell in run.cells if cell.gate]
    if verdict is Verdict.PASS:
        return _passed(gated, stored.by_cell(), decisions)
    if verdict is Verdict.FAIL:
        return Explanation(_failed(gated, stored.by_cell(), decisions))
    if run.partial or not run.cells:
        cause = run.partial or "this shard has no cells"
        if run.against:
            return Explanation(cause, ("Run the whole gate for a verdict.",))
        return Explanation(cause, ("`field-test merge` all the shards for a verdict.",))
    undecided = [cell for cell in gated if decisions[cell.id].verdict is not Verdict.PASS]
    if not undecided:
        return Explanation(
            "no gated cell tests the docs: controls and baselines alone decide nothing",
            ("Run a scenario that expects the install, in an arm that is gated.",),
        )
    for agent, calibration in doubted_agents(stored).items():
        return _in_doubt(run, agent, calibration)
    return _too_few_rounds(stored, undecided, decisions)


def _in_doubt(run: Run, agent: str, calibration: Calibration | None) -> Explanation:
    if calibration and calibration.result == "unable":
        cause = f"unable: '{agent}' also failed a setup of one obvious step, so its failures say nothing of your docs"
        advice = f"Gate with a stronger model. Its attempts at that step are in {calibration.folder}, in this run."
        return Explanation(cause, (advice,), reason="unable")
    cause = f"'{agent}' has passed nowhere, and whether it can follow any docs is not known"
    if calibration:
        cause += f": {calibration.cause}"
    return Explanation(cause, (_RESCORED if run.rescores else _UNFINISHED.format(run=run.id),))


def _passed(cells: Sequence[PlannedCell], by_cell: CardsByCell, decisions: Mapping[str, Decision]) -> Explanation:
    audited = [card for cell in cells for card in by_cell[cell.id] if card.audited]
    passed = sum(card.outcome is Outcome.PASS for card in audited)
    proves, does_not_prove = meaning.of_a_pass(cells, decisions)
    return Explanation(
        f"{passed} of {plural(len(audited), 'audited round')} passed",
        proves=proves,
        does_not_prove=does_not_prove,
        warnings=tuple(meaning.doubts(cells, by_cell)),
    )


def _failed(cells: Sequence[PlannedCell], by_cell: CardsByCell, decisions: Mapping[str, Decision]) -> str:
    failing = [card for cell in cells for card in decisions[cell.id].failing]
    critical = [card for card in failing if card.critical_failures]
    if critical:
        names = dict.fromkeys(check.name for card in critical for check in card.critical_failures)
        return f"a critical check failed in {plural(len(critical), 'attempt')}: {', '.join(names)}"
    too_low = [course for course in _courses(cells, decisions) if course.stop is Stop.FAIL_LINE]
    if too_low:
        return f"{_too_low(too_low, len(cells))}: {_causes(failing)}"
    rounds = plural(sum(card.audited for cell in cells for card in by_cell[cell.id]), "audited round")
    failed = sum(card.audited for card in failing)
    void = len(failing) - failed
    parts = []
    if failed:
        parts.append(f"{failed} of {rounds} failed")
    if void:
        parts.append(f'{plural(void, "void attempt")} under require = "every-attempt"')
    return f"{', and '.join(parts)}: {_causes(failing)}"


def _courses(cells: Sequence[PlannedCell], decisions: Mapping[str, Decision]) -> list[Course]:
    courses = [decisions[cell.id].course for cell in cells]
    return [course for course in courses if course is not None]


def _too_low(courses: Sequence[Course], cells: int) -> str:
    audited = sum(course.audited for course in courses)
    failed = audited - sum(course.passed for course in courses)
    where = f" in {len(courses)} of {cells} cells" if cells > 1 else ""
    good = meaning.percent(courses[0].terms.good)
    return f"the pass rate is below {good}{where}, as {failed} of {plural(audited, 'round')} failed"


def _at_max_rounds(courses: Sequence[Course], cells: int) -> str:
    terms = courses[0].terms
    passed = sum(course.passed for course in courses)
    audited = sum(course.audited for course in courses)
    where = f" in {len(courses)} of {cells} cells" if cells > 1 else ""
    rates = f"{meaning.percent(terms.good)} from {meaning.percent(terms.bad)}"
    return f"max_rounds is reached{where}, and {passed} passes in {audited} rounds cannot tell {rates}"


def _causes(failing: Sequence[Scorecard]) -> str:
    """List what these attempts failed by: their reasons first, so that many checks cannot crowd one out."""
    reasons: Counter[str] = Counter()
    checks: Counter[str] = Counter()
    for card in failing:
        if card.reason is Reason.CHECKS:
            checks.update(check.name for check in card.checks if check.failed)
        else:
            reasons[str(card.reason)] += 1
    causes = [*reasons.most_common(), *checks.most_common()]
    names = []
    for name, count in causes:
        names.append(name if len(failing) == 1 else f"{name} ({count})")
    if len(names) > _MOST_CAUSES:
        names[_MOST_CAUSES:] = [f"and {len(names) - _MOST_CAUSES} more"]
    return ", ".join(names)


def _too_few_rounds(stored: StoredRun, cells: Sequence[PlannedCell], decisions: Mapping[str, Decision]) -> Explanation:
    run = stored.run
    by_cell = stored.by_cell()
    courses = _courses(cells, decisions)
    if courses and all(course.stop is Stop.MAX_ROUNDS for course in courses):
        cause = _at_max_rounds(courses, sum(cell.gate for cell in run.cells))
        return Explanation(cause, tuple(meaning.what_is_needed(run, courses)))
    cards = [card for cell in cells for card in by_cell[cell.id]]
    reasons = Counter(card.reason for card in cards if card.reason and not card.audited)

    counted = sum(decisions[cell.id].counted for cell in cells)
    needed = sum(decisions[cell.id].needed for cell in cells)
    cause = f"{counted} of {plural(needed, 'needed round')} audited"
    if len(by_cell) > 1:
        cause += f" in {plural(len(cells), 'cell')}"
    if reasons:
        cause += "; void: " + ", ".join(f"{reason} ({count})" for reason, count in reasons.most_common())

    advice = list(meaning.what_is_needed(run, courses))
    doubtful = dict.fromkeys(check.name for card in cards for check in rule.doubtful_checks(card))
    advice += [_DOUBTFUL.format(name=name) for name in doubtful]
    advice += _hosts_to_allow(run, cards)
    failed_installs = sum(map(_is_failed_install, cards))
    if failed_installs:
        attempts = plural(failed_installs, "attempt")
        advice.append(f"An install failed in {attempts}, which is no refusal: see the installer's error.")
    if "skill" in run.config:
        advice += skills.advice(cells, cards)
        reasons -= Counter(card.reason for card in cards if card.reason and skills.is_unseen(card))
    misplaced = [card for card in cards if _is_misplaced(card)]
    for place in sorted({str(card.evidence.elsewhere) for card in misplaced}):
        advice.append(_MISPLACED.format(how=_HOW_PLACED[place], place=place))
    reasons -= Counter(card.reason for card in misplaced if card.reason)
    advice += [_ADVICE[reason] for reason, _ in reasons.most_common() if reason in _ADVICE]
    is_declined = Reason.NOT_INSTALLED in reasons or Reason.DECLARED_ONLY in reasons
    if is_declined and all(cell.persona != "standard" for cell in cells):
        advice.append(_OTHER_PERSONA)
    if _was_cut_short(cells, cards):
        advice.append(_RESCORED if run.rescores else _UNFINISHED.format(run=run.id))
    return Explanation(cause, tuple(advice))


def _hosts_to_allow(run: Run, cards: Sequence[Scorecard]) -> list[str]:
    """Give the line that allows what `blocked-host` was about, or what an agent that then failed was refused."""
    allowed = run.config.get("sandbox", {}).get("allow_hosts")
    blocked = [card for card in cards if card.reason is Reason.BLOCKED_HOST]
    needed = [host for card in blocked for fault in card.faults for host in fault.hosts]
    if needed:
        return [f"Set this under [sandbox], and start a new run: {line_to_paste(allowed, needed)}"]
    stopped = [card for card in cards if card.reason in _MAY_LACK_A_MODEL and not card.audited]
    refused = [asked.host for card in stopped for asked in card.hosts or () if not asked.allowed]
    if refused:
        return [f"If the agent needs what it was refused, set this under [sandbox]: {line_to_paste(allowed, refused)}"]
    return []


def _is_misplaced(card: Scorecard) -> bool:
    return card.reason in (Reason.NOT_INSTALLED, Reason.DECLARED_ONLY) and card.evidence.elsewhere is not None


def _is_failed_install(card: Scorecard) -> bool:
    return card.reason in (Reason.NOT_INSTALLED, Reason.DECLARED_ONLY) and bool(card.evidence.installer_error)


def _was_cut_short(cells: Sequence[PlannedCell], cards: Sequence[Scorecard]) -> bool:
    """Whether a resumed run would launch more. An infra fault has advice of its own, which says so."""
    if any(card.infra and card.reason is not Reason.INTERRUPTED for card in cards):
        return False
    return not Schedule(cells, cards, Bounds()).is_done
