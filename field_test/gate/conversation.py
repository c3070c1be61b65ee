"""An agent's turns, from the prompt to its last answer, with its output kept as it comes."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from field_test import limits
from field_test.agents.agent import Agent, Brief
from field_test.gate.stage import Stage
from field_test.records.scorecard import Fault, Reason
from field_test.sandbox.process import Listener
from field_test.store import atomic
from field_test.store.logs import Log
from field_test.text import encode, fill, last_lines


class Conversation(Listener):
    """Whatever ends it, the logs, the trajectory and the agent's words so far are in `folder` afterwards."""

    def __init__(self, stage: Stage, agent: Agent, brief: Brief, folder: Path, version: str) -> None:
        self._stage, self._agent, self._brief, self._folder = stage, agent, brief, folder
        self._redactor = stage.site.redactor
        self.transcript = agent.transcript(self._redactor)
        self.transcript.trajectory.agent.version = version
        self.fault: Fault | None = None
        self.exit_code: int | None = None
        self.ended: list[str] = []
        self.notes: list[str] = []
        self.seconds = self._timeout = 0.0

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.callback(self.transcript.close)
            self._out = Log(self._folder / "stdout.log", self._redactor)
            stack.callback(self._out.close)
            self._err = Log(self._folder / "stderr.log", self._redactor)
            stack.callback(self._err.close)
            (self._folder / "prompt.md").write_bytes(
                self._redactor.data(encode(f"{self._brief.persona}\n\n{self._brief.prompt}\n"))
            )
            stack.callback(self._store)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()
        logs = (("stdout", self._out), ("stderr", self._err))
        self.notes += [
            f"{name}.log keeps its head and tail; {limits.size(log.cut)} were cut" for name, log in logs if log.cut
        ]

    def stdout(self, data: bytes) -> bytes | None:
        self._out.write(data)
        return self.transcript.stdout(data)

    def stderr(self, data: bytes) -> None:
        self._err.write(data)
        self.transcript.stderr(data)

    def tick(self) -> bool:
        return self.transcript.should_end()

    def time_up(self, youngest: float) -> None:
        self.transcript.time_up(self._timeout, youngest)

    @property
    def user_turns(self) -> int:
        """The scripted replies that were sent."""
        return max(0, len(self.transcript.exchanges) - 1)

    def hold(self, timeout: float, replies: Sequence[str], is_finished: Callable[[], bool]) -> None:
        """`timeout` is for all turns together. A reply follows only a question, and only while work remains."""
        setup, self._timeout = self._agent.setup(self._brief), timeout
        for path, content in setup.home_files.items():
            self._stage.workspace.write_home(path, content)
        own = {name: fill(value, self._stage.variables) for name, value in self._agent.table.env.items()}
        for number, message in enumerate((self._brief.prompt, *replies)):
            if number and (self.fault or not self.transcript.asks_a_question() or is_finished()):
                return
            self._turn(message, {**setup.env, **own})

    def _turn(self, message: str, env: dict[str, str]) -> None:
        self.transcript.begin_turn(message)
        launch = self._agent.launch(self._brief, self.transcript)
        ending = self._stage.run(
            launch.argv,
            self,
            self._timeout - self.seconds,
            stdin=encode(launch.stdin),
            terminal=launch.terminal,
            env=env,
            readable=self._agent.readable(),
        )
        self.seconds += ending.seconds
        self.exit_code = ending.exit_code
        self.ended += [self._redactor.excerpt(line) for line in ending.ended]
        self.fault = self.transcript.end_turn(ending)
        if not ending.started:
            self.fault = Fault(
                reason=Reason.SETUP, detail=f"the sandbox did not start: {last_lines(self.transcript.error_output)}"
            )
        elif ending.exit_code is None and self.fault is None:
            self.notes.append("the agent gave its result and did not exit, so it was ended")

    def _store(self) -> None:
        trajectory = self.transcript.trajectory
        trajectory.final_metrics.total_steps = len(trajectory.steps)
        trajectory.final_metrics.extra.user_turns = self.user_turns
        trajectory.final_metrics.extra.seconds = round(self.seconds, 3)
        document = trajectory.model_dump(exclude_none=True)
        atomic.write(self._folder / "trajectory.json", atomic.as_json(self._redactor.record(document)))
        words = self.transcript.said.excerpt(0, limits.LOG_TAIL, self._redactor).strip()
        (self._folder / "report.md").write_bytes(encode(f"{words}\n" if words else ""))
