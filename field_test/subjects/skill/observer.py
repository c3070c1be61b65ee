"""What became of an offered skill, and the built-in checks that judge it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from field_test.agents.transcript import Transcript
from field_test.reading.front_matter import hidden_by, split
from field_test.records.scorecard import CheckResult, DocFile, DocsRead, Evidence, Fault, Reason, SkillLoading
from field_test.sandbox.globs import matches
from field_test.subjects.departures import MOST_DEPARTURES, errors_in, objection
from field_test.subjects.passages import Passage
from field_test.subjects.skill.archive import MAIN, SkillFiles, is_doc
from field_test.subjects.skill.bundle import Bundle
from field_test.subjects.skill.copies import Copies
from field_test.subjects.skill.loading import Sought, loading_of, opening_of
from field_test.subjects.subject import Delivery, Observer
from field_test.text import decode, digest

LOADED, INTACT = "loaded", "skill-intact"
_DOCS_READ: dict[bool | None, DocsRead] = {True: "read", False: "unread", None: "unknown"}


@dataclass(frozen=True)
class SkillObserver(Observer):
    """The `Observer` of one attempt on a skill or a set. The transcript keeps the record."""

    bundle: Bundle
    copies: Copies

    def delivery(self, transcript: Transcript, told: str, fixture_passages: frozenset[Passage]) -> Delivery:
        common = {line for passage in fixture_passages for line in passage}
        skills = self.bundle.skills()
        loadings = {name: loading_of(_sought(name, skills, told, common), transcript) for name in skills}
        loading = min(loadings.values(), key=lambda one: (not one.loaded, one.loaded is False))
        in_files = list(dict.fromkeys(self.copies.departures()))
        departures = [departure for departure in in_files if not is_doc(departure.name)]  # prose does no work
        places = [f"{folder.parent.name}/{folder.name}/" for folder in self.copies.folders]
        departures += errors_in(places, transcript, self.copies.workspace)
        mains = {
            self.bundle.known_as(start + MAIN): self.bundle.files[start + MAIN].data for start in self.bundle.names
        }
        evidence = Evidence(
            arrived="offered",
            detail=loading.detail,
            docs=tuple(DocFile(path=path, bytes=len(data), sha256=digest(data)) for path, data in mains.items()),
            skills={name: SkillLoading(loaded=one.loaded, detail=one.detail) for name, one in loadings.items()},
            loaded=loading.loaded,
            edited=tuple(departure.name for departure in in_files if departure.kind == "changed")[:MOST_DEPARTURES],
            departures=tuple(departures[:MOST_DEPARTURES]),
        )
        fault = Fault(reason=Reason.AGENT_START, detail=loading.detail)
        if not loading.was_offered:  # so a crash, a timeout or a mistyped command is not held against the skill
            evidence = evidence.replace(arrived=None, lacking=fault)
        return Delivery(evidence, _DOCS_READ[loading.loaded], faults=[fault] if loading.is_the_agents_fault else [])


def _sought(name: str, skills: Mapping[str, SkillFiles], told: str, common: Collection[str]) -> Sought:
    """Choose the text that shows this skill was loaded, leaving out lines that others of the set have too."""
    own = {path: file.data for path, file in skills[name].items()}
    others = "\n".join(decode(files[MAIN].data) for other, files in skills.items() if other != name)
    return Sought(name, opening_of(split(own[MAIN]), told + others, common), told, hidden_by(own))


def built_in_checks(evidence: Evidence, is_wanted: bool, may_change: Sequence[str]) -> list[CheckResult]:
    """Judge whether the skill was loaded just if it `is_wanted`, and whether the agent had to mend it."""
    if evidence.arrived == "withheld":
        return [CheckResult(name=LOADED, passed=False, detail=f"not run: {evidence.detail}", skipped=True, waived=True)]
    results = [_loaded(evidence, is_wanted)]
    mended = objection(INTACT, evidence, may_change, "skill") if is_wanted else None
    edited = [path for path in evidence.edited if not is_doc(path) and not any(matches(path, it) for it in may_change)]
    if edited and not evidence.departures:  # a run that was stored before there were counter-tests
        mended = CheckResult(name=INTACT, passed=False, detail=f"the agent changed the skill's {', '.join(edited[:5])}")
    return [*results, mended] if mended else results


def _loaded(evidence: Evidence, is_wanted: bool) -> CheckResult:
    if evidence.loaded is None:
        return CheckResult(name=LOADED, passed=False, detail=f"cannot tell: {evidence.detail}", broken=True)
    passed = evidence.loaded == is_wanted
    detail = evidence.detail
    if evidence.loaded and not is_wanted:
        detail = f"a false trigger: {detail}, in a control"
    elif not is_wanted:
        detail = "it stayed unloaded, as a control wants"
    return CheckResult(name=LOADED, passed=passed, detail=detail, score=float(passed))
