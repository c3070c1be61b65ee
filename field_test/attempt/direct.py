"""A provider's faults that a CLI outside the relay keeps to itself, as its trajectory and its connections show them."""

import time

from field_test.agents.cli_transcript import CliTranscript
from field_test.net.tunnel import Tunnel
from field_test.records.scorecard import Fault, Reason
from field_test.relay.blame import LONGEST_WAIT, SHARE_OF_TIME, out_of_time


def unanswered_at_timeout(transcript: CliTranscript, timeout: float) -> Fault | None:
    """Blame the provider if its last request has long had no answer, whatever else the agent had under way."""
    last = _last_asked(transcript)
    waited = time.monotonic() - last.asked_at if last and last.is_waiting else 0.0
    return out_of_time(waited) if waited > min(LONGEST_WAIT, timeout * SHARE_OF_TIME) else None


def never_answered(transcript: CliTranscript) -> Fault | None:
    """Blame the provider if a turn has ended, and nothing in the whole attempt came from the model."""
    if transcript.has_answered:
        return None
    return Fault(reason=Reason.PROVIDER, detail="the agent's model never answered")


def last_answer_lost(transcript: CliTranscript) -> Fault | None:
    """Blame the provider if a turn that the CLI calls whole has no last answer, or the provider hung up in that."""
    if transcript.done_at is None or transcript.failure:
        return None
    if not transcript.has_a_last_answer:
        return Fault(reason=Reason.PROVIDER, detail="the agent's turn ended with no answer of its model", outlived=True)
    last = _last_asked(transcript)
    keeps_connections = any(tunnel.requests > 1 for tunnel in transcript.tunnels)  # or it hangs up after every answer
    if last and last.lost_at and last.lost_at < transcript.done_at and keeps_connections:
        return Fault(reason=Reason.PROVIDER, detail=f"{last.address} hung up in the last answer", outlived=True)
    return None


def _last_asked(transcript: CliTranscript) -> Tunnel | None:
    asked = [tunnel for tunnel in transcript.tunnels if tunnel.requests]
    return max(asked, key=lambda tunnel: tunnel.asked_at, default=None)
