"""An agent's output as it arrives, turned into a trajectory."""

import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Literal

from field_test import limits
from field_test.reading.agent_words import asks_a_question
from field_test.records.scorecard import Fault, Reason
from field_test.records.trajectory import AgentInfo, Trajectory, TrajectoryStep
from field_test.store.logs import Spool
from field_test.store.redaction import Redactor
from field_test.store.runs import now
from field_test.text import encode, last_lines

if TYPE_CHECKING:
    from field_test.net.tunnel import Tunnel
    from field_test.relay.server import Relay

EXIT_GRACE = 5.0  # for an agent that has given its result and does not exit
_TEMPORARY_FAILURE = 75


class Transcript:
    """All that an agent said and did in one attempt.

    The trajectory is redacted and capped, for keeping. `replies` and `tool_output` are whole and raw, for judging.
    """

    def __init__(self, name: str, redactor: Redactor) -> None:
        self.trajectory = Trajectory(agent=AgentInfo(name=name, version="unknown"))
        self.redactor = redactor
        self.replies = Spool()  # its messages to the user
        self.tool_output = Spool()  # what its tools put before it
        self.exchanges: list[tuple[str, str]] = []  # each user message, and the answer to it so far
        self.openings: list[int] = []  # the place in `exchanges` of each conversation's prompt
        self.has_ended_well = False  # in some turn
        self.relay: Relay | None = None
        self.tunnels: Sequence[Tunnel] = ()  # its connections to the outside, where the network is closed
        self.saw_every_request = False  # the relay read all that was sent to the model
        self.has_own_trajectory = True  # or else the relay's takes its place
        self.has_tool_calls = True  # whether the trajectory would show one, had one been made
        self.has_commands = True  # whether it would show a shell command as one
        self.replies_are_known = True
        self.done_at: float | None = None
        self.has_background_work = False
        self.subagent_fault: Fault | None = None
        self.denials: dict[str, str] = {}  # what wanted an approval and has not succeeded since, with the CLI's words
        self.unread_events = 0
        self._errors = bytearray()

    def close(self) -> None:
        self.replies.close()
        self.tool_output.close()

    def shown(self) -> Iterator[str]:
        """The text that reached the agent's model, in overlapping pieces. Without the relay, its tools' output."""
        if self.relay:
            yield from self.relay.journal.shown()
        if not self.saw_every_request:
            yield from self.tool_output.pieces()

    def shown_aside(self) -> Iterator[str]:
        """The text that reached a model in side calls, such as a page that was only summarised."""
        if self.relay:
            yield from self.relay.journal.shown_aside()

    def add_step(self, source: Literal["user", "agent"], message: str = "") -> TrajectoryStep:
        step = TrajectoryStep(step_id=len(self.trajectory.steps) + 1, timestamp=now(), source=source, message=message)
        self.trajectory.steps.append(step)
        return step

    @property
    def has_answered(self) -> bool:
        """Whether its model has answered. Without the relay, any output or an exit 0 counts as an answer."""
        if self.relay and self.relay.calls():
            return any(call.complete for call in self.relay.calls())
        steps = [step for step in self.trajectory.steps if step.source == "agent"]
        return self.has_ended_well or any(step.message or step.tool_calls for step in steps)

    def begin_conversation(self) -> None:
        """Have the next turn start afresh, with no memory of the earlier ones."""
        self.openings.append(len(self.exchanges))
        self.trajectory.session_id = None

    def begin_turn(self, message: str) -> None:
        self.add_step("user", self.redactor.excerpt(message, limits.TEXT_FILE))
        self.exchanges.append((message, ""))
        self.done_at = None
        self._errors.clear()

    def set_answer(self, answer: str) -> None:
        self.exchanges[-1] = (self.exchanges[-1][0], answer)

    def replace_replies(self, answers: Sequence[str]) -> None:
        """Take these as all of its messages to the user. `tool_output` stays as it is."""
        if self.replies is not self.tool_output:
            self.replies.close()
        self.replies = Spool()
        self.replies.write(encode("\n".join(answers)))

    def asks_a_question(self) -> bool:
        return asks_a_question(self.exchanges[-1][1][-20_000:])

    def stdout(self, data: bytes) -> bytes | None:
        """Take in more output. On a terminal, what this returns is typed back."""
        raise NotImplementedError

    def stderr(self, data: bytes) -> None:
        self._errors += data
        del self._errors[: -limits.MB]

    @property
    def error_output(self) -> str:
        return self.redactor.data(bytes(self._errors)).decode("utf-8", "replace")

    def should_end(self) -> bool:
        if self.done_at is None or self.has_background_work:
            return False
        return time.monotonic() - self.done_at > EXIT_GRACE

    def provider_delay(self, timeout: float) -> Fault | None:
        """At the time limit, say whether the agent's own output shows that the provider is holding it up."""
        return None

    def end_turn(self, exit_code: int | None) -> Fault | None:
        """Say why the turn ended badly, if it did. For a plain command, the exit code is all there is to go by."""
        if not exit_code:
            self.has_ended_well |= exit_code == 0
            return None
        if exit_code == _TEMPORARY_FAILURE:
            return self.with_stderr(Reason.PROVIDER, "the command reported a temporary failure (exit 75)")
        if exit_code in (126, 127):
            return self.with_stderr(Reason.AGENT_START, f"the shell could not start a command (exit {exit_code})")
        return self.with_stderr(Reason.AGENT_EXIT, f"the agent's command exited {exit_code}")

    def with_stderr(self, reason: Reason, detail: str) -> Fault:
        return Fault(reason=reason, detail=f"{detail}\n{last_lines(self.error_output)}".strip())
