"""Docs that install another package where they mean their own, as after a change of name or of scope."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from field_test.docs import is_readme
from field_test.reading.managers import family_of, is_same_name, name_in
from field_test.reading.shell import invocations, uses_in
from field_test.steps.own import Own
from field_test.steps.step import Step

_A_SLIP = 0.88  # as alike as a name is to itself with one letter more


@dataclass(frozen=True)
class OtherName:
    """An install of a package that the build does not declare, in docs that never install the build."""

    step: Step
    name: str
    is_alike: bool  # to the build's name, but for its scope, its punctuation or a letter


def other_name(steps: Sequence[Step], own: Own) -> OtherName | None:
    """Find an install under another name. An unlike name counts only if it is a README's only install."""
    if not own.package or any(use.spec_of(own.package) for step in steps for use in uses_in(step.text)):
        return None
    installed = [
        (step, name_in(word))
        for step in steps
        if step.role == "run"
        for use in uses_in(step.text)
        if use.installs
        for word in use.words
    ]
    strangers = [(step, name) for step, name in installed if _is_a_stranger(name, own)]
    for step, name in strangers:
        if SequenceMatcher(None, _letters(name), _letters(own.package)).ratio() >= _A_SLIP:
            return OtherName(step, name, is_alike=True)
    is_an_argument = any(own.package in call.arguments for step in steps for call in invocations(step.text))
    if len(installed) == 1 and strangers and is_readme(strangers[0][0].doc) and not is_an_argument:
        return OtherName(*strangers[0], is_alike=False)
    return None


def _is_a_stranger(name: str, own: Own) -> bool:
    """Whether it names an unrelated package: no path, URL, manager, package of types or dependency of the build."""
    if not name[:1].isalnum() and not name.startswith("@"):
        return False
    if ":" in name or name.startswith("@types/") or name.endswith((".whl", ".tgz", ".gz")) or family_of(name):
        return False
    return not any(is_same_name(name, declared) for declared in own.requires)


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.rpartition("/")[2].lower()))
