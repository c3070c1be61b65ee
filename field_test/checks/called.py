"""The agent called a tool, or ran a command."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from pydantic import model_validator

from field_test.agents.agent import Agent
from field_test.checks.check import Broken, CheckContext, CheckOutcome, Needs, TextCheck
from field_test.config.values import Count, Name
from field_test.ecosystems.needs import strings_in
from field_test.reading.shell import Invocation, invocations, is_shown_to_work, links
from field_test.records.mcp import CallOutcome
from field_test.records.scorecard import CheckResult
from field_test.records.trajectory import ToolCall
from field_test.subjects import withheld
from field_test.text import fill, plural, suggestion

_OWN = "agent:"  # before a name, says that the tool is the agent's own
# The tools of the agents that we know, in lower case. Beside an [mcp] table, any other name must be the server's.
_AGENTS_TOOLS = frozenset(
    "bash read edit write glob grep notebookedit webfetch websearch skill agent task todowrite "  # noqa: SIM905
    "command_execution file_change web_search apply_patch run_shell_command read_file write_file replace grep_search "
    "list_directory web_fetch google_web_search invoke_agent activate_skill execute fetch shell".split()
)
_WORKED: dict[CallOutcome, bool | None] = {"ok": True, "unread": None}


@dataclass(frozen=True)
class _SeenCall:
    arguments: object
    worked: bool | None  # None where nothing shows
    result: str


class CalledCheck(TextCheck):
    """The agent called an MCP tool or one of its own, or ran a command. Text is looked for in the arguments."""

    tool: Name | None = None
    command: Name | None = None
    count: Count | None = None
    succeeded: bool | None = None  # by default true, except in a check that forbids the call

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if (self.tool is None) == (self.command is None):
            raise ValueError("give either 'tool' or 'command'")
        if self.command and len(invocations(self.command)) != 1:
            raise ValueError("'command' must be one command, such as \"tidewire setup\"")
        return self

    def _wants_nothing(self) -> bool:
        return self.count == 0

    def _rests_on_absence(self, *, holds: bool) -> bool:
        return self.count is not None or not holds

    def needs(self) -> Needs:
        return Needs(tool_calls=self.command is not None, named_calls=True, searches_text=self.seeks_text)

    def problem_with_tools(self, servers_tools: Sequence[str], agent: Agent) -> str | None:
        if self.tool is None or self.tool in servers_tools:
            return None
        if servers_tools and not self._may_be_the_agents:
            own = f'If it is a tool of the agent\'s own, write "{_OWN}{self.tool}"'
            return f"the server has no tool '{self.tool}'. {suggestion(self.tool, servers_tools)} {own}"
        if not agent.gives_tool_calls:
            return f"agent '{agent.name}' is a plain command, whose own calls cannot be seen. Name its provider"
        return None

    @property
    def _may_be_the_agents(self) -> bool:
        return self.tool is None or self.tool.startswith(_OWN) or self.tool.lower() in _AGENTS_TOOLS

    def wanted_calls(self, variables: Mapping[str, str]) -> list[tuple[str, list[str]]]:
        """Tell a stub which tool to call, and with which texts."""
        times = 0 if self.forbids else self.count or 1
        return [(self.tool or "", [fill(text, variables) for text in self.contains])] * times

    def run(self, context: CheckContext) -> CheckResult:
        if context.docs.are_withheld and not self._may_be_the_agents:
            return self.waive(withheld.WHY)
        return super().run(context)

    def evaluate(self, context: CheckContext) -> CheckOutcome:
        wants_success = not self.forbids if self.succeeded is None else self.succeeded
        patterns = self.patterns(context)
        made = hits = unsure = 0
        miss = ""
        for call in self._calls(context):
            made += 1
            texts = [json.dumps(call.arguments, ensure_ascii=False), *strings_in(call.arguments)]
            if not all(any(map(pattern.search, texts)) for pattern in patterns):
                miss = f"; one had the arguments {context.quote(texts[0])}"
            elif call.worked or not wants_success:
                hits += 1
            elif call.worked is None:
                unsure += 1
            else:
                miss = f"; one failed with {context.quote(call.result)}"
        possible = range(hits, hits + unsure + 1)
        answers = {number > 0 if self.count is None else number == self.count for number in possible}
        if len(answers) > 1:
            raise Broken("the call was made, but nothing shows whether it worked. Set succeeded = false to do without")
        found = plural(made, "call") + (f", {hits} of them like that{miss}" if miss else "")
        return CheckOutcome(answers.pop(), "the agent", self._claim(context, wants_success), found)

    def _claim(self, context: CheckContext, wants_success: bool) -> str:
        words = [f"run `{context.fill(self.command)}`" if self.command else f"call {self.tool}"]
        if wants_success:
            words.append("successfully")
        if self.count is not None:
            words.append(f"exactly {plural(self.count, 'time')}")
        if self.seeks_text:
            words.append(f"with arguments that {self.wording(context)}")
        return " ".join(words)

    def _calls(self, context: CheckContext) -> Iterator[_SeenCall]:
        server = context.server
        if server and self.tool in server.tools:
            if not server.all_logged:
                raise Broken("the agent sent the server more than the gate logs")
            for logged in context.server_calls():
                if logged.tool == self.tool and logged.outcome != "more-input":
                    yield _SeenCall(logged.arguments, _WORKED.get(logged.outcome, False), logged.result)
        elif server and not self._may_be_the_agents:
            raise Broken(f"the server had no tool '{self.tool}'. {suggestion(self.tool or '', server.tools)}")
        elif not context.has_tool_calls:
            raise Broken("the agent's own calls cannot be seen")
        else:
            yield from self._own_calls(context)

    def _own_calls(self, context: CheckContext) -> Iterator[_SeenCall]:
        for _, call, result in context.trajectory.calls():
            worked = None if result is None or result.extra.failed is None else not result.extra.failed
            output = result.content if result else ""
            if self.tool and _is_named(call, self.tool.removeprefix(_OWN)):
                yield _SeenCall(call.arguments, worked, output)
            chain = links(call.command or "") if self.command else []
            for position, link in enumerate(chain):
                wanted = invocations(context.fill(self.command or ""))[0]
                run = _by_its_name(link.run, wanted.program)
                if _is_like(run, wanted):
                    yield _SeenCall(" ".join(run.arguments), _has_worked(call, position, worked), output)


def _is_named(call: ToolCall, tool: str) -> bool:
    """Whether a call is of this tool, under any CLI's name for it, such as `mcp__tide__count` for `count`."""
    name = call.function_name
    if name == "mcp_tool_call":
        name = str(call.arguments.get("tool"))
    return name.lower() == tool.lower() or (name.startswith("mcp_") and name.endswith(f"_{tool}"))


def _by_its_name(run: Invocation, program: str) -> Invocation:
    """Return `tidewire setup` for `node node_modules/tidewire/cli.js setup`, and any other command as it is."""
    file = "".join(run.arguments[:1]) if run.program in ("node", "python") else ""
    is_its_file = f"node_modules/{program}/" in file or file.endswith(f"bin/{program}")
    return Invocation(program, run.arguments[1:]) if is_its_file else run


def _is_like(run: Invocation, wanted: Invocation) -> bool:
    """Whether `run` does `wanted`. `npx tide -v setup --site a` does `tide setup`, and `tide help setup` does not."""
    if run.program != wanted.program or not wanted.flags <= run.flags or {"--help", "-h"} & (run.flags - wanted.flags):
        return False
    if wanted.subcommand and run.subcommand not in (None, wanted.subcommand):
        return False
    words = iter(part for word in run.arguments for part in word.split("=", 1))
    return all(part in words for word in wanted.arguments for part in word.split("=", 1) if part not in wanted.flags)


def _has_worked(call: ToolCall, position: int, line_worked: bool | None) -> bool | None:
    """Say whether one command of a line worked, or None if the line's status does not tell."""
    line = call.command or ""
    if not is_shown_to_work(line, position):
        return None
    is_last = position == len(links(line)) - 1
    return line_worked if line_worked or is_last else None
