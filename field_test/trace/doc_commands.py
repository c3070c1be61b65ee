"""Which commands an agent copied from the docs, and was never seen to get to work.

A line has one exit code, however many commands it holds, and a failure does not say whose fault it is. So this only
raises doubts. `attempt/counter_tests.py` settles them, by following the docs in a fresh project.
"""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from field_test.docs.origins import added_lines
from field_test.docs.quoting import line_as_read
from field_test.reading.managers import name_in
from field_test.reading.shell import Link, is_shown_to_work, links
from field_test.reading.symptoms import failed_copy, hint, refusal
from field_test.records.doc_use import DocCommand
from field_test.records.finding import DocLine
from field_test.records.trajectory import ToolCall, Trajectory
from field_test.text import clip, decode, strip_escapes
from field_test.trace.actions import complaint_in, is_install
from field_test.trace.documented import Copy, Documented, copies_in

_MOST = 50
_SHELL_TOOLS = ("bash", "shell", "exec", "terminal", "run")
_IN_BACKGROUND = ("run_in_background", "is_background")  # such a call succeeds as soon as its command starts
_CommandStatus = Literal["worked", "failed", "hidden"]
_DOUBTS = {
    "failed": "its line failed, and it was not tried in a fresh project",
    "hidden": "its exit code was hidden, and it was not tried in a fresh project",
}


@dataclass(frozen=True)
class _Typed:
    """One command of an agent's, and the doc line that it is a copy of."""

    step: int
    link: Link
    status: _CommandStatus
    output: str  # of its whole line
    given: Documented
    copy: Copy

    @property
    def place(self) -> tuple[str, int]:
        return self.given.path, self.given.line

    @property
    def is_refused(self) -> bool:
        """Whether it failed, and the program says that it does not know a flag or a subcommand of the doc's."""
        run = self.given.link.run
        words = [word for word in (*run.flags, run.subcommand) if word]
        return self.status == "failed" and any(refusal(self.output, word) for word in words)


def troubled_commands(
    trajectory: Trajectory, docs: Mapping[str, bytes], origins: Mapping[str, str], *, is_known: bool
) -> tuple[DocCommand, ...]:
    """List the doc lines that an agent ran, and that did not plainly work then or later. Failures come first.

    Only of an agent that `is_known` to us does "no error" mean that a command exited 0. A user's own may always say so.
    """
    typed = list(_copies(trajectory, docs, is_known))
    standing = []
    for index, one in enumerate(typed):
        is_the_docs = not one.copy.added or one.is_refused
        others = typed[index + 1 :] if one.status == "failed" else typed  # a hidden try may repeat an earlier one
        if one.status != "worked" and is_the_docs and not any(_makes_good(other, one, docs) for other in others):
            standing.append(one)
    by_line: dict[tuple[str, int], _Typed] = {}
    for one in sorted(standing, key=lambda one: (not one.is_refused, one.status != "failed")):
        by_line.setdefault(one.place, one)
    return tuple(_record(one, docs, origins) for one in list(by_line.values())[:_MOST])


def blanks_filled(trajectory: Trajectory, docs: Mapping[str, bytes]) -> dict[str, str]:
    """Return what the agent last put in each blank of the docs, such as {"<site>": "corner-shop"}."""
    copies = _copies(trajectory, docs, is_known=False)
    return {blank: value for one in copies for blank, value in one.copy.filled.items()}


def _copies(trajectory: Trajectory, docs: Mapping[str, bytes], is_known: bool) -> Iterator[_Typed]:
    """Yield the agent's commands that follow a line of the docs, in order."""
    calls = [(step.step_id, call, result) for step, call, result in trajectory.calls() if result and _line_of(call)]
    for step, call, result in calls:
        line = _line_of(call)
        is_told = result.extra.failed or result.extra.exit_code is not None
        is_believed = is_known and result.extra.failed is False and not any(map(call.arguments.get, _IN_BACKGROUND))
        for position, link in enumerate(links(line)):
            for given, copy in _sources(link, docs)[:1]:
                status: _CommandStatus = "hidden"
                if (is_told or is_believed) and is_shown_to_work(line, position):
                    has_failed = result.extra.failed or _has_a_failed_copy(result.content, line, docs[given.path])
                    status = "failed" if has_failed else "worked"
                output = strip_escapes(result.content)
                yield _Typed(step, link, status, output, given, copy)


def _has_a_failed_copy(output: str, line: str, doc: bytes) -> bool:
    """Whether a script could not put a file in place. The line may also print a doc that quotes such an error."""
    failed = failed_copy(output, line)
    return failed is not None and failed.line not in decode(doc)


def _line_of(call: ToolCall) -> str:
    """Return the shell line of a call. An agent of the user's own may give its argument any name."""
    if call.command is not None:
        return call.command
    if any(word in call.function_name.lower() for word in _SHELL_TOOLS):
        return next((value for value in call.arguments.values() if isinstance(value, str)), "")
    return ""


def _sources(link: Link, docs: Mapping[str, bytes]) -> list[tuple[Documented, Copy]]:
    """Find the doc lines that a command was copied from, the closest first."""
    words = [name_in(word).encode(errors="replace") for word in (link.run.program, *link.run.arguments)]
    # A site has many pages, and reading one is slow.
    likely = {path: decode(data) for path, data in docs.items() if any(word in data for word in words)}
    return copies_in(likely, link.run)


def _makes_good(other: _Typed, one: _Typed, docs: Mapping[str, bytes]) -> bool:
    """Whether `other` shows that the same command works. One that the agent had to change is another command."""
    if other.status != "worked":
        return False
    if is_install(other.link.run) and _lacks_its_installer(one):
        return True
    if other.given != one.given or other.copy.added or other.copy.changed - one.copy.changed:
        return False
    if any(name.encode() not in docs[one.given.path] for name in other.link.variables - one.link.variables):
        return False
    return one.status == "hidden" or _way_to_start(other.link) == _way_to_start(one.link)


def _way_to_start(link: Link) -> tuple[bool, bool]:
    """Tell `tide` from `npx tide`, and that from `npx @acme/tide`."""
    return bool(link.run.launchers), link.spelling.startswith("@")


def _lacks_its_installer(one: _Typed) -> bool:
    """Whether, of several ways to install, the agent tried one that this machine lacks."""
    missing = hint(one.output, "missing-program")
    return missing is not None and missing.subject == one.link.run.program and "install" in one.link.run.arguments


def line_of_doc(path: str, number: int, word: str, docs: Mapping[str, bytes], origins: Mapping[str, str]) -> DocLine:
    """Quote the line of a doc that has this word, with its place in the doc's source file."""
    doc = decode(docs[path])
    line = DocLine(path=path, line=number, text=clip(line_as_read(path, doc, number, word), 200))
    if path not in origins:
        return line
    return line.replace(origin=origins[path], origin_line=number - added_lines(path, doc))


def _record(one: _Typed, docs: Mapping[str, bytes], origins: Mapping[str, str]) -> DocCommand:
    has_error = one.status == "failed" or hint(one.output, "error", "missing-program", "stack-frame")
    return DocCommand(
        doc_line=line_of_doc(*one.place, one.given.link.run.program, docs, origins),
        command=clip(str(one.link.run), 200),
        step=one.step,
        error=clip("\n".join(complaint_in(one.output).splitlines()[:4]), 600) if has_error else "",
        doubt=None if one.is_refused else _DOUBTS[one.status],
        hidden=shlex.join(one.link.words) if one.status == "hidden" else None,
    )
