"""The first step of an attempt: the agent's turns, from the prompt to its last answer."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from field_test import limits
from field_test.agents.agent import Agent, AgentRequest
from field_test.agents.transcript import Transcript
from field_test.attempt import blame, relaying
from field_test.attempt.environment import Environment
from field_test.attempt.recorders import Recorder, recorder_for
from field_test.errors import GateError, Interrupted
from field_test.records.scorecard import Fault, Reason, Usage
from field_test.records.trajectory import Effort, Metrics
from field_test.store import atomic
from field_test.store.logs import Log
from field_test.text import encode, fill, last_lines, plural

# What ends an attempt before it can be judged: a signal, the sandbox, or the disk.
CUT_SHORT = (Interrupted, GateError, OSError)


@dataclass(frozen=True)
class Replies:
    """What the user answers when the agent asks a question, for as long as work remains."""

    texts: Sequence[str]
    is_finished: Callable[[Transcript], bool]


@dataclass(frozen=True)
class Dialogue:
    """A conversation that is over. Its transcript can be read until the environment closes."""

    transcript: Transcript
    fault: Fault | None  # why the last turn ended badly
    outlived: tuple[Fault, ...]  # what the agent went on after
    usage: Usage
    exit_code: int | None
    user_turns: int  # the replies that were sent
    ended_processes: tuple[str, ...]
    notes: tuple[str, ...]
    cut_short_by: BaseException | None  # kept, not raised, so that what has been paid for is recorded

    def raise_if_cut_short(self) -> None:
        if self.cut_short_by:
            raise self.cut_short_by


def converse(
    environment: Environment,
    agent: Agent,
    request: AgentRequest,
    folder: Path,
    timeout: float,
    *,
    replies: Replies | None = None,
    agent_version: str = "unknown",
    repeat: int = 1,
) -> Dialogue:
    """Give the agent the prompt, and then each reply that it asks for. `timeout` is for all turns together.

    With `repeat`, that is done so many times, each in a new conversation, unless one ends badly.
    Whatever ends it, the prompt, the logs, the trajectory and the agent's words are in `folder` afterwards.
    """
    redactor = environment.redactor
    transcript = agent.transcript(redactor)
    environment.cleanup.callback(transcript.close)
    transcript.relay = environment.relay
    if environment.network.proxy:
        transcript.tunnels = environment.network.proxy.tunnels
    transcript.trajectory.agent.version = agent_version
    (folder / "prompt.md").write_bytes(redactor.data(encode(f"{request.persona}\n\n{request.prompt}\n")))
    cut_short_by = None
    with closing(Log(folder / "stdout.log", redactor)) as out, closing(Log(folder / "stderr.log", redactor)) as err:
        conversation = _Conversation(
            environment, agent, request, timeout, recorder_for(transcript, out, err, timeout), replies
        )
        try:
            conversation.run(repeat)
        except CUT_SHORT as error:
            cut_short_by = error
    user_turns = max(0, len(transcript.exchanges) - len(transcript.openings))
    usage = relaying.usage_of(transcript)
    _save(transcript, folder, usage, user_turns, conversation.seconds)
    return Dialogue(
        transcript=transcript,
        fault=conversation.fault,
        outlived=tuple(blame.outlived(transcript)),
        usage=usage,
        exit_code=conversation.exit_code,
        user_turns=user_turns,
        ended_processes=tuple(conversation.ended_processes),
        notes=(*conversation.notes, *_unseen(agent, transcript), *_cuts("stdout.log", out), *_cuts("stderr.log", err)),
        cut_short_by=cut_short_by,
    )


class _Conversation:
    """The turns of one agent, and how the latest of them ended."""

    def __init__(
        self,
        environment: Environment,
        agent: Agent,
        request: AgentRequest,
        timeout: float,
        recorder: Recorder,
        replies: Replies | None,
    ) -> None:
        self._environment = environment
        self._agent = agent
        self._request = replace(request, server=environment.server.entry) if environment.server else request
        self._timeout = timeout
        self._recorder = recorder
        self._transcript = recorder.transcript
        self._replies = replies
        self._unsent: list[str] = []
        self._calls_before_turn = 0
        self._caches = agent.cli.caches(environment.context.scratch) if agent.cli else {}
        self.fault: Fault | None = None
        self.exit_code: int | None = None
        self.ended_processes: list[str] = []
        self.notes: list[str] = []
        self.seconds = 0.0

    def run(self, repeat: int) -> None:
        env = self._set_up()
        for _ in range(repeat):
            if self.fault is None:
                self._hold(env)

    def _hold(self, env: dict[str, str]) -> None:
        self._transcript.begin_conversation()
        self._unsent = list(self._replies.texts) if self._replies else []
        message: str | None = self._request.prompt
        while message is not None:
            self._launch(message, env)
            message = self._next_reply()

    def _next_reply(self) -> str | None:
        """Return the user's next message, or None once the conversation is over."""
        is_asked = not self.fault and self._transcript.asks_a_question()
        if is_asked and self._unsent and self._replies and not self._replies.is_finished(self._transcript):
            return self._unsent.pop(0)
        self._unsent.clear()
        return None

    def _set_up(self) -> dict[str, str]:
        """Write the agent's files into HOME, and return its variables."""
        environment = self._environment
        relay = environment.relay
        table = self._agent.table
        configured = {name: fill(value, environment.variables) for name, value in table.env.items()}
        if relay:
            configured |= relay.env()
        setup = replace(self._agent, table=table.replace(env=configured)).setup(self._request)
        for path, content in setup.home_files.items():
            environment.workspace.write_home(path, content)
        env = {**environment.env, **setup.env, **configured}
        env |= {name: str(folder) for name, folder in self._caches.items()}
        if environment.network.front:  # the agent's own proxy or roots would keep it from the hosts that we answer
            env = environment.network.over(env, environment.workspace)
        if relay is None:
            return env
        env = {**relaying.as_if_direct(relay.route), **env}
        if environment.network.proxy is None:  # the gate's own proxy knows the relay
            env |= relaying.past_the_proxy(env)
        return relaying.without_keys(env, relay.route.keys, relay.env())

    def _launch(self, message: str, env: dict[str, str]) -> None:
        request = self._request
        if request.budget and self._agent.keeps_a_budget:  # it counts afresh in each launch
            spent = relaying.usage_of(self._transcript).cost_usd or 0.0
            if spent >= request.budget:
                self.fault = Fault(
                    reason=Reason.OVER_BUDGET, detail=f"the attempt had cost ${spent:.4f} before a reply"
                )
                return
            request = replace(request, budget=request.budget - spent)
        self._begin_turn(message)
        launch = self._agent.launch(request, self._transcript)
        readable = [*self._agent.readable(), *self._caches.values()]
        run = partial(self._environment.run, launch.argv, terminal=launch.terminal, env=env, readable=readable)
        project = self._environment.workspace.project
        result = self._recorder.record(run, launch.stdin, self._timeout - self.seconds, project, self._between_turns)
        self.seconds += result.seconds
        self.exit_code = result.exit_code
        self.ended_processes += [self._environment.redactor.excerpt(line) for line in result.ended]
        self._end_turn(result.exit_code)
        if result.over_limit:
            self.fault = Fault(reason=Reason.OVER_LIMIT, detail=f"the attempt {result.over_limit}")
        if not result.started:
            detail = f"the sandbox did not start: {last_lines(self._transcript.error_output)}"
            self.fault = Fault(reason=Reason.SETUP, detail=detail)
        elif result.exit_code is None and self.fault is None:
            self.notes.append("the agent gave its result and did not exit, so it was ended")

    def _between_turns(self) -> str | None:
        """For an agent that stays: end its turn, and begin the next if there is a reply. Return that reply."""
        self._end_turn(None)
        reply = self._next_reply()
        if reply is not None:
            self._begin_turn(reply)
        return reply

    def _begin_turn(self, message: str) -> None:
        relay = self._environment.relay
        self._calls_before_turn = len(relay.calls()) if relay else 0
        self._transcript.begin_turn(message)

    def _end_turn(self, exit_code: int | None) -> None:
        self.fault = blame.at_end(self._transcript, exit_code, self._recorder.ended_for)
        relaying.add_what_the_relay_saw(self._transcript)
        if self._agent.table.provider:
            relaying.take_the_models_words(self._transcript, self._calls_before_turn)


def _save(transcript: Transcript, folder: Path, usage: Usage, user_turns: int, seconds: float) -> None:
    """Write trajectory.json, and the agent's own words as report.md."""
    trajectory = transcript.trajectory
    trajectory.final_metrics = Metrics(
        total_prompt_tokens=usage.input_tokens,
        total_completion_tokens=usage.output_tokens,
        total_cached_tokens=usage.cached_tokens,
        total_cost_usd=usage.cost_usd,
        total_steps=len(trajectory.steps),
        extra=Effort(turns=usage.turns, user_turns=user_turns, seconds=round(seconds, 3)),
    )
    document = transcript.redactor.record(trajectory.model_dump(exclude_none=True))
    atomic.write(folder / "trajectory.json", atomic.as_json(document))
    words = transcript.replies.excerpt(0, limits.LOG_TAIL, transcript.redactor).strip()
    if words:
        words += "\n"
    (folder / "report.md").write_bytes(encode(words))


def _unseen(agent: Agent, transcript: Transcript) -> list[str]:
    """Return notes on what could not be read of the agent's events and of its calls."""
    notes = []
    if transcript.unread_events:
        notes.append(f"{plural(transcript.unread_events, 'event')} of the agent's CLI could not be read")
    if transcript.relay:
        notes += relaying.notes_of(transcript.relay, agent)
    return notes


def _cuts(name: str, log: Log) -> list[str]:
    if not log.cut:
        return []
    return [f"{name} keeps its head and tail; {limits.size(log.cut)} were cut"]
