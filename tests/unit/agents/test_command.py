"""Reading what a plain command prints, through a pipe or on a terminal."""

import pytest

from field_test.agents.command import PlainTranscript, TerminalTranscript
from field_test.agents.transcript import EXIT_GRACE
from field_test.config.agent import AgentTable
from field_test.store.redaction import Redactor


@pytest.fixture
def plain():
    transcript = PlainTranscript("mine", Redactor({}))
    transcript.begin_turn("Go.")
    yield transcript
    transcript.close()


@pytest.fixture
def screen():
    table = AgentTable(command="tui {{prompt}}", pty=True, done="Goodbye", answers={r"Go on\?": "y"})
    transcript = TerminalTranscript("tui", Redactor({}), table)
    transcript.begin_turn("Go.")
    yield transcript
    transcript.close()


@pytest.mark.parametrize(
    ("says", "asks"),
    [("Shall I?", True), ("Done.", False), ("No. See https://example.com/?a=1 and `x ? y`.", False)],
)
def test_only_a_question_in_prose_asks_for_a_reply(plain, says, asks):
    plain.stdout(says.encode())
    plain.end_turn(0)
    assert plain.asks_a_question() is asks


@pytest.mark.parametrize(("exit_code", "reason"), [(3, "agent-exit"), (75, "provider")])
def test_what_an_exit_code_means(plain, exit_code, reason):
    assert plain.end_turn(exit_code).reason == reason


def test_a_question_on_the_screen_is_answered_once_through_its_escapes(screen):
    assert [screen.stdout(part) for part in (b"Go \x1b[", b"1mon?\x1b[0m ", b"more")] == [b"", b"y\r", b""]


def test_an_agent_that_has_said_it_is_done_gets_a_while_to_exit(screen):
    screen.stdout(b"Goodbye")
    assert not screen.should_end()


def test_after_that_while_it_is_ended_and_not_blamed(screen):
    screen.stdout(b"Goodbye")
    screen.done_at -= EXIT_GRACE + 1
    assert screen.should_end()
    assert screen.end_turn(None) is None
