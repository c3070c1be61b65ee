"""Listening to an agent's process: its output goes to the logs and the transcript, and it is ended when it must be."""

import math
import time
from collections.abc import Callable
from pathlib import Path

from field_test.agents.acp.transcript import AcpTranscript
from field_test.agents.transcript import Transcript
from field_test.attempt import blame
from field_test.records.scorecard import Fault
from field_test.sandbox.process import Listener, ProcessResult
from field_test.store.logs import Log
from field_test.text import encode

_CANCEL_GRACE = 3.0  # seconds for an agent to answer `session/cancel`

RunProcess = Callable[..., ProcessResult]  # `Environment.run`, which still wants a listener, a time limit and stdin
NextReply = Callable[[], str | None]


class Recorder(Listener):
    """For an agent that is launched afresh for each turn."""

    def __init__(self, transcript: Transcript, out: Log, err: Log, timeout: float) -> None:
        self.transcript = transcript
        self._out = out
        self._err = err
        self._timeout = timeout
        self.ended_for: Fault | None = None  # kept, as a call that a dying agent begins would hide it

    def record(
        self, run: RunProcess, message: str, seconds: float, project: Path, next_reply: NextReply
    ) -> ProcessResult:
        return run(self, seconds, stdin=encode(message))

    def stdout(self, data: bytes) -> bytes | None:
        self._out.write(data)
        return self.transcript.stdout(data)

    def stderr(self, data: bytes) -> None:
        self._err.write(data)
        self.transcript.stderr(data)

    def tick(self) -> bool:
        self.ended_for = blame.reason_to_stop(self.transcript)
        return self.transcript.should_end() or self.ended_for is not None

    def time_up(self) -> None:
        self.ended_for = blame.at_timeout(self.transcript, self._timeout)


class AcpRecorder(Recorder):
    """For an agent that stays between its turns. It keeps the time itself, and cancels a turn before it ends one."""

    transcript: AcpTranscript

    def record(
        self, run: RunProcess, message: str, seconds: float, project: Path, next_reply: NextReply
    ) -> ProcessResult:
        self._client = self.transcript.connect(project)
        self._next_reply = next_reply
        self._is_last_turn = False
        self._deadline = time.monotonic() + seconds
        self.transcript.send(message)
        return run(self, math.inf, stdin=self._client.agents_input)

    def tick(self) -> bool:
        self.transcript.step()
        has_answered = self.transcript.done_at is not None
        if self.ended_for:
            return has_answered or time.monotonic() > self._deadline
        if self._is_last_turn:
            return self.transcript.should_end() or time.monotonic() > self._deadline
        if has_answered:
            self._reply_or_hang_up()
            return False
        self.ended_for = blame.reason_to_stop(self.transcript)
        if self.ended_for is None and time.monotonic() > self._deadline:
            self.time_up()
        if self.ended_for:
            self._client.cancel()
            self._deadline = time.monotonic() + _CANCEL_GRACE
        return False

    def _reply_or_hang_up(self) -> None:
        paused = time.monotonic()
        reply = self._next_reply()
        self._deadline += time.monotonic() - paused  # the checks between two turns are the gate's time
        if reply is None:
            self._is_last_turn = True
            self._client.hang_up()
        else:
            self.transcript.send(reply)


def recorder_for(transcript: Transcript, out: Log, err: Log, timeout: float) -> Recorder:
    kind = AcpRecorder if isinstance(transcript, AcpTranscript) else Recorder
    return kind(transcript, out, err, timeout)
