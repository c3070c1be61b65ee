"""The final call, which gets the question and the evidence store and nothing else."""

from typing import Any

from pydantic import ValidationError

from field_test.records.lint import Dropped, EvidenceStore, Gathering, Kind, ModelFinding, Quote, Review
from field_test.workflows.lint.asking import Model
from field_test.workflows.lint.reader import render

_SHORTEST_QUOTE = 8  # a few letters are in almost any line

_FINAL = """\
{question}

Answer from the evidence below alone. It is an excerpt, so a line that is missing from it proves nothing.

Reply with one JSON object, whose list is empty if the evidence shows no contradiction:

{{"findings": [{{"summary": "one sentence",
  "doc": {{"file": "FILE", "line": 1, "quote": "text copied from that one line"}},
  "code": {{"file": "FILE", "line": 1, "quote": "text copied from that one line"}}}}]}}

"doc" must quote a file marked (doc), and "code" one marked (code). A finding with an inexact quote is dropped.

## Evidence

{evidence}
"""


def judge(model: Model, store: EvidenceStore, gathering: Gathering | None) -> Review:
    answer = model.ask("final", _FINAL.format(question=store.question, evidence=render(store.lines)))
    claims = None if answer.problem else (answer.document("findings") or {}).get("findings")
    checked = [_verified(claim, store) for claim in claims] if isinstance(claims, list) else []
    return Review(
        agent=model.name,
        model_calls=model.calls,
        usage=tuple(model.usage),
        gathering=gathering,
        lines_read=len(store.lines),
        problem=None if isinstance(claims, list) else answer.problem or "the reply held no list of findings",
        findings=tuple(dict.fromkeys(one for one in checked if isinstance(one, ModelFinding))),
        dropped=tuple(one for one in checked if isinstance(one, Dropped)),
    )


def _verified(claim: Any, store: EvidenceStore) -> ModelFinding | Dropped:
    try:
        finding = ModelFinding.model_validate(claim)
    except ValidationError:
        summary = claim.get("summary", "") if isinstance(claim, dict) else claim
        return Dropped(summary=str(summary), why="it does not quote both a doc line and a code line")
    why = _flaw(finding.doc, "doc", store) or _flaw(finding.code, "code", store)
    return Dropped(summary=finding.summary, why=why) if why else finding


def _flaw(quote: Quote, kind: Kind, store: EvidenceStore) -> str | None:
    place, words = f"{quote.file}:{quote.line}", " ".join(quote.quote.split())
    parts = [line for line in store.lines if (line.file, line.line) == (quote.file, quote.line)]
    if not parts:
        return f"{place} is not in the evidence"
    if parts[0].kind != kind:
        return f"{place} is not a {kind} line"
    texts = [" ".join(part.text.split()) for part in parts]
    if not words or not any(words in text for text in texts):
        return f"{place} does not hold the quote"
    return None if len(words) >= _SHORTEST_QUOTE or words in texts else f"the quote of {place} is too short to tell"
