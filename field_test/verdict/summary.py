"""The summary of a stored run: its verdict, its figures, and what to do about it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from field_test.records.run import BuildFinding, CellKey, PlannedCell, Run
from field_test.records.scorecard import Outcome, Scorecard
from field_test.records.stored import StoredRun
from field_test.records.summary import ArmSummary, CellSummary, HintUse, Summary, Verdict
from field_test.verdict import baseline, rates, rule, servers, skills, stopping
from field_test.verdict.assessment import Assessment
from field_test.verdict.compare import comparisons_of
from field_test.verdict.explanation import Explanation, explain
from field_test.verdict.findings import diagnose
from field_test.verdict.folder import RunFolder
from field_test.verdict.stats import pass_k
from field_test.verdict.stopping import CardsByCell, Decision

_MOST_K = 20
_ONE_SHARD = "this is shard {} of {}: only `field-test merge` gives the verdict of the whole gate"
_AFTER_DAMAGE = {
    Outcome.PASS: "That attempt had passed, but no longer counts. Put the file back, or `--resume` runs it again",
    Outcome.FAIL: "That attempt had failed, and its failure stands. Put the file back to see why",
    Outcome.VOID: "That attempt was void, and stays so",
    None: "Nothing says how that attempt ended, so its cell cannot pass. Put the file back, or delete the attempt's "
    "folder to have `--resume` run its round again",
}


def assess(stored: StoredRun, files: RunFolder | None = None) -> Assessment:
    """Compute all that the reports tell of a run."""
    files = files or RunFolder(stored)
    return Assessment(stored, summarise(stored), diagnose(stored, files), comparisons_of(stored, files), files)


def summarise(stored: StoredRun) -> Summary:
    """Compute a run's verdict and figures from its record and its scorecards alone."""
    run = stored.run
    by_cell = stored.by_cell()
    decisions = stopping.decisions(stored)
    verdict = _run_verdict(run, decisions)
    faulty_builds = _faulty_builds(run)
    if faulty_builds:
        finding = faulty_builds[0]
        explanation = Explanation(f"{finding.reason}: {finding.detail}", reason=finding.reason)
    else:
        explanation = explain(stored, decisions, verdict)
    headline = rates.headline_cells(run.cells)
    arms = dict.fromkeys(cell.arm for cell in run.cells)
    effects = baseline.effects(run.cells, by_cell)
    served = [servers.summary(arm, run, [cell for cell in run.cells if cell.arm == arm], stored.cards) for arm in arms]
    return Summary(
        run=run.id,
        verdict=verdict,
        exit_code=rule.EXIT_CODES[verdict],
        cause=explanation.cause,
        advice=explanation.advice,
        reason=explanation.reason,
        findings=run.findings,
        counts=rates.counts(stored.cards),
        rates=rates.rates(_docs_cards(headline, by_cell)),
        score=rates.overall_score(headline, by_cell),
        cost_usd=rates.run_cost(stored),
        cells=tuple(_cell_summary(cell, decisions[cell.id], by_cell[cell.id]) for cell in run.cells),
        arms=tuple(_arm_summary(name, run.cells, by_cell) for name in arms),
        hints=tuple(_hint_uses(run.cells, by_cell)),
        warnings=(*_warnings(run), *_damage(stored), *explanation.warnings, *baseline.warnings(effects)),
        repeats=run.repeats,
        rescores=run.rescores,
        proves=explanation.proves,
        does_not_prove=explanation.does_not_prove,
        stops=run.stops,
        skill=skills.load_rates(headline, by_cell),
        passing_rounds=rates.passes_of(_docs_cards([cell for cell in headline if cell.docs], by_cell)),
        docs_add=effects,
        servers=tuple(filter(None, served)),
    )


def _run_verdict(run: Run, decisions: Mapping[str, Decision]) -> Verdict:
    """Join the verdicts of the gated cells. A pass needs the whole gate, and a cell that tests the docs."""
    gated = [cell for cell in run.cells if cell.gate]
    verdicts = {decisions[cell.id].verdict for cell in gated}
    if _faulty_builds(run) or Verdict.FAIL in verdicts:
        return Verdict.FAIL
    if run.partial is not None or Verdict.INCONCLUSIVE in verdicts:
        return Verdict.INCONCLUSIVE
    if not any(cell.expect_install for cell in gated):
        return Verdict.INCONCLUSIVE
    return Verdict.PASS


def _faulty_builds(run: Run) -> list[BuildFinding]:
    """What was found wrong with the builds of gated cells. A baseline's faulty build fails nothing."""
    sources = {cell.source for cell in run.cells if cell.gate}
    return [finding for finding in run.findings if finding.source in sources]


def _warnings(run: Run) -> Iterator[str]:
    yield from run.warnings
    in_the_verdict = _faulty_builds(run)
    for finding in run.findings:
        if finding not in in_the_verdict:
            yield f"'{finding.source}' was not run: {finding.reason}: {finding.detail}"
    if run.shard:
        yield _ONE_SHARD.format(*run.shard)


def _damage(stored: StoredRun) -> Iterator[str]:
    for card in stored.cards:
        if card.damage:
            yield f"this run is damaged: {card.damage.what}. {_AFTER_DAMAGE[card.damage.outcome]}"


def _hint_uses(cells: Sequence[PlannedCell], by_cell: CardsByCell) -> Iterator[HintUse]:
    offered: Counter[tuple[str, str]] = Counter()
    fired: Counter[tuple[str, str]] = Counter()
    for cell in cells:
        for text, has_fired in cell.hints.items():
            offered[cell.arm, text] += len(by_cell[cell.id])
            if has_fired:
                fired[cell.arm, text] += len(by_cell[cell.id])
    for (arm, text), attempts in offered.items():
        yield HintUse(arm=arm, text=text, fired=fired[arm, text], attempts=attempts)


def _docs_cards(cells: Sequence[PlannedCell], by_cell: CardsByCell) -> list[Scorecard]:
    """The attempts that make up the docs' rates. A control that passes says nothing for the docs."""
    return [card for cell in cells if cell.expect_install for card in by_cell[cell.id]]


def _cell_summary(cell: PlannedCell, decision: Decision, cards: Sequence[Scorecard]) -> CellSummary:
    counts = rates.counts(cards)
    score, spread = rates.scores(cards)
    reasons = Counter(str(card.reason) for card in cards if card.reason)
    most_k = min(max(cell.rounds, counts.audited), _MOST_K)
    return CellSummary(
        **cell.model_dump(include=set(CellKey.model_fields)),
        verdict=decision.verdict,
        counts=counts,
        rates=rates.rates(cards),
        reasons=dict(reasons.most_common()),
        pass_k={str(k): pass_k(counts.passed, counts.audited, k) for k in range(1, most_k + 1)},
        score=score,
        score_sd=spread,
        efficiency=rates.efficiency(cards),
        course=decision.course,
        skill=skills.load_rates([cell], {cell.id: cards}),
    )


def _arm_summary(name: str, all_cells: Sequence[PlannedCell], by_cell: CardsByCell) -> ArmSummary:
    cells = [cell for cell in all_cells if cell.arm == name]
    return ArmSummary(
        name=name,
        gate=cells[0].gate,
        counts=rates.counts([card for cell in cells for card in by_cell[cell.id]]),
        rates=rates.rates(_docs_cards(cells, by_cell)),
        score=rates.overall_score(cells, by_cell),
        skill=skills.load_rates(cells, by_cell),
    )
