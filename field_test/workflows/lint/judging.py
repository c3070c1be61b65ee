"""The final call, which gets the question and the evidence store and nothing else."""

from typing import Any

from pydantic import ValidationError

from field_test.workflows.lint.asking import Model
from field_test.workflows.lint.reader import render
from field_test.workflows.lint.records import Dropped, EvidenceStore, Gathering, Kind, ModelFinding, Quote, Review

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
    """Ask for the findings, and keep those whose quotes are real."""
    answer = model.ask("final", _FINAL.format(question=store.question, evidence=render(store.lines)))
    problem = answer.problem or None
    claims = (answer.document("findings") or {}).get("findings")
    if problem or not isinstance(claims, list):
        problem = problem or "the reply held no list of findings"
        claims = []
    checked = [verify(claim, store) for claim in claims]
    return Review(
        agent=model.name,
        model_calls=model.calls,
        usage=tuple(model.usage),
        gathering=gathering,
        lines_read=len(store.lines),
        problem=problem,
        findings=tuple(dict.fromkeys(claim for claim in checked if isinstance(claim, ModelFinding))),
        dropped=tuple(claim for claim in checked if isinstance(claim, Dropped)),
    )


def verify(claim: Any, store: EvidenceStore) -> ModelFinding | Dropped:
    """A claim as the model wrote it is a finding only if it quotes a doc line and a code line of the store."""
    try:
        finding = ModelFinding.model_validate(claim)
    except ValidationError:
        summary = claim.get("summary", "") if isinstance(claim, dict) else claim
        return Dropped(summary=str(summary), why="it does not quote both a doc line and a code line")
    flaw = _flaw(finding.doc, "doc", store) or _flaw(finding.code, "code", store)
    if flaw:
        return Dropped(summary=finding.summary, why=flaw)
    return finding


def _flaw(quote: Quote, kind: Kind, store: EvidenceStore) -> str | None:
    """What is wrong with a quote, if anything. White space may differ."""
    place = f"{quote.file}:{quote.line}"
    parts = [line for line in store.lines if (line.file, line.line) == (quote.file, quote.line)]
    if not parts:
        return f"{place} is not in the evidence"
    if parts[0].kind != kind:
        return f"{place} is not a {kind} line"
    words = " ".join(quote.quote.split())
    texts = [" ".join(part.text.split()) for part in parts]
    if not words or not any(words in text for text in texts):
        return f"{place} does not hold the quote"
    if len(words) < _SHORTEST_QUOTE and words not in texts:
        return f"the quote of {place} is too short to tell"
    return None
