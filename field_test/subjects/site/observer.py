"""Whether a listed page was fetched, and what the agent's model got of it."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

from field_test.agents.transcript import Transcript
from field_test.net.server import Server
from field_test.reading.symptoms import Kind, hint
from field_test.records.departure import Departure
from field_test.records.finding import DocLine
from field_test.records.request import SiteRequest
from field_test.records.scorecard import CheckResult, DeadLink, DocFile, DocsRead, Evidence, Fault, Reason, Shown
from field_test.records.trajectory import ToolCall, Trajectory
from field_test.subjects.departures import objection
from field_test.subjects.passages import Passage
from field_test.subjects.site import reading
from field_test.subjects.site.archive import Page
from field_test.subjects.site.links import PageLink
from field_test.subjects.site.serving import DocServer
from field_test.subjects.subject import Delivery, Observer, Offer
from field_test.text import clip, digest

_SCRIPTS = (".sh", ".bash", ".py", "/install")
_TROUBLE: tuple[Kind, ...] = ("error", "missing-program", "missing-file")
_MOST_NAMED = 3
_MOST_WEIGHED = 20  # pages, of an agent that has crawled the site
_MOST_DEAD_LINKS = 20
_WHOLE = 0.6  # the share of a page's lines that shows it was passed on: turning HTML into Markdown changes some
# Tools that hand a page to another model, and give the agent only that one's answer.
_SUMMARISING = ("WebFetch", "web_fetch")


@dataclass(frozen=True)
class SiteObserver(Offer, Observer):
    """A site or a repository in one attempt. Its server offers the docs, and keeps the record."""

    server: DocServer
    is_listed: Callable[[str], bool]
    line_of: Callable[[PageLink], DocLine]

    @property
    def services(self) -> Sequence[Server]:
        return [self.server]

    def watch(self) -> Self:
        return self

    def delivery(self, transcript: Transcript, told: str, fixture_passages: frozenset[Passage]) -> Delivery:
        served = list(self.server.served.values())
        requests = list(self.server.requests)
        dead_links = self._dead_links(served, requests)
        fetched = [page for page in served if page.data.strip() and self.is_listed(page.file)]
        if not fetched:
            detail = why_not_fetched(self.server.key, self._hosts, requests, transcript.trajectory)
            lacking = Fault(reason=Reason.NOT_FETCHED, detail=detail)
            return Delivery(Evidence(detail=detail, lacking=lacking, dead_links=dead_links), "unread")
        shown = self._shown(fetched, transcript, told)
        evidence = Evidence(
            arrived="fetched",
            detail=f"fetched {_some([f'{page.file} ({len(page.data)} bytes)' for page in fetched])}",
            docs=tuple(DocFile(path=page.file, bytes=len(page.data), sha256=digest(page.data)) for page in fetched),
            shown=shown,
            dead_links=dead_links,
            departures=_troubled_scripts(requests, transcript),
        )
        return Delivery(evidence, _docs_read(shown, transcript), found_docs={page.file: page.data for page in fetched})

    @property
    def _hosts(self) -> list[str]:
        return [address.host for address in self.server.addresses]

    def _shown(self, fetched: Sequence[Page], transcript: Transcript, told: str) -> Shown | None:
        """Say how much of these pages reached the agent's model, at the most: a whole page, a summary or less."""
        sought = [reading.telling_lines(page, told) for page in fetched[:_MOST_WEIGHED]]
        every_line = [line for lines in sought for line in lines]
        found = reading.found_among(every_line, transcript.shown())
        if any(lines and len(found.intersection(lines)) >= _WHOLE * len(lines) for lines in sought):
            return "page"
        if reading.found_among(every_line, transcript.shown_aside()):
            return "summary"
        calls = _calls_naming(self._hosts, transcript.trajectory)
        if not transcript.saw_every_request and any(call.function_name in _SUMMARISING for call in calls):
            return "summary"
        if found:
            return "part"
        return None

    def _dead_links(self, served: Iterable[Page], requests: Iterable[SiteRequest]) -> tuple[DeadLink, ...]:
        """Find the paths that got a 404 and that a served page links to. Any other was the agent's own guess."""
        missing = {request.path for request in requests if request.status == 404}
        dead = []
        for page in served:
            if not missing:
                break
            for link in self.server.links_on(page):
                if link.path in missing:
                    missing.remove(link.path)
                    dead.append(DeadLink(path=link.path, linked_from=self.line_of(link)))
        return tuple(dead[:_MOST_DEAD_LINKS])


def _troubled_scripts(requests: Sequence[SiteRequest], transcript: Transcript) -> tuple[Departure, ...]:
    """Return a departure if a script was fetched twice or gave an error, since the agent may have mended it."""
    scripts = [request.path for request in requests if request.status == 200 and request.path.endswith(_SCRIPTS)]
    output = chain(transcript.tool_output.pieces(), [transcript.error_output])
    if len(set(scripts)) < len(scripts) or (scripts and any(hint(piece, *_TROUBLE) for piece in output)):
        return (Departure(kind="error", name=scripts[0]),)
    return ()


def mended(name: str, evidence: Evidence) -> list[CheckResult]:
    """Return a failed check if the agent changed what it fetched, and the docs fail without that change."""
    tried = evidence.counter_test
    found = objection(name, evidence) if tried and tried.finding in ("fault", "unexplained") else None
    return [found] if found else []


def why_not_fetched(key: str, hosts: Sequence[str], requests: Sequence[SiteRequest], trajectory: Trajectory) -> str:
    """Say what the agent did instead of fetching a listed page."""
    if requests:
        asked = dict.fromkeys(f"{request.method} {clip(request.path, 80)} ({request.status})" for request in requests)
        return f"no page of {key} was served whole. The agent asked for {_some(list(asked))}"
    calls = _calls_naming(hosts, trajectory)
    tools = [call.function_name for call in calls if call.command is None and _is_for_the_web(call)]
    if tools:
        return (
            f"the agent gave {hosts[0]} to its tool {tools[0]}, and no request came. That tool refused, or it "
            "fetched at the model's provider, which reads the published site"
        )
    if any(call.command for call in calls):
        return f"a command named {hosts[0]}, and no request came. Its program failed, or ignores HTTPS_PROXY"
    return f"the agent asked {hosts[0]} for nothing"


def _calls_naming(hosts: Sequence[str], trajectory: Trajectory) -> list[ToolCall]:
    calls = (call for _, call, _ in trajectory.calls())
    return [call for call in calls if any(host in json.dumps(call.arguments).lower() for host in hosts)]


def _is_for_the_web(call: ToolCall) -> bool:
    return any(word in call.function_name.lower() for word in ("web", "fetch", "url"))


def _docs_read(shown: Shown | None, transcript: Transcript) -> DocsRead:
    """Say whether a page reached the model, and not only a file or a pipe. A plain command does not show that."""
    if shown:
        return "read"
    if transcript.has_tool_calls:
        return "unread"
    return "unknown"


def _some(items: Sequence[str]) -> str:
    named = ", ".join(items[:_MOST_NAMED])
    if len(items) > _MOST_NAMED:
        return f"{named} and {len(items) - _MOST_NAMED} more"
    return named
