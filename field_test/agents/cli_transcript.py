"""What a built-in CLI's own events say of how its turn ended. Where the relay saw the calls, the wire outranks this."""

import time
from typing import ClassVar

from field_test.agents.events import EventTranscript
from field_test.reading.provider_errors import cause_in
from field_test.reading.symptoms import hint
from field_test.records.scorecard import Fault, Reason
from field_test.records.trajectory import Metrics
from field_test.relay.blame import LONGEST_WAIT, SHARE_OF_TIME
from field_test.text import last_lines


class CliTranscript(EventTranscript):
    """Looks for faults in the CLI's error events and its stderr, never in the model's text or a tool's."""

    model_tools: ClassVar[tuple[str, ...]] = ()  # tools that wait on the provider, such as a subagent
    closing_tools: ClassVar[tuple[str, ...]] = ()  # with which a model may end its turn
    failure: Fault | None = None  # the CLI has given up
    retrying: Fault | None = None  # the CLI is trying again, and nothing has come since
    _retried = 0.0  # seconds spent on calls that the CLI had to try again
    _longest_wait = 0.0  # seconds, for an answer that came at the first try
    _is_starting = True  # its own start-up is no wait on the model
    earlier = Metrics()  # the totals of the conversations before this one, which a CLI's own totals leave out

    def begin_conversation(self) -> None:
        super().begin_conversation()
        self.earlier = self.trajectory.final_metrics.model_copy()
        self.pending.clear()

    def begin_turn(self, message: str) -> None:
        self.last_event = time.monotonic()  # the pause between two turns is the gate's
        super().begin_turn(message)
        self._is_starting = True

    def on_progress(self) -> None:
        if self.retrying:
            self._retried += time.monotonic() - self.last_event
        elif not (self._is_starting or self.pending):
            self._longest_wait = max(self._longest_wait, self._silence())
        super().on_progress()
        self.retrying = None
        self._is_starting = False

    @property
    def has_a_last_answer(self) -> bool:
        """Whether the model had the last word in the turn, and not the user or a tool."""
        step = self.trajectory.steps[-1]
        if step.tool_calls and step.observation:
            return step.tool_calls[-1].function_name in self.closing_tools
        return step.source == "agent" and bool(step.message or step.tool_calls)

    def _silence(self) -> float:
        """The seconds since the last event, unless a tool has been at work since."""
        if self.newest_tool not in (None, *self.model_tools):
            return 0.0
        return time.monotonic() - self.last_event

    def classify(self, status: int | None, message: str) -> Fault:
        if status is not None and str(status) not in message:
            message = f"HTTP {status}: {message}"
        cause = cause_in(message) if status in (None, 400) else None
        reason = Reason.PROVIDER
        if status in (401, 402, 403) or cause == "no-access":
            reason = Reason.AUTH
        elif (status in (400, 404) or cause == "no-model") and not self.trajectory.final_metrics.extra.turns:
            reason = Reason.AGENT_START
        return Fault(reason=reason, detail=self.redactor.excerpt(message, 600))

    def retry(self, status: int | None, message: str) -> None:
        self.retrying = self.classify(status, message)

    def finish(self, failure: Fault | None = None) -> None:
        self.failure = failure
        self.retrying = None
        self.done_at = time.monotonic()

    def fail(self, status: int | None, message: str, *, refused: bool = False) -> None:
        """End the turn with the CLI's error. A refusal by the provider's filter counts as a reply, not a fault."""
        if refused or (status in (None, 400, 403) and cause_in(message) == "refused"):
            self.say(message)
            self.finish()
        else:
            self.finish(self.classify(status, message))

    def lose_subagent(self, message: str) -> None:
        detail = self.redactor.excerpt(f"a subagent failed: {message}", 600)
        self.subagent_fault = Fault(reason=Reason.PROVIDER, detail=detail, outlived=True)

    def provider_delay(self, timeout: float) -> Fault | None:
        if self.retrying:
            return self.retrying
        silence = self._silence()
        lost = self._retried + max(silence, self._longest_wait)
        if silence < LONGEST_WAIT and lost < timeout * SHARE_OF_TIME:
            return None
        return Fault(reason=Reason.PROVIDER, detail=f"time ran out after {lost:.0f} s of waiting on the model")

    def end_turn(self, exit_code: int | None) -> Fault | None:
        self.stdout(b"\n")  # the last line may lack its end
        if self.done_at is not None:
            return self.failure
        if self.retrying:
            return self.retrying
        errors = last_lines(self.error_output)
        reason = Reason.AGENT_START
        if self.trajectory.session_id:
            reason = Reason.PROVIDER
        elif cause_in(errors) == "no-access" and not hint(errors, "unknown-flag"):
            reason = Reason.AUTH
        return self.with_stderr(reason, f"the CLI exited {exit_code} without a result")
