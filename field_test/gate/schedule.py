"""Which attempt to launch next. It reads no clock and starts nothing, so that it can be tested by itself."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from field_test.gate import rule
from field_test.records.run import PlannedCell
from field_test.records.scorecard import Outcome, Reason, Scorecard


@dataclass(frozen=True, order=True)
class Slot:
    """Round by round, and within a round cell by cell, so that a provider's drift reaches every arm alike."""

    round: int
    position: int
    attempt: int
    cell: PlannedCell = field(compare=False)


@dataclass(frozen=True)
class Bounds:
    backoff: float = 0.0
    agent_jobs: Mapping[str, int] = field(default_factory=dict)  # by the agent's name without its model
    max_attempts: int | None = None
    max_cost: float | None = None
    fail_fast: bool = False


def _family(agent: str) -> str:
    return agent.partition(":")[0]


class Schedule:
    def __init__(self, cells: Sequence[PlannedCell], earlier: Iterable[Scorecard], bounds: Bounds) -> None:
        """`earlier` holds the scorecards of the run that is being resumed."""
        self._bounds = bounds
        self._cells = {cell.id: (position, cell) for position, cell in enumerate(cells)}
        # By cell, and by whether it is for the rounds that `extend_to` adds.
        self._pool = {
            (cell.id, added): (cell.retries, cell.added_retries)[added] for cell in cells for added in (False, True)
        }
        self._partners: dict[tuple[str, ...], list[PlannedCell]] = defaultdict(list)
        self._unfinished: Counter[tuple[str, ...]] = Counter()  # planned rounds that are queued or under way
        self._results: dict[tuple[str, ...], set[tuple[bool, bool]]] = defaultdict(set)
        self._stopped: set[str] = set()
        self._queues: dict[str, list[Slot]] = defaultdict(list)
        self._running: Counter[str] = Counter()
        self._faults_in_a_row: Counter[str] = Counter()
        self._not_before: dict[str, float] = {}
        self._launched, self._cost, self._has_failed = 0, 0.0, False
        self.stops: list[str] = []
        self._earlier: dict[tuple[str, int], list[Scorecard]] = defaultdict(list)
        for card in sorted(earlier, key=lambda card: card.attempt):
            self._earlier[card.cell, card.round].append(card)
            self._launched += 1
            self._tally(card)
        for cards in self._earlier.values():
            self._pool[self._pool_of(cards[0])] -= sum(rule.is_retried(before) for before, _ in pairwise(cards))
        for cell in cells:
            self._partners[cell.partners].append(cell)
            self._begin(cell, range(1, cell.rounds + 1))
        for partners in self._partners:
            self._extend_if_due(partners)

    def _pool_of(self, card: Scorecard) -> tuple[str, bool]:
        return card.cell, card.round > self._cells[card.cell][1].rounds

    def _begin(self, cell: PlannedCell, rounds: range) -> None:
        for round in rounds:
            if not (cards := self._earlier.get((cell.id, round), [])):
                self._queue(cell.id, round, 1)
            elif not any(card.audited for card in cards):
                # Whoever resumes has had the chance to mend a fault that is not retried, so that one is free.
                self._follow(cards[-1], is_free=not rule.is_retried(cards[-1]))

    def _queue(self, cell_id: str, round: int, attempt: int) -> None:
        position, cell = self._cells[cell_id]
        if cell_id not in self._stopped:
            heapq.heappush(self._queues[cell.agent], Slot(round, position, attempt, cell))
            self._unfinished[cell.partners] += round <= cell.rounds

    def _follow(self, card: Scorecard, is_free: bool) -> None:
        if is_free or self._pool[self._pool_of(card)] > 0:
            self._pool[self._pool_of(card)] -= not is_free
            self._queue(card.cell, card.round, card.attempt + 1)

    def _tally(self, card: Scorecard) -> None:
        _, cell = self._cells[card.cell]
        self._cost += card.usage.cost_usd or 0.0
        self._has_failed |= cell.gate and cell.is_failed_by(card)
        if cell.added_rounds and card.round <= cell.rounds and not card.infra:
            self._results[cell.partners].add((card.audited, card.outcome is Outcome.PASS))

    def _extend_if_due(self, partners: tuple[str, ...]) -> None:
        """Only the pooled results decide, never which arm had which. That keeps the test between the arms exact."""
        if not self._unfinished[partners] and len(self._results.get(partners, ())) > 1:
            del self._results[partners]
            for cell in self._partners[partners]:
                self._begin(cell, range(cell.rounds + 1, cell.rounds + cell.added_rounds + 1))

    @property
    def limit_reached(self) -> str | None:
        bounds = self._bounds
        if not any(self._queues.values()):
            return None
        if bounds.fail_fast and self._has_failed:
            return "--fail-fast: the verdict is settled"
        if bounds.max_attempts is not None and self._launched >= bounds.max_attempts:
            return f"--max-attempts {bounds.max_attempts} is reached"
        if bounds.max_cost is not None and self._cost >= bounds.max_cost:
            return f"--max-cost {bounds.max_cost:g} is reached, at ${self._cost:.4g}"
        return None

    @property
    def is_done(self) -> bool:
        return not self._running.total() and (not any(self._queues.values()) or self.limit_reached is not None)

    def take(self, now: float) -> Slot | None:
        def is_free(agent: str) -> bool:
            most = self._bounds.agent_jobs.get(_family(agent))
            return self._not_before.get(agent, now) <= now and (most is None or self._running[_family(agent)] < most)

        ready = [queue[0] for agent, queue in self._queues.items() if queue and is_free(agent)]
        if not ready or self.limit_reached:
            return None
        slot = heapq.heappop(self._queues[min(ready).cell.agent])
        self._running[_family(slot.cell.agent)] += 1
        self._launched += 1
        return slot

    def finish(self, card: Scorecard, now: float) -> None:
        _, cell = self._cells[card.cell]
        self._running[_family(cell.agent)] -= 1
        self._unfinished[cell.partners] -= card.round <= cell.rounds
        self._tally(card)
        if rule.is_retried(card):
            self._follow(card, is_free=False)
        if card.reason is None or not card.infra:
            self._faults_in_a_row[cell.agent] = 0
        elif rule.is_retried(card):
            self._faults_in_a_row[cell.agent] += 1
            faults = self._faults_in_a_row[cell.agent]
            self._not_before[cell.agent] = now + self._bounds.backoff * 2 ** min(faults - 1, rule.FAULTS_IN_A_ROW)
            if faults >= rule.FAULTS_IN_A_ROW:
                self._stop(cell, "agent", card.reason)
        elif shared := rule.RULES[card.reason].stops:
            self._stop(cell, shared, card.reason)
        self._extend_if_due(cell.partners)

    def _stop(self, cell: PlannedCell, shared: str, reason: Reason) -> None:
        name = getattr(cell, shared)
        stopped = {id for id, (_, other) in self._cells.items() if getattr(other, shared) == name}
        self._stopped |= stopped  # attempts that are still under way get no retry either
        for queue in self._queues.values():
            if len(kept := sorted(slot for slot in queue if slot.cell.id not in stopped)) < len(queue):
                queue[:] = kept
                if (message := f"{reason}: no more attempts for the {shared} '{name}'") not in self.stops:
                    self.stops.append(message)
