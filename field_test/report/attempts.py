"""What an attempt's folder tells, cut to a size that can be read."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from field_test.records.request import ApiRequest
from field_test.records.scorecard import Scorecard
from field_test.records.trajectory import Trajectory
from field_test.sandbox.tree import open_regular
from field_test.store import runs
from field_test.text import clip, strip_escapes

_ARRIVALS = {
    "on-disk": "yes: on disk at the end",
    "earlier": "yes: on disk during the attempt",
    "read": "yes: read in the agent's output",
    None: "no",
}


@dataclass(frozen=True)
class Moment:
    """One thing said or done."""

    step: int
    who: str  # user, agent, or a tool's name
    text: str
    output: str = ""
    failed: bool | None = None
    is_call: bool = False


@dataclass(frozen=True)
class AttemptView:
    card: Scorecard
    facts: dict[str, str]
    words: str
    errors: str
    timeline: list[Moment]
    patch: str
    requests: list[ApiRequest]
    is_cut: bool


def view(folder: Path, card: Scorecard, room: int) -> AttemptView:
    """`room` is about how many characters each part may take."""
    most = max(10, room // 200)
    trajectory = runs.read_trajectory(folder)
    moments = list(_moments(trajectory, max(200, room // 20))) if trajectory else []
    requests = runs.read_requests(folder)
    return AttemptView(
        card,
        {name: text for name, text in _facts(card).items() if text},
        _text(folder / "report.md", room),
        "" if card.outcome == "pass" else _text(folder / "stderr.log", room // 4),
        moments if len(moments) <= most else [*moments[: most // 2], *moments[-most // 2 :]],
        _text(folder / "changes.patch", room),
        [request.model_copy(update={"body": clip(request.body, 400)}) for request in requests[:most]],
        is_cut=max(len(moments), len(requests)) > most,
    )


def _text(path: Path, room: int) -> str:
    with suppress(OSError):
        if file := open_regular(path):
            with file:
                return clip(strip_escapes(file.read().decode("utf-8", "replace")).strip("\n"), room)
    return ""


def _moments(trajectory: Trajectory, room: int) -> Iterator[Moment]:
    calls = list(trajectory.calls())
    if not calls and trajectory.final_metrics.extra.user_turns == 0:
        return  # the prompt and the agent's words are all that there is
    by_step: dict[int, list[Moment]] = {}
    for step, call, result in calls:
        text = call.command or json.dumps(call.arguments, ensure_ascii=False)
        output = clip(strip_escapes(result.content).strip("\n"), room) if result else "(no result)"
        moment = Moment(
            step.step_id, call.function_name, clip(text, room), output, result.extra.failed if result else None, True
        )
        by_step.setdefault(step.step_id, []).append(moment)
    for step in trajectory.steps:
        if step.message:
            yield Moment(step.step_id, step.source, clip(step.message, room))
        yield from by_step.get(step.step_id, ())


def _facts(card: Scorecard) -> dict[str, str]:
    evidence, usage = card.evidence, card.usage
    detections, scores = (card.trace.detections, card.trace.scores) if card.trace else ((), None)
    effort = [
        f"{usage.turns} turns" if usage.turns else "",
        f"{usage.input_tokens:,} tokens in, {usage.output_tokens or 0:,} out" if usage.input_tokens else "",
        f"${usage.cost_usd:.4f}" if usage.cost_usd else "",
        f"{card.user_turns} scripted replies" if card.user_turns else "",
    ]
    return {
        "docs arrived": _ARRIVALS[evidence.arrived],
        "at the end": evidence.detail,
        "location": f"{evidence.location}, version {evidence.version or 'unknown'}" if evidence.location else "",
        "docs read": f"{card.docs_read} (advisory)",
        "failure modes": "; ".join(f"{one.mode} at step {', '.join(map(str, one.steps))}" for one in detections),
        "trace scores": ", ".join(f"{name.replace('_', ' ')} {value:.2f}" for name, value in scores or ()),
        "model": card.model or "",
        "effort": ", ".join(filter(None, effort)),
        "sandbox": card.isolation or "",
        "hosts": ", ".join(f"{one.host}{'' if one.allowed else ' (blocked)'}" for one in card.hosts or ()),
        "had to end": clip(", ".join(card.ended_processes), 600),
        "notes": "; ".join(card.notes),
    }
