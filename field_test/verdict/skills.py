"""What a run tells about a skill: how often it was loaded, and what to do where that went wrong."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from field_test.records.finding import DocLine, Finding
from field_test.records.run import PlannedCell
from field_test.records.scorecard import Evidence, Reason, Scorecard
from field_test.records.summary import LoadRates, Rate
from field_test.text import clip, plural
from field_test.verdict import rates
from field_test.verdict.folder import RunFolder

_NEVER_LOADED = (
    "An agent chooses a skill by its name and description alone. Say there when to use it, in the words of the task."
)
_FALSE_TRIGGER = "Its description fits a task that it is not for. Narrow it, or say there when not to use the skill."


def load_rates(cells: Sequence[PlannedCell], by_cell: Mapping[str, Sequence[Scorecard]]) -> LoadRates | None:
    """Count the attempts in which loading could be seen. A void one counts too, unless the machinery was at fault."""
    wanted = _load_rate([card for cell in cells if cell.expect_install for card in by_cell[cell.id]])
    unwanted = _load_rate([card for cell in cells if not cell.expect_install for card in by_cell[cell.id]])
    if not wanted.total and not unwanted.total:
        return None
    seen: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for cell in cells:
        for card in by_cell[cell.id]:
            skills = _of_the_skill(card).skills
            for name, skill in skills.items():
                if len(skills) > 1 and skill.loaded is not None and not card.infra:
                    seen[cell.scenario][name].append(skill.loaded)
    table = {scenario: {name: _share(loads) for name, loads in row.items()} for scenario, row in seen.items()}
    return LoadRates(loaded=wanted, false_triggers=unwanted, by_scenario=table)


def _load_rate(cards: Sequence[Scorecard]) -> Rate:
    return _share([card.evidence.loaded for card in cards if not card.infra and card.evidence.loaded is not None])


def _share(seen: Sequence[bool]) -> Rate:
    return rates.share(sum(seen), len(seen))


def is_unseen(card: Scorecard) -> bool:
    """Whether an attempt of a run on a skill is void just because nothing showed whether that was loaded."""
    evidence = _of_the_skill(card)
    if evidence.loaded is not None:
        return False
    if evidence.arrived == "offered":  # so the check `loaded` is broken, or the CLI could load no skill
        return card.reason in (Reason.BROKEN_CHECK, Reason.AGENT_START)
    has_failed_to_start = any(fault.reason is Reason.AGENT_START for fault in card.faults)
    return card.reason is Reason.AGENT_START and not has_failed_to_start


def _of_the_skill(card: Scorecard) -> Evidence:
    return card.evidence.parts.get("skill", card.evidence)


def advice(cells: Sequence[PlannedCell], cards: Sequence[Scorecard]) -> Iterator[str]:
    """Advise on the void attempts of a run on a skill."""
    for detail in dict.fromkeys(_of_the_skill(card).detail for card in cards if is_unseen(card)):
        yield f"{detail[0].upper()}{detail[1:]}."
    tasks = {cell.id for cell in cells if cell.expect_install}
    void = [card for card in cards if card.cell in tasks and not card.audited and not card.infra]
    unloaded = sum(card.evidence.loaded is False for card in void)
    if unloaded:
        yield f"The skill was never loaded in {plural(unloaded, 'void attempt')}, which may be why. {_NEVER_LOADED}"


def fails_loaded(cell: PlannedCell, card: Scorecard) -> bool:
    """Whether the check `loaded` has failed, in an attempt that the machinery did not spoil."""
    return not card.infra and card.evidence.loaded is not None and card.evidence.loaded != cell.expect_install


def finding(cell: PlannedCell, card: Scorecard, files: RunFolder) -> Finding:
    """Point to the description of a skill that was left unloaded for its task, or was loaded in a control."""
    evidence = _of_the_skill(card)
    name = evidence.deciding_skill or ""
    line = _description(f"{name}/SKILL.md" if name else "SKILL.md", files.docs(cell.source), files.origins(cell.source))
    skill = f"skill {name}".strip()
    if cell.expect_install:
        rivals = ", ".join(other for other, one in evidence.skills.items() if one.loaded)
        title = f"The {skill} was never loaded" + (f", and {rivals} was" if rivals else "")
        return Finding(
            signature=f"{skill}: never loaded", kind="unread", title=title, detail=_NEVER_LOADED, doc_line=line
        )
    title = f"The {skill} was loaded in the control '{cell.scenario}'"
    signature = f"{skill}: false trigger in {cell.scenario}"
    return Finding(signature=signature, kind="failure", title=title, detail=_FALSE_TRIGGER, doc_line=line)


def _description(main: str, docs: Mapping[str, str], origins: Mapping[str, str]) -> DocLine | None:
    path = f"skill:{main}" if f"skill:{main}" in docs else main  # a package may have one too
    for number, line in enumerate(docs.get(path, "").splitlines(), 1):
        if re.match(r"description *:", line):
            return DocLine(path=path, line=number, text=clip(line, 200), origin=origins.get(path))
    return None
