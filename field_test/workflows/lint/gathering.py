"""The model gathers evidence, turn by turn. Lint runs its searches and reads, so it knows what the model has seen."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal

from field_test.packages.manifests import strings
from field_test.records.lint import Conclusion, EvidenceStore, Gathering
from field_test.store.redaction import Redactor
from field_test.text import clip, plural
from field_test.workflows.lint.asking import Model
from field_test.workflows.lint.reader import MOST_LINES, Reader, render
from field_test.workflows.lint.shipped import Shipped

_MOST_ACTIONS = 10
_MOST_FILES = 1000
_KEYS = ("actions", "requirements", "conclusions", "done")

_QUESTION = """\
Where do the docs of the package {name} contradict the code that it ships? Look for what would make a careful \
coding agent distrust the package: a claim about privacy, the network, or the files that it touches which the code \
does not keep to; behaviour that the docs deny or play down; a step that the code does not carry out as described."""

_TURN = """\
{question}

You are gathering evidence, and this is turn {turn} of {turns}. Someone else will answer the question from the \
lines that you have read and from nothing else, so read both sides of every contradiction.

Reply with one JSON object:

{{"requirements": ["what you still need to find out"],
 "conclusions": [{{"text": "what you have established", "citations": ["FILE:LINE", "FILE:FIRST-LAST"]}}],
 "actions": [{{"read": "FILE", "from": 1, "to": 80}}, {{"search": "plain text, any case", "in": "optional/path"}}],
 "done": false}}

"requirements" replaces your list. "conclusions" adds to your list, and each must cite lines that are under \
"Lines read" now. Give up to {actions} actions; a read gives up to {lines} lines. Set "done" when nothing is open.

## Files

{files}

## Open requirements

{requirements}

## Conclusions

{conclusions}

## What you have done

{log}

## Lines read

{evidence}
"""


@dataclass
class _Notes:
    requirements: list[str] = field(default_factory=list)
    conclusions: list[Conclusion] = field(default_factory=list)
    rejected: int = 0
    log: list[str] = field(default_factory=list)


def gather(model: Model, shipped: Shipped, turns: int, redactor: Redactor) -> tuple[EvidenceStore, Gathering]:
    """However the gathering ends, the lines read so far are its result."""
    question, files = _QUESTION.format(name=shipped.name), _file_list(shipped)
    reader, notes = Reader(shipped, redactor), _Notes()
    ended: Literal["done", "out-of-turns", "broke-off"] = "out-of-turns"
    problem, was_unreadable, turn = None, False, 0
    while turn < turns and ended == "out-of-turns":
        turn += 1
        answer = model.ask(f"turn-{turn}", _prompt(question, files, turn, turns, notes, reader))
        reply = answer.document(*_KEYS)
        if answer.problem or (reply is None and was_unreadable):
            ended, problem = "broke-off", answer.problem or "two replies in a row held no JSON object"
        elif reply is None:
            notes.log.append(f"turn {turn}: your reply held no JSON object")
        elif _apply(reply, turn, notes, reader):
            ended = "done"
        was_unreadable = reply is None
    return EvidenceStore(question=question, lines=reader.lines), Gathering(
        turns=turn,
        ended=ended,
        problem=problem,
        open_requirements=tuple(notes.requirements),
        conclusions=tuple(notes.conclusions),
        rejected_conclusions=notes.rejected,
    )


def _file_list(shipped: Shipped) -> str:
    paths = sorted(shipped.texts, key=lambda path: (shipped.kind(path) != "doc", path.count("/"), path))
    rows = [
        f"{path} ({shipped.kind(path)}, {plural(shipped.texts[path].rstrip().count(chr(10)) + 1, 'line')})"
        for path in paths[:_MOST_FILES]
    ]
    more = [f"and {len(paths) - _MOST_FILES} more, which a search reaches"] if len(paths) > _MOST_FILES else []
    return "\n".join([*rows, *more])


def _prompt(question: str, files: str, turn: int, turns: int, notes: _Notes, reader: Reader) -> str:
    def listed(items: list[str]) -> str:
        return "\n".join(f"- {item}" for item in items) or "(none)"

    return _TURN.format(
        question=question,
        turn=turn,
        turns=turns,
        actions=_MOST_ACTIONS,
        lines=MOST_LINES,
        files=files,
        requirements=listed(notes.requirements),
        conclusions=listed([f"{one.text} [{', '.join(one.citations)}]" for one in notes.conclusions]),
        log=listed(notes.log),
        evidence=render(reader.lines),
    )


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _apply(reply: dict[str, Any], turn: int, notes: _Notes, reader: Reader) -> bool:
    """Whether the model has finished. Conclusions come first: it has not seen what this turn's actions bring."""
    if "requirements" in reply:
        notes.requirements = strings(reply["requirements"])
    for item in _items(reply.get("conclusions")):
        given = item if isinstance(item, dict) else {"text": item}
        conclusion = Conclusion(text=str(given.get("text")), citations=tuple(map(str, _items(given.get("citations")))))
        unread = [citation for citation in conclusion.citations if not reader.has_read(citation)]
        if unread or not conclusion.citations:
            notes.rejected += 1
            why = f"you had not read {unread[0]}" if unread else "it cites nothing"
            notes.log.append(f"turn {turn}: the conclusion '{clip(conclusion.text, 200)}' was rejected: {why}")
        elif conclusion not in notes.conclusions:
            notes.conclusions.append(conclusion)
    actions = _items(reply.get("actions"))
    for action in actions[:_MOST_ACTIONS]:
        notes.log.append(f"turn {turn}: {clip(json.dumps(action), 300)}: {reader.act(action)}")
    if len(actions) > _MOST_ACTIONS:
        notes.log.append(f"turn {turn}: only the first {_MOST_ACTIONS} actions were done")
    return reply.get("done") is True or not (actions or notes.requirements)
