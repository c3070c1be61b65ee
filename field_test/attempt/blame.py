"""Whose fault it is that a conversation went badly: by the calls through the relay, or else by the agent's output."""

import signal
from collections.abc import Sequence
from typing import TypeGuard

from field_test.agents.cli_transcript import CliTranscript
from field_test.agents.transcript import Transcript
from field_test.attempt import direct
from field_test.records.model_call import ModelCall, Role
from field_test.records.scorecard import Fault, Reason
from field_test.relay import blame as wire
from field_test.relay.route import is_local

# The signals that come from another process, by the status that a shell gives. A crash is the agent's own.
_KILLED = {128 + number: number.name for number in (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGINT)}


def reason_to_stop(transcript: Transcript) -> Fault | None:
    """Say why to end the agent now, if it is out of money or its retries are of no use."""
    if transcript.relay is None:
        return None
    spent = transcript.relay.over_budget()
    if spent:
        return Fault(reason=Reason.OVER_BUDGET, detail=spent)
    return wire.hopeless(transcript.relay.calls())


def at_timeout(transcript: Transcript, timeout: float) -> Fault | None:
    """Return whose fault a timeout is. Call it before the agent is ended, since what it prints then may mislead."""
    if transcript.done_at is not None:
        return None
    calls = _conversation(transcript)
    if calls and transcript.relay:
        delay = wire.blame_for_timeout(
            calls, timeout, transcript.relay.journal.elapsed(), is_local(transcript.relay.route.url)
        )
    else:
        delay = transcript.provider_delay(timeout)
    if delay is None and _is_direct(transcript):
        delay = direct.unanswered_at_timeout(transcript, timeout)
    return delay or Fault(reason=Reason.TIMEOUT, detail=f"the agent was still at work after {timeout:g} s")


def at_end(transcript: Transcript, exit_code: int | None, ended_for: Fault | None) -> Fault | None:
    """Say why a turn ended badly, if it did. `ended_for` is the reason for which the gate ended it, if any."""
    reported = transcript.end_turn(exit_code)
    if reported is None and _is_direct(transcript):
        reported = direct.never_answered(transcript)
    if exit_code in _KILLED and transcript.done_at is None:
        detail = f"the agent was ended from outside, by {_KILLED[exit_code]}"
        reported = Fault(reason=Reason.WORKER_LOST, detail=detail)
    return reason_to_stop(transcript) or ended_for or weigh(reported, _conversation(transcript))


def weigh(reported: Fault | None, calls: Sequence[ModelCall]) -> Fault | None:
    """Correct the agent's own report of its end with the relay's record of the calls."""
    for fault in wire.blame(calls):
        if not fault.outlived:
            return fault
    if reported is None:
        return None
    own_calls = [call for call in calls if call.role is Role.MAIN]
    if reported.reason in (Reason.PROVIDER, Reason.AUTH, Reason.AGENT_START) and own_calls and own_calls[-1].refused:
        return None  # a CLI may word the model's refusal as an error of the API
    return wire.blame_for_exit(calls) or reported


def outlived(transcript: Transcript) -> list[Fault]:
    """List the faults that the agent went on after: a subagent that was lost, and approvals that it never got."""
    calls = _conversation(transcript)
    faults = []
    if calls:
        faults += wire.setbacks(calls)
    elif transcript.subagent_fault:
        faults.append(transcript.subagent_fault)
    for target, words in list(transcript.denials.items())[:1]:
        detail = transcript.redactor.excerpt(f"the agent's CLI wanted an approval for `{target}`: {words}", 600)
        faults.append(Fault(reason=Reason.DENIED, detail=detail, outlived=True))
    if _is_direct(transcript) and (lost := direct.last_answer_lost(transcript)):
        faults.append(lost)
    return faults


def _is_direct(transcript: Transcript) -> TypeGuard[CliTranscript]:
    return isinstance(transcript, CliTranscript) and not (transcript.relay and transcript.relay.calls())


def _conversation(transcript: Transcript) -> Sequence[ModelCall]:
    """Return the calls through the relay, unless the agent's conversation is not among them."""
    if transcript.relay is None:
        return ()
    calls = transcript.relay.calls()
    if not wire.has_conversation(calls):
        return ()
    return calls
