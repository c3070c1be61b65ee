"""Bringing together what the disk, the watch and the agent's output show of the docs."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from field_test import limits
from field_test.agents.transcript import Transcript
from field_test.gate import rule
from field_test.gate.stage import NETWORK_FAULT, Stage
from field_test.packages.evidence import Inspector, Look, Watch
from field_test.packages.reading import DocPassages, Passage
from field_test.records.scorecard import Evidence, State
from field_test.sandbox.tree import TooLarge, Tree
from field_test.text import last_lines, strip_escapes

DocsRead = Literal["read", "unread", "unknown"]

_INSTALLER_ERROR = re.compile(
    r"^[ \t]*(?:npm (?:error|ERR!)|\S*ERR_PNPM|ELIFECYCLE|error[: ]|ERROR:|Error: |WARNING: Retrying|× |╰─▶"
    r"|➤ YN00(?!00|07|13|85)\d\d).*",
    re.MULTILINE,
)
_NOT_UNPACKED = (State.ABSENT, State.DECLARED_ONLY)


@dataclass(frozen=True)
class Collected:
    evidence: Evidence
    docs_read: DocsRead
    look: Look


def collect(
    stage: Stage,
    inspector: Inspector,
    watch: Watch,
    transcript: Transcript,
    persona: str,
    lying_about: frozenset[Passage],
) -> Collected:
    look, build = inspector.look(), inspector.build
    at_end, files = look.evidence, look.install.files if look.install else None
    was_shown = False
    if transcript.shown.size > 1:
        docs = build.contents.docs.values() if build else [files.read(doc.path) or b"" for doc in at_end.docs if files]
        passages = DocPassages(docs, "\n".join([persona, *(said for said, _ in transcript.exchanges)]), lying_about)
        was_shown = bool(passages) and any(map(passages.found_in, transcript.shown.pieces()))
    name = stage.ecosystem.canonical(inspector.package.name)
    fetched = {version for one, version in list(stage.registry.downloads) if one == name} if stage.registry else set()
    downloaded = build.release.version in fetched if build else bool(fetched)
    others = [] if downloaded else sorted(fetched)  # npx and uvx leave nothing in the project to tell by
    is_other = watch.foreign is not None or bool(others)
    arrived = rule.arrival(at_end, watch.sighting is not None, was_shown and build is not None, is_other)

    accessed = [files.was_read(doc.path) for doc in at_end.docs] if files else []
    docs_read: DocsRead = "unknown"
    if was_shown or any(accessed):
        docs_read = "read"
    elif arrived is None or (accessed and None not in accessed):
        docs_read = "unread"

    found: dict[str, Any] = {"arrived": arrived, "downloaded": downloaded}
    if arrived == "earlier" and watch.sighting:
        found["docs"] = watch.sighting.docs
    elif arrived is None and at_end.state in _NOT_UNPACKED:
        if watch.foreign:
            found |= {"state": watch.foreign.state, "detail": f"{watch.foreign.detail}; it was removed again"}
        elif others:
            found |= {
                "state": State.OTHER_VERSION,
                "detail": f"version {others[0]} was fetched, and never the build under test",
            }
        elif downloaded:
            found["detail"] = f"{'declared and ' if at_end.declared else ''}downloaded, but never unpacked"
        found["installer_error"] = installer_error(stage, transcript)
    return Collected(at_end.model_copy(update=found), docs_read, look)


def installer_error(stage: Stage, transcript: Transcript) -> str | None:
    """So that a failed install is not taken for a refusal."""
    redactor, home = transcript.redactor, Tree(stage.workspace.home)
    output = f"{transcript.shown.excerpt(0, limits.MB, redactor)}\n{transcript.error_output}"
    lines = _INSTALLER_ERROR.findall(strip_escapes(output))
    for log in () if lines else home.glob(".npm/_logs/*.log")[-3:]:  # the agent may have hidden npm's output
        with suppress(TooLarge):
            lines += re.findall(
                r"^\d+ (error .+)", redactor.data(home.read(log) or b"").decode("utf-8", "replace"), re.MULTILINE
            )
    return last_lines("\n".join(line for line in lines if "complete log of this run" not in line), 12) or None


def direct_fault(stage: Stage, transcript: Transcript) -> str | None:
    """With no relay there are only the installer's words to go by. pip calls an outage a missing package, so ask."""
    said = installer_error(stage, transcript) or ""
    if NETWORK_FAULT.search(said):
        return "the installer could not reach it"
    for name in re.findall(r"No matching distribution found for ([\w.-]+)", said)[:3]:
        from field_test.services.fetch import UpstreamFault

        try:
            stage.ecosystem.published(name, stage.site.upstream)
        except UpstreamFault as fault:
            return str(fault)
    return None
