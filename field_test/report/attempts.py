"""An attempt's timeline, changes and requests, cut to a size that can be read."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from field_test.records.model_call import Ending, ModelCall
from field_test.records.request import ApiRequest, SiteRequest
from field_test.records.scorecard import Outcome, Scorecard
from field_test.records.stored import StoredRun
from field_test.records.trajectory import ToolCall, ToolResult, Trajectory
from field_test.report import blocks, terms
from field_test.report.blocks import Entry, Section
from field_test.report.changes import read_changes
from field_test.report.evidence import facts_of
from field_test.report.words import dollars, seconds
from field_test.sandbox.tree import open_regular
from field_test.store import runs
from field_test.text import clip, strip_escapes

_ROLES = {"main": "", "subagent": "by a subagent", "side": "on the side"}


@dataclass(frozen=True)
class Moment:
    """One thing said or done."""

    step: int
    who: str  # user, agent, or a tool's name
    text: str
    output: str = ""
    failed: bool | None = None
    is_call: bool = False
    arguments: str = ""  # of a tool, in full. `text` has their gist
    left_out_before: int = 0  # how many moments, between the last that is shown and this one


@dataclass(frozen=True)
class AttemptView:
    """An attempt as `show` and the HTML report give it."""

    facts: dict[str, str]
    timeline: list[Moment]
    sections: list[Section]


def view(stored: StoredRun, card: Scorecard, room: int) -> AttemptView:
    """Read an attempt's folder. `room` is about how many characters each part may take."""
    folder = stored.folder / card.folder
    most = max(10, room // 200)
    words = _readable(read_text(folder / "report.md") or "", room)
    sections = [blocks.text("The agent's words", words)._replace(note="" if words else "It said nothing.")]
    patch = read_text(folder / "changes.patch")
    if patch is not None:
        sections.append(read_changes(patch, room))
    sections += _logs(folder, most, has_api=stored.run.config.get("api") is not None)
    if card.outcome is not Outcome.PASS:
        errors = _readable(read_text(folder / "stderr.log") or "", room // 4)
        sections.append(blocks.text("The agent's stderr", errors)._replace(is_folded=True))
    has_docs = any(cell.docs for cell in stored.run.cells if cell.id == card.cell)
    moments = list(_moments(runs.read_trajectory(folder), max(200, room // 20)))
    return AttemptView(facts_of(card, has_docs=has_docs), _shortened(moments, most), sections)


def _logs(folder: Path, most: int, *, has_api: bool) -> Iterator[Section]:
    """Give what the attempt asked of the stand-in API, of a site or a repository, and of its model."""
    entries = [
        Entry(f"{it.method} {it.path}{'?' if it.query else ''}{it.query}", f"answered {it.status}", clip(it.body, 400))
        for it in runs.read_lines(folder / "requests.jsonl", ApiRequest)
    ]
    requests = blocks.shortened("Requests to the stand-in API", entries, most, "requests.jsonl")
    yield requests._replace(note="No requests.") if has_api and not entries else requests
    for file in ("site-requests.jsonl", "repo-requests.jsonl"):
        asked = runs.read_lines(folder / file, SiteRequest)
        entries = [Entry(f"{it.method} {it.host}{it.path}", f"answered {it.status}") for it in asked]
        yield blocks.shortened("Requests for the docs", entries, most, file)
    calls = [_model_call(call) for call in runs.read_lines(folder / "model-calls.jsonl", ModelCall)]
    calls.reverse()  # the last may blame the provider
    yield blocks.shortened("Model calls, the last first", calls, most, "model-calls.jsonl")._replace(is_folded=True)


def _model_call(call: ModelCall) -> Entry:
    remarks = [_ROLES[call.role], seconds(call.seconds), "the model declined" if call.refused else ""]
    if call.tokens:
        remarks.append(f"{call.tokens.input:,} tokens in, {call.tokens.output:,} out")
    if call.cost_usd is not None:
        remarks.append(dollars(call.cost_usd))
    if call.ending is not Ending.COMPLETE:
        remarks.append(f"{terms.ENDINGS[call.ending]} {call.status or ''}".strip())
    return Entry(f"{call.number}. {call.model or call.path}", " · ".join(filter(None, remarks)), call.error or "")


def read_text(path: Path) -> str | None:
    """A file's text, or None if there is no such regular file."""
    try:
        file = open_regular(path)
        if file is None:
            return None
        with file:
            return file.read().decode("utf-8", "replace")
    except OSError:
        return None


def _readable(output: str, room: int) -> str:
    return clip(strip_escapes(output).strip("\n"), room)


def _shortened(moments: Sequence[Moment], most: int) -> list[Moment]:
    """Keep the first moments, the last ones, and the calls that failed between them."""
    if len(moments) <= most:
        return list(moments)
    failed = [index for index, moment in enumerate(moments) if moment.failed][: most // 2]
    at_each_end = (most - len(failed)) // 2
    kept = {*range(at_each_end), *failed, *range(len(moments) - at_each_end, len(moments))}
    shown = []
    previous = -1
    for index in sorted(kept):
        shown.append(replace(moments[index], left_out_before=index - previous - 1))
        previous = index
    return shown


def _moments(trajectory: Trajectory | None, room: int) -> Iterator[Moment]:
    if trajectory is None:
        return
    calls: dict[int, list[Moment]] = {}
    for step, call, result in trajectory.calls():
        calls.setdefault(step.step_id, []).append(_call_moment(step.step_id, call, result, room))
    if not calls and trajectory.final_metrics.extra.user_turns == 0:
        return  # the prompt and the agent's words are all that there is
    for step in trajectory.steps:
        if step.message:
            yield Moment(step.step_id, step.source, clip(step.message, room))
        yield from calls.get(step.step_id, ())


def _call_moment(step: int, call: ToolCall, result: ToolResult | None, room: int) -> Moment:
    """Show a command whole. Of another tool, the gist is the start of each plain argument, on one line."""
    moment = Moment(step, call.function_name, clip(call.command or "", room), "(no result)", is_call=True)
    if not call.command:
        plain = [value for value in call.arguments.values() if isinstance(value, str | int | float)]
        gist = " · ".join(map(_start, plain[:3]))
        moment = replace(moment, text=gist, arguments=clip(_arguments(call.arguments), room))
    if result is None:
        return moment
    return replace(moment, output=_readable(result.content, room), failed=result.extra.failed)


def _start(value: object) -> str:
    text = str(value).strip()
    start = text.partition("\n")[0][:100]
    return start if start == text else f"{start}…"


def _arguments(arguments: Mapping[str, object]) -> str:
    """Give each argument of a tool a line. Text keeps its own line breaks."""
    lines = []
    for name, value in arguments.items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        lines.append(f"{name}: {text}")
    return "\n".join(lines)
