"""The model gathers evidence, turn by turn. Lint runs its searches and reads, so it knows what the model has seen."""

import json
from collections.abc import Sequence
from typing import Any, Literal

from field_test.ecosystems.manifests import strings
from field_test.store.redaction import Redactor
from field_test.text import clip, plural
from field_test.workflows.lint.asking import Model, ModelReply
from field_test.workflows.lint.reader import MOST_LINES, EvidenceReader, render
from field_test.workflows.lint.records import Conclusion, EvidenceStore, Gathering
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


def gather(model: Model, shipped: Shipped, turns: int, redactor: Redactor) -> tuple[EvidenceStore, Gathering]:
    """Give the model up to `turns` turns. However the gathering ends, the lines read so far are its result."""
    notes = Notes(shipped, turns, redactor)
    while not notes.is_over:
        notes.take(model.ask(f"turn-{notes.turns_taken + 1}", notes.next_prompt()))
    return notes.evidence(), notes.gathering()


class Notes:
    """All that a gathering carries from one turn to the next. The model itself remembers nothing."""

    def __init__(self, shipped: Shipped, turns: int, redactor: Redactor) -> None:
        self.turns_taken = 0
        self._turns = turns
        self._question = _QUESTION.format(name=shipped.name)
        self._files = _file_list(shipped)
        self._reader = EvidenceReader(shipped, redactor)
        self._requirements: list[str] = []
        self._conclusions: list[Conclusion] = []
        self._rejected = 0
        self._log: list[str] = []
        self._was_unreadable = False
        self._ended: Literal["done", "broke-off"] | None = None
        self._problem: str | None = None

    @property
    def is_over(self) -> bool:
        return self._ended is not None or self.turns_taken >= self._turns

    def next_prompt(self) -> str:
        conclusions = [f"{conclusion.text} [{', '.join(conclusion.citations)}]" for conclusion in self._conclusions]
        return _TURN.format(
            question=self._question,
            turn=self.turns_taken + 1,
            turns=self._turns,
            actions=_MOST_ACTIONS,
            lines=MOST_LINES,
            files=self._files,
            requirements=_bullets(self._requirements),
            conclusions=_bullets(conclusions),
            log=_bullets(self._log),
            evidence=render(self._reader.lines),
        )

    def take(self, answer: ModelReply) -> None:
        """Act on the model's answer to `next_prompt`. One unreadable answer is forgiven, but not two in a row."""
        self.turns_taken += 1
        reply = answer.document(*_KEYS)
        if answer.problem or (reply is None and self._was_unreadable):
            self._ended = "broke-off"
            self._problem = answer.problem or "two replies in a row held no JSON object"
        elif reply is None:
            self._note("your reply held no JSON object")
        else:
            self._apply(reply)
        self._was_unreadable = reply is None

    def evidence(self) -> EvidenceStore:
        return EvidenceStore(question=self._question, lines=self._reader.lines)

    def gathering(self) -> Gathering:
        return Gathering(
            turns=self.turns_taken,
            ended=self._ended or "out-of-turns",
            problem=self._problem,
            open_requirements=tuple(self._requirements),
            conclusions=tuple(self._conclusions),
            rejected_conclusions=self._rejected,
        )

    def _apply(self, reply: dict[str, Any]) -> None:
        """Take in a reply. Conclusions go first, since the model has not seen what this turn's actions bring."""
        if "requirements" in reply:
            self._requirements = strings(reply["requirements"])
        for item in _as_list(reply.get("conclusions")):
            self._conclude(_conclusion(item))
        actions = _as_list(reply.get("actions"))
        for action in actions[:_MOST_ACTIONS]:
            self._note(f"{clip(json.dumps(action), 300)}: {self._reader.act(action)}")
        if len(actions) > _MOST_ACTIONS:
            self._note(f"only the first {_MOST_ACTIONS} actions were done")
        if reply.get("done") is True or not (actions or self._requirements):
            self._ended = "done"

    def _conclude(self, conclusion: Conclusion) -> None:
        unread = [citation for citation in conclusion.citations if not self._reader.has_read(citation)]
        if unread:
            self._reject(conclusion, f"you had not read {unread[0]}")
        elif not conclusion.citations:
            self._reject(conclusion, "it cites nothing")
        elif conclusion not in self._conclusions:
            self._conclusions.append(conclusion)

    def _reject(self, conclusion: Conclusion, why: str) -> None:
        self._rejected += 1
        self._note(f"the conclusion '{clip(conclusion.text, 200)}' was rejected: {why}")

    def _note(self, text: str) -> None:
        self._log.append(f"turn {self.turns_taken}: {text}")


def _file_list(shipped: Shipped) -> str:
    """A line for each text file: the docs first, then the shallowest."""
    paths = sorted(shipped.texts, key=lambda path: (shipped.kind(path) != "doc", path.count("/"), path))
    rows = []
    for path in paths[:_MOST_FILES]:
        length = shipped.texts[path].rstrip().count("\n") + 1
        rows.append(f"{path} ({shipped.kind(path)}, {plural(length, 'line')})")
    if len(paths) > _MOST_FILES:
        rows.append(f"and {len(paths) - _MOST_FILES} more, which a search reaches")
    return "\n".join(rows)


def _bullets(items: Sequence[str]) -> str:
    return "\n".join(f"- {item}" for item in items) or "(none)"


def _as_list(value: Any) -> list[Any]:
    """Return a value as a list. A model may give a single item where a list was asked for."""
    if isinstance(value, list):
        return value
    return [value] if value else []


def _conclusion(item: Any) -> Conclusion:
    if not isinstance(item, dict):
        return Conclusion(text=str(item), citations=())
    citations = tuple(str(citation) for citation in _as_list(item.get("citations")))
    return Conclusion(text=str(item.get("text")), citations=citations)
