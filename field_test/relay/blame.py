"""Whether the provider is to blame for an attempt, as pure functions of its calls."""

from collections.abc import Sequence

from field_test.records.model_call import Cause, Ending, ModelCall, Role
from field_test.records.scorecard import Fault, Reason

LONGEST_WAIT = 120.0  # seconds
SHARE_OF_TIME = 1 / 4
MOST_OF_TIME = 1 / 2
STALL = 5.0  # seconds of silence, after which an agent that hangs up and fails did so for want of an answer
MOST_DENIALS = 3  # one may be a key that is about to be refreshed; past that, a CLI would retry for minutes
MOST_CUTS = 5  # opencode would ask again without a pause, and without end

_UNFINISHED = (Ending.AGENT_CLOSED, Ending.GATE_CLOSED, Ending.OPEN)
_BAD_REQUEST = (400, 404, 422)


def has_conversation(calls: Sequence[ModelCall]) -> bool:
    """Say whether the agent's conversation went through the relay, so that the wire can assign blame."""
    return any(call.role is Role.MAIN for call in calls)


def blame(calls: Sequence[ModelCall]) -> list[Fault]:
    """List the provider's faults: that of the conversation's last call, and then those that the agent outlived."""
    main = _main(calls)
    fault = _fault_at_end(main)
    if fault is None:
        return setbacks(calls)
    return [fault, *setbacks(calls)]


def setbacks(calls: Sequence[ModelCall]) -> list[Fault]:
    """Return a fault if the provider ended a subagent's conversation, or an earlier one of the agent's."""
    main = _main(calls)
    for conversation in _conversations(calls):
        if main and conversation[-1] is main[-1]:
            continue
        fault = _fault_at_end(conversation)
        if fault:
            whose = "a subagent" if conversation[-1].role is Role.SUBAGENT else "an earlier conversation"
            return [Fault(reason=Reason.PROVIDER, detail=f"{whose} failed: {fault.detail}", outlived=True)]
        if conversation[-1].ending is Ending.AGENT_CLOSED and conversation[-1].silence > LONGEST_WAIT:
            return [Fault(reason=Reason.PROVIDER, detail=_gave_up(conversation[-1]), outlived=True)]
    return []


def blame_for_exit(calls: Sequence[ModelCall]) -> Fault | None:
    """Return a provider fault if the agent exited badly after a stalled call, a malformed answer or an outage."""
    main = _main(calls)
    if not main:
        return None
    last = main[-1]
    if last.ending in _UNFINISHED and last.silence >= STALL:
        return Fault(reason=Reason.PROVIDER, detail=_gave_up(last))
    if last.malformed:
        return Fault(reason=Reason.PROVIDER, detail="part of the model's last answer was not JSON")
    awaited = _awaited_side_calls(calls)
    if awaited and awaited[-1].ending in _UNFINISHED and awaited[-1].silence > LONGEST_WAIT:
        return Fault(reason=Reason.PROVIDER, detail=_gave_up(awaited[-1]))
    fault = _fault_at_end(awaited, was_answered=True)
    if fault and fault.reason is Reason.PROVIDER:
        return fault
    return None


def blame_for_timeout(calls: Sequence[ModelCall], timeout: float, now: float, is_local: bool = False) -> Fault | None:
    """Blame the provider for a timeout, or return None. `now` is on the clock of the calls' `offset`.

    It is to blame if the agent was retrying, or had waited for the last two minutes; if the waits together took half
    of the time limit, or the retries and the longest wait a quarter. A model that `is_local` is as slow as this
    machine, so any wait that is under way counts. Only the calls of the last `timeout` seconds do.
    """
    recent = [call for call in calls if call.role is not Role.SIDE and _end(call) >= now - timeout]
    main = _main(recent)
    for conversation in _conversations(recent):
        has_moved_on = bool(main) and main[-1].offset > _end(conversation[-1])
        fault = _fault_at_end(conversation, was_answered=True)
        if fault and not has_moved_on:
            return fault
    waiting = max((call.seconds for call in recent if call.ending is Ending.OPEN), default=0.0)
    lost = _seconds_lost(recent)
    awaited = _awaited_side_calls(calls)
    if awaited and _end(awaited[-1]) - awaited[0].offset > LONGEST_WAIT:
        return Fault(
            reason=Reason.PROVIDER, detail="time ran out while the agent waited on a side call, such as a summary"
        )
    waited = _covered([(call.offset, _end(call)) for call in recent])
    is_waiting = any(call.ending is Ending.OPEN for call in recent)
    if waiting > LONGEST_WAIT or lost > timeout * SHARE_OF_TIME or waited > timeout * MOST_OF_TIME:
        return out_of_time(max(lost, waited))
    if is_local and is_waiting:
        return out_of_time(waited)
    return None


def out_of_time(waited: float) -> Fault:
    """Return the fault of an attempt whose time went on waiting for the model."""
    detail = f"time ran out after {waited:.0f} s of waiting on the model. If it is always so slow, set a longer timeout"
    return Fault(reason=Reason.PROVIDER, detail=detail)


def hopeless(calls: Sequence[ModelCall]) -> Fault | None:
    """Return a fault if the conversation's last calls show that waiting for the agent's retries is of no use."""
    main = _main(calls)
    faults = [_fault_of(call, was_answered=True) for call in main[-MOST_DENIALS:]]
    if sum(fault is not None and fault.reason is Reason.AUTH for fault in faults) == MOST_DENIALS:
        return faults[-1]
    if sum(call.ending is Ending.CUT for call in main[-MOST_CUTS:]) == MOST_CUTS:
        return Fault(reason=Reason.PROVIDER, detail=f"the model's answer broke off {MOST_CUTS} times in a row")
    return None


def _main(calls: Sequence[ModelCall]) -> list[ModelCall]:
    return [call for call in calls if call.role is Role.MAIN]


def _awaited_side_calls(calls: Sequence[ModelCall]) -> list[ModelCall]:
    """List the side calls since any model's last answer, if they began once the conversations had fallen silent.

    No others count. The agent may have been unable to go on without these, as when it needs a summary.
    """
    silent_since = max((_end(call) for call in calls if call.role is not Role.SIDE), default=0.0)
    awaited: list[ModelCall] = []
    for call in calls:
        if call.complete:
            awaited.clear()
        elif call.role is Role.SIDE and call.wire and call.offset > silent_since:
            awaited.append(call)
    return awaited


def _conversations(calls: Sequence[ModelCall]) -> list[list[ModelCall]]:
    grouped: dict[int | None, list[ModelCall]] = {}
    for call in calls:
        if call.role is not Role.SIDE:
            grouped.setdefault(call.conversation, []).append(call)
    return list(grouped.values())


def _end(call: ModelCall) -> float:
    return call.offset + call.seconds


def _gave_up(call: ModelCall) -> str:
    return f"the agent gave up after {call.silence:.0f} s without a word from the model"


def _fault_at_end(calls: Sequence[ModelCall], was_answered: bool = False) -> Fault | None:
    """Judge the last call that says anything of the provider. One that was closed before any answer says nothing."""
    was_answered = was_answered or any(call.complete for call in calls)
    for call in reversed(calls):
        if call.ending not in _UNFINISHED or call.status is not None:
            return _fault_of(call, was_answered)
    return None


def _fault_of(call: ModelCall, was_answered: bool) -> Fault | None:
    if call.ending is Ending.UNREACHABLE:
        return Fault(reason=Reason.PROVIDER, detail=f"cannot reach the provider: {call.error}")
    if call.ending is Ending.CUT:
        return Fault(reason=Reason.PROVIDER, detail=f"the model's answer broke off: {call.error}")
    if call.ending is not Ending.ERROR:
        return None
    status, error = call.status or 200, call.error or ""
    reason = _reason_for(status, call.cause, was_answered)
    if reason is None:
        return None
    if status < 300:
        return Fault(reason=reason, detail=f"the model's answer ended in an error: {error}")
    return Fault(reason=reason, detail=f"HTTP {status}: {error}".removesuffix(": "))


def _reason_for(status: int, cause: Cause | None, was_answered: bool) -> Reason | None:
    """Say whose fault an error is. None is the agent's: it was refused, or its conversation grew too long."""
    if cause is Cause.NO_MODEL and not was_answered:  # some gateways say so with a 503
        return Reason.AGENT_START
    if status >= 500 or (status == 429 and cause is not Cause.NO_ACCESS):  # OpenAI's spent budget is a 429
        return Reason.PROVIDER
    if status in (401, 402):
        return Reason.AUTH
    if 300 <= status < 400:
        return Reason.SETUP
    if cause is Cause.REFUSED:
        return None
    if status == 403 or cause is Cause.NO_ACCESS:
        return Reason.AUTH
    if status == 413 or cause is Cause.TOO_LONG:
        return None if was_answered else Reason.AGENT_START
    if status in _BAD_REQUEST and cause is None and not was_answered:  # a setting that the model does not take, say
        return Reason.AGENT_START
    return Reason.PROVIDER


def _seconds_lost(calls: Sequence[ModelCall]) -> float:
    """Measure the retries and the longest wait. Time that parallel subagents lost together counts once."""
    retries = []
    waits = []
    for conversation in _conversations(calls):
        for call, following in zip(conversation, [*conversation[1:], None], strict=True):
            has_failed = _fault_of(call, was_answered=True) is not None
            was_abandoned = call.ending is Ending.AGENT_CLOSED and call.silence >= STALL
            if not (has_failed or was_abandoned):
                waits.append((call.offset, _end(call)))
            elif following is None:
                retries.append((call.offset, _end(call)))
            else:
                retries.append((call.offset, max(_end(call), following.offset)))
    longest = sorted(waits, key=lambda wait: wait[1] - wait[0])[-1:]
    return _covered([*retries, *longest])


def _covered(spans: Sequence[tuple[float, float]]) -> float:
    """Add up spans of time, each a start and an end. Where two overlap, that counts once."""
    seconds = 0.0
    counted_until = 0.0
    for start, end in sorted(spans):
        seconds += max(0.0, end - max(start, counted_until))
        counted_until = max(counted_until, end)
    return seconds
