"""A provider's faults that a CLI outside the relay does not report."""

import pytest

from field_test.agents.cli_transcript import CliTranscript
from field_test.attempt.blame import at_end, at_timeout, outlived
from field_test.net.tunnel import Tunnel
from field_test.records.scorecard import Reason
from field_test.store.redaction import Redactor

ASK, ANSWER, HANG_UP, LEAVE = ("sent", 9000), ("received", 300), ("received", 0), ("sent", 0)


@pytest.fixture
def transcript():
    transcript = CliTranscript("cli", Redactor({}))
    transcript.begin_turn("Set it up.")
    yield transcript
    transcript.close()


def tunnel(*events):
    made = Tunnel("api.model.example:443")
    for direction, size in events:
        getattr(made, direction)(size)
    return made


def test_a_turn_in_which_the_model_never_answered_is_void_even_if_it_would_pass(transcript):
    transcript.finish()
    fault = at_end(transcript, 0, None)
    assert (fault.reason, fault.outlived) == (Reason.PROVIDER, False)


@pytest.mark.parametrize(
    ("connections", "is_lost"),
    [
        ([[ASK, ANSWER, ASK, ANSWER, HANG_UP]], True),
        ([[ASK, ANSWER, ASK, ANSWER, LEAVE, HANG_UP]], False),
        ([[ASK, ANSWER, ASK, HANG_UP], [ASK, ANSWER]], False),
        ([[ASK, ANSWER, HANG_UP], [ASK, ANSWER, HANG_UP]], False),
    ],
    ids=["cut", "the-agent-left-first", "retried", "it-hangs-up-after-every-answer"],
)
def test_a_host_that_hangs_up_in_the_last_answer_excuses_a_failure(transcript, connections, is_lost):
    transcript.tunnels = [tunnel(*events) for events in connections]
    transcript.say("Next I will")
    transcript.finish()
    assert [fault.reason for fault in outlived(transcript)] == [Reason.PROVIDER] * is_lost


@pytest.mark.parametrize(
    ("events", "reason"), [([ASK], Reason.PROVIDER), ([ASK, ANSWER, ("sent", 40)], Reason.TIMEOUT)]
)
def test_a_timeout_beside_a_command_is_the_providers_only_if_a_request_is_waiting(transcript, events, reason):
    transcript.call("1", "bash", {"command": "sleep 600"})
    transcript.tunnels = [tunnel(*events)]
    transcript.tunnels[0].asked_at -= 30
    assert at_timeout(transcript, 60).reason is reason
