"""The summary of a stored run: the rule's verdict, the figures, and what to do about it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from field_test.analysis import rates
from field_test.analysis.assessment import Assessment
from field_test.analysis.compare import comparisons_of
from field_test.analysis.findings import diagnose
from field_test.gate import rule
from field_test.records.run import CellKey, PlannedCell
from field_test.records.scorecard import Reason, Scorecard
from field_test.records.summary import ArmSummary, CellSummary, HintUse, Summary, Verdict
from field_test.report.files import write_reports
from field_test.stats import pass_k
from field_test.store import runs
from field_test.store.redaction import Redactor
from field_test.store.runs import StoredRun
from field_test.text import plural

_MOST_K = 20
_ADVICE = {
    Reason.NOT_INSTALLED: "The agent did not install the package. Its report.md says why: reword the prompt, "
    "or use a persona that installs reliably (standard) to test the docs alone.",
    Reason.DECLARED_ONLY: "The agent edited the manifest and never installed. Use a persona that runs commands, "
    "or add `replies` that tell it to go ahead.",
    Reason.EMPTY_DOC: "The package was unpacked without its docs. Check package.docs against what is installed.",
    Reason.WRONG_BUILD: "Another build was installed. Look for a pinned version or a registry in the prompt or the "
    "fixture; list files that the package rewrites itself in package.may_change.",
    Reason.TIMEOUT: (
        "Time ran out before the docs arrived. Raise --timeout, or see in stdout.log what held the agent up."
    ),
    Reason.AGENT_EXIT: "The agent's command failed before the docs arrived. See its stderr.log.",
    Reason.PROVIDER: "The model's provider failed. Wait, or lower --jobs, then go on with --resume.",
    Reason.REGISTRY: "The upstream registry failed. Once it is back, go on with --resume.",
    Reason.AGENT_START: "The agent could not start. A command runs through `sh -c` in a throwaway project: "
    "give an absolute path, and quote it if it has a space.",
    Reason.AUTH: (
        "The agent has no valid key or login. `field-test doctor` says what it needs; then go on with --resume."
    ),
    Reason.WORKER_LOST: "A worker was killed, perhaps for want of memory. Lower --jobs, then go on with --resume.",
    Reason.SETUP: "The fixture or the sandbox broke. Mend that, then go on with --resume.",
    Reason.BROKEN_CHECK: "A check is broken. Mend it; `field-test rescore` then judges these attempts again.",
}
_ONE_SHARD = "this is shard {} of {}: only `field-test merge` gives the verdict of the whole gate"
_UNFINISHED = (
    "Some rounds were never run. `field-test run --resume {run}` runs what is missing; raise --max-attempts or "
    "--max-cost there if one stopped it."
)


def assess(stored: StoredRun) -> Assessment:
    return Assessment(stored, summarise(stored), diagnose(stored), comparisons_of(stored))


def conclude(folder: Path, redactor: Redactor) -> Assessment:
    """Computes the summary from what is stored, and writes it and the reports."""
    assessed = assess(runs.load(folder))
    write_reports(assessed, redactor)
    return assessed


def summarise(stored: StoredRun) -> Summary:
    run, by_cell = stored.run, stored.by_cell()
    verdicts = [(cell, rule.cell_verdict(cell, by_cell[cell.id])) for cell in run.cells]
    gated = [cell for cell in run.cells if cell.gate]
    findings = [finding for finding in run.findings if any(cell.source == finding.source for cell in gated)]
    verdict = rule.run_verdict(verdicts, build_at_fault=bool(findings), is_partial=run.partial is not None)
    advice: list[str] = []
    if findings:
        cause = f"{findings[0].reason}: {findings[0].detail}"
    elif verdict is Verdict.INCONCLUSIVE and (run.partial or not run.cells):
        cause = run.partial or "this shard has no cells"
        advice = [
            "Run the whole gate for a verdict." if run.against else "`field-test merge` all the shards for a verdict."
        ]
    elif verdict is Verdict.INCONCLUSIVE:
        cause, advice = _undecided(
            [cell for cell, one in verdicts if cell.gate and one is not Verdict.PASS], by_cell, run.id
        )
    else:
        cause = _decided(gated, by_cell)
    ungated = [f"'{one.source}' was not run: {one.reason}: {one.detail}" for one in run.findings if one not in findings]
    return Summary(
        run=run.id,
        verdict=verdict,
        exit_code=rule.EXIT_CODES[verdict],
        cause=cause,
        advice=tuple(advice),
        reason=findings[0].reason if findings else None,
        findings=run.findings,
        counts=rates.counts(stored.cards),
        rates=rates.rates(_docs_cards(gated or run.cells, by_cell)),
        score=rates.overall_score(gated or run.cells, by_cell),
        cost_usd=rates.total_cost(stored.cards),
        cells=tuple(_cell_summary(cell, one, by_cell[cell.id]) for cell, one in verdicts),
        arms=tuple(_arm_summary(name, run.cells, by_cell) for name in dict.fromkeys(cell.arm for cell in run.cells)),
        hints=tuple(_hint_uses(run.cells, by_cell)),
        warnings=(*run.warnings, *ungated, *([_ONE_SHARD.format(*run.shard)] if run.shard else [])),
        repeats=run.repeats,
        rescores=run.rescores,
    )


def _hint_uses(cells: Sequence[PlannedCell], by_cell: Mapping[str, list[Scorecard]]) -> Iterator[HintUse]:
    for arm, text in dict.fromkeys((cell.arm, text) for cell in cells for text in cell.hints):
        offered = [
            (cell.hints[text], len(by_cell[cell.id])) for cell in cells if cell.arm == arm and text in cell.hints
        ]
        fired = sum(count for has_fired, count in offered if has_fired)
        yield HintUse(arm=arm, text=text, fired=fired, attempts=sum(count for _, count in offered))


def _docs_cards(cells: Sequence[PlannedCell], by_cell: Mapping[str, list[Scorecard]]) -> list[Scorecard]:
    """A control that passes says nothing for the docs, so it stays out of their rate."""
    return [card for cell in cells if cell.expect_install for card in by_cell[cell.id]]


def _cell_summary(cell: PlannedCell, verdict: Verdict, cards: Sequence[Scorecard]) -> CellSummary:
    counts = rates.counts(cards)
    score, spread = rates.scores(cards)
    return CellSummary(
        **cell.model_dump(include=set(CellKey.model_fields)),
        verdict=verdict,
        counts=counts,
        rates=rates.rates(cards),
        reasons=dict(Counter(str(card.reason) for card in cards if card.reason).most_common()),
        pass_k={
            str(k): pass_k(counts.passed, counts.audited, k)
            for k in range(1, min(max(cell.rounds, counts.audited), _MOST_K) + 1)
        },
        score=score,
        score_sd=spread,
        efficiency=rates.efficiency(cards),
    )


def _arm_summary(name: str, all_cells: Sequence[PlannedCell], by_cell: Mapping[str, list[Scorecard]]) -> ArmSummary:
    cells = [cell for cell in all_cells if cell.arm == name]
    return ArmSummary(
        name=name,
        gate=cells[0].gate,
        counts=rates.counts([card for cell in cells for card in by_cell[cell.id]]),
        rates=rates.rates(_docs_cards(cells, by_cell)),
        score=rates.overall_score(cells, by_cell),
    )


def _decided(cells: Sequence[PlannedCell], by_cell: Mapping[str, list[Scorecard]]) -> str:
    audited = sum(card.audited for cell in cells for card in by_cell[cell.id])
    failing = [card for cell in cells for card in by_cell[cell.id] if cell.is_failed_by(card)]
    if not failing:
        return f"{audited} of {plural(audited, 'audited round')} passed"
    why: Counter[str] = Counter()
    for card in failing:
        names = [check.name for check in card.checks if not (check.passed or check.skipped or check.broken)]
        why.update(names if card.reason is Reason.CHECKS else [str(card.reason)])
    listed = ", ".join(name if len(failing) == 1 else f"{name} ({count})" for name, count in why.most_common(6))
    failed = sum(card.audited for card in failing)
    parts = [f"{failed} of {plural(audited, 'audited round')} failed"] if failed else []
    if failed < len(failing):
        parts.append(f'{plural(len(failing) - failed, "void attempt")} under require = "every-attempt"')
    return f"{', and '.join(parts)}: {listed}"


def _undecided(short: Sequence[PlannedCell], by_cell: Mapping[str, list[Scorecard]], run: str) -> tuple[str, list[str]]:
    if not short:
        advice = "Run a scenario that expects the install, in an arm that is gated."
        return "no gated cell tests the docs: controls and baselines alone decide nothing", [advice]
    cards = [card for cell in short for card in by_cell[cell.id]]
    reasons = Counter(card.reason for card in cards if card.reason and not card.audited)
    advice_for = [_ADVICE[reason] for reason, _ in reasons.most_common() if reason in _ADVICE]
    failed_installs = [
        card
        for card in cards
        if card.reason in (Reason.NOT_INSTALLED, Reason.DECLARED_ONLY) and card.evidence.installer_error
    ]
    if failed_installs:
        advice_for.insert(
            0,
            f"An install failed in {plural(len(failed_installs), 'attempt')}, which is no refusal: see the "
            "installer's error.",
        )
    is_cut_short = any(
        len([c for c in by_cell[cell.id] if c.reason is not Reason.INTERRUPTED]) < cell.rounds + cell.retries
        for cell in short
    )
    if is_cut_short and not any(card.infra and card.reason is not Reason.INTERRUPTED for card in cards):
        advice_for.append(_UNFINISHED.format(run=run))
    audited, needed = sum(card.audited for card in cards), sum(cell.needed for cell in short)
    where = "" if len(by_cell) == 1 else f" in {plural(len(short), 'cell')}"
    voids = f"; void: {', '.join(f'{reason} ({count})' for reason, count in reasons.most_common())}" if reasons else ""
    return f"{audited} of {plural(needed, 'needed round')} audited{where}{voids}", advice_for
