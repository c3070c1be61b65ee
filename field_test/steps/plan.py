"""From the docs to the steps that a reader would take. Every other command is listed too, with why it is left out."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from field_test.docs import Block
from field_test.reading import commands as looks
from field_test.reading import prose
from field_test.reading.blanks import blanks_in
from field_test.reading.managers import Place, version_in
from field_test.reading.shell import invocations, uses_in
from field_test.reading.symptoms import hint
from field_test.steps.alternatives import passed_over
from field_test.steps.candidates import Candidate, calls_build, candidates_in
from field_test.steps.sections import FollowedDoc, followed, on_upgrading
from field_test.steps.skill_paths import changes_folder, reading, with_skill_paths
from field_test.steps.step import FOR_A_READER, Reader, Step, StepRole
from field_test.text import mentions, words_of

_STARTED = "an MCP config, so the server was started and asked for its tools"


class _Exclusion(NamedTuple):
    """Why a command is not run. A `manual` one may be what a later step fails for want of."""

    why: str
    role: StepRole = "skipped"


def plan_steps(texts: Mapping[str, str], follow: Sequence[str], reader: Reader) -> list[Step]:
    """List the steps of these docs, given by their paths, with those that are not run and why."""
    steps: list[Step] = []
    seen: set[tuple[str, ...]] = set()  # a site may serve one page as both Markdown and HTML
    upgrade = on_upgrading(texts) if reader.is_upgrading and not follow else []
    for part in upgrade or followed(texts, follow):
        own = _Planner(part, reading(part.doc.path, reader)).steps()
        commands = tuple(step.text for step in own if step.role == "run")
        if follow or not commands or commands not in seen:
            steps += own
        seen.add(commands)
    return steps


def places_of(steps: Sequence[Step], package: str) -> list[Place]:
    """List where these steps put the package, in order. A runner counts only if nothing has installed it before."""
    places: list[Place] = []
    for step in steps:
        if step.role != "run":
            continue
        for use in uses_in(step.text):
            if use.spec_of(package) and (use.installs or (use.place == "run" and not places)):
                places.append(use.place)
    return list(dict.fromkeys(places))


class _Planner:
    """Decides on each candidate of one doc in turn, knowing what it has decided so far."""

    def __init__(self, part: FollowedDoc, reader: Reader) -> None:
        self._part = part
        self._reader = reader
        self._candidates = candidates_in(part.doc, reader)
        given = [found for found in self._candidates if found.form in ("order", "offer")]
        given = [found for found in given if not part.aside(found.headings)]
        self._inside = {found for found in given if part.is_followed(found.headings)}
        self._inside |= self._install_elsewhere(given)
        inside = [found for found in given if found in self._inside]
        self._losers = passed_over(inside, reader) | passed_over([it for it in given if it not in self._inside], reader)
        installs = [found for found in inside if found.installs(reader.package) and found not in self._losers]
        self._has_ordered_install = any(install.form == "order" for install in installs)
        self._has_this_version = not all(map(self._is_other_version, installs))
        self._has_global_install = any(use.place == "global" for install in installs for use in install.uses)
        self._has_a_way = any(use.spec_of(reader.package) for found in inside for use in found.uses)
        self._has_bare_call = any(self._is_bare_call(found) for found in inside)
        self._in_blocks = {found.text for found in self._candidates if found.block}
        # What the steps so far have done.
        self._has_installed = self._has_moved = self._has_made_a_venv = self._may_have_made_files = False
        self._cloning: Block | None = None  # the last block that clones the package
        self._previous: Candidate | None = None
        self._was_previous_run = self._was_rival_run = False
        self._server = self._best_server()

    def steps(self) -> list[Step]:
        decided = {}
        for candidate in self._candidates:
            is_passed_by = not self._part.is_followed(candidate.headings)
            if candidate.form == "edit" and is_passed_by:
                continue
            if not candidate.block and candidate.form != "order" and candidate.text in self._in_blocks:
                continue
            decided[candidate] = self._step(candidate)
        return [decided[candidate] for candidate in self._install_first(decided)]

    def _step(self, candidate: Candidate) -> Step:
        self._look_back(candidate)
        step = Step(self._part.doc.path, candidate.line, candidate.text)
        if candidate.form == "edit":
            aside = self._part.aside(candidate.headings)
            self._may_have_made_files |= not aside and prose.asks_for_an_edit(candidate.text)
            why, role = _Exclusion(f'under "{aside}"') if aside else _Exclusion(FOR_A_READER, "manual")
            return replace(step, role=role, why=why)
        text = self._filled(candidate.text)
        given = self._reader.fill.values()
        blanks = tuple(blank for blank in blanks_in(text) if not any(blank in value for value in given))
        step = replace(step, text=text, blanks=blanks, calls_build=calls_build(text, self._reader))
        if candidate.entry:
            step = replace(step, server=candidate.entry.name or "server", why=_STARTED)
            why = self._why_no_server(candidate) or "an alternative to the MCP config that is started"
            return step if candidate is self._server else replace(step, role="skipped", why=why)
        surely = self._by_the_command(candidate, text)
        left_out = surely or self._by_the_words(candidate, text)
        if left_out is None:
            self._take(candidate)
            return step
        if text.startswith("git clone") and self._is_another_channel(candidate):
            self._cloning = candidate.block
        role = left_out.role if candidate in self._inside else "skipped"
        return replace(step, role=role, why=left_out.why, is_guess=not surely, may_fail=_may_fail(candidate))

    def _best_server(self) -> Candidate | None:
        """Choose one of the docs' MCP configs, which repeat for each client: the first with the fewest blanks."""
        servers = [found for found in self._candidates if found.entry and not self._why_no_server(found)]
        return min(servers, key=lambda found: len(blanks_in(self._filled(found.text))), default=None)

    def _why_no_server(self, candidate: Candidate) -> str:
        aside = self._part.aside(candidate.headings)
        program = candidate.entry.argv[0] if candidate.entry and candidate.entry.argv else ""
        if aside:
            return f'under "{aside}"'
        is_another = self._reader.package and not calls_build(candidate.text, self._reader)
        if is_another or program in ("", "docker", "podman", "cmd"):
            return "an MCP server that is not started from the build"
        return ""

    def _look_back(self, candidate: Candidate) -> None:
        """Note whether what comes before this block, or before this comment in it, was run."""
        previous = self._previous
        if previous is None or previous.block is not candidate.block or previous.comment != candidate.comment:
            self._was_rival_run = self._was_previous_run
        self._previous, self._was_previous_run = candidate, False

    def _take(self, candidate: Candidate) -> None:
        self._was_previous_run = True
        self._has_installed |= candidate.installs(self._reader.package)
        self._has_moved |= changes_folder(candidate.text)
        self._has_made_a_venv |= "venv" in candidate.text or "virtualenv" in candidate.text
        self._may_have_made_files |= not any(use.installs for use in candidate.uses)

    def _filled(self, command: str) -> str:
        """Fill the blanks in one pass, the longest first."""
        text = with_skill_paths(looks.without_needless_words(command), self._reader, has_moved=self._has_moved)
        fill = self._reader.fill
        if not fill:
            return text
        blanks = "|".join(map(re.escape, sorted(fill, key=len, reverse=True)))
        return re.sub(blanks, lambda match: fill[match[0]], text)

    def _by_the_command(self, candidate: Candidate, text: str) -> _Exclusion | None:
        """Say why the command itself is not one to run here, whatever the words around it."""
        if candidate.form == "windows" or looks.is_windows_command(text):
            return _Exclusion("for Windows")
        if looks.is_for_an_agents_prompt(text):
            return _Exclusion("to be typed to an agent, and not in a shell", "manual")
        if candidate.form == "mention":
            return _Exclusion("only named in a sentence")
        if self._is_another_channel(candidate):
            return _Exclusion("another way to get the package", "skipped" if self._part.is_picked else "manual")
        if candidate in self._losers:
            return _Exclusion(f"the same is given for {self._losers[candidate]}")
        is_mentioned_install = candidate.form == "offer" and candidate.installs(self._reader.package)
        if is_mentioned_install and (self._has_installed or self._has_ordered_install):
            return _Exclusion("the package is installed by another step")
        if self._is_other_version(candidate) and self._has_this_version:
            return _Exclusion("another version than the build")
        is_surely_a_step = not self._part.is_picked and self._part.is_setup(candidate.headings)
        if looks.is_synopsis(text) and ("command" in text.lower() or not is_surely_a_step):
            return _Exclusion("a synopsis")
        if looks.activates_an_environment(text) and not self._has_made_a_venv:
            return _Exclusion("the project's virtual environment is active already")
        return None

    def _by_the_words(self, candidate: Candidate, text: str) -> _Exclusion | None:
        """Say why its heading, its sentence or its place suggests that it is no step."""
        aside = self._part.aside(candidate.headings)
        if aside:
            return _Exclusion(f'under "{aside}"')
        if candidate.form == "output":
            return _Exclusion("it seems to be shown as output")
        if candidate not in self._inside:
            return _Exclusion("not in a section on setting up")
        if any(map(prose.is_for_windows, candidate.labels)):
            return _Exclusion("for Windows")
        if candidate.is_led_by("not-now"):
            return _Exclusion("not part of setting up")
        if _is_shown_failing(candidate):
            return _Exclusion("it is shown to fail")
        if candidate.installs(self._reader.package) and not self._has_installed:
            return None
        if candidate.is_led_by("instead") and self._was_rival_run and not candidate.installs(self._reader.package):
            return _Exclusion("an alternative to the step before")
        if candidate.form == "offer":
            return _Exclusion("only mentioned in a sentence", "manual")
        return self._in_a_readme(candidate, text) if self._part.is_picked else None

    def _in_a_readme(self, candidate: Candidate, text: str) -> _Exclusion | None:
        """Say why a README's command is no step: it is an alternative, an example, part of a script or optional."""
        if self._stands_in_for_a_global_install(candidate):
            return _Exclusion("an alternative to the global install")
        if not self._may_have_made_files and self._runs_a_missing_script(text):
            return _Exclusion("an example, of a file that the project does not have")
        if candidate.block and candidate.block.text.startswith("#!"):
            return _Exclusion("part of a script, to be saved as a file", "manual")
        managers = [use.manager for use in candidate.uses]  # "If you use pnpm" is a choice that has been made
        if any(prose.cue(lead, "optional") and words_of(lead).isdisjoint(managers) for lead in candidate.leads):
            return _Exclusion("optional", "manual")
        return None

    def _install_elsewhere(self, given: Sequence[Candidate]) -> set[Candidate]:
        """Where no heading leads to an install, in whatever language, take the first that the README has anywhere.

        With it come the lines above it in its block, and the same for other managers.
        """
        package = self._reader.package
        if any(use.spec_of(package) and use.installs for found in self._inside for use in found.uses):
            return set()
        installs = [found for found in given if found.installs(package) and not looks.uses_another_channel(found.text)]
        installs = [found for found in installs if not self._is_other_version(found)] or installs
        installs = [found for found in installs if found.form == "order"] or installs
        firsts = {install.uses[0].manager: install for install in reversed(installs)}.values()
        above = [range(install.block.line if install.block else install.line, install.line) for install in firsts]
        return {*firsts, *(found for found in given if any(found.line in lines for lines in above))}

    def _install_first(self, decided: Mapping[Candidate, Step]) -> list[Candidate]:
        """Order the candidates, moving the section that installs the package before one that uses it."""
        order = list(decided)
        taken = [found for found in order if decided[found].role == "run"]
        install = next((found for found in taken if found.installs(self._reader.package)), None)
        use = next((found for found in taken if decided[found].calls_build), None)
        if install is None or use is None or use.line >= install.line or use.headings == install.headings:
            return order
        start = next(at for at, found in enumerate(order) if found.headings == use.headings)
        between = order[start : order.index(install) + 1]
        between.sort(key=lambda found: found.headings != install.headings)
        return [*order[:start], *between, *order[start + len(between) :]]

    def _is_other_version(self, candidate: Candidate) -> bool:
        for use in candidate.uses:
            pinned = version_in(use.spec_of(self._reader.package) or "") if use.installs else None
            if pinned and pinned != "latest" and not self._reader.version.startswith(pinned.strip("^~v.x*")):
                return True
        return False

    def _is_another_channel(self, candidate: Candidate) -> bool:
        """Whether it gets the package by Homebrew, git or the like. What follows a clone in a README goes with it."""
        name = self._reader.package.rpartition("/")[2].lower()
        if not name or not (self._part.is_picked or self._has_a_way):
            return False
        if looks.uses_another_channel(candidate.text) and mentions(candidate.text.lower(), name):
            return True
        is_after_a_clone = candidate.block is not None and candidate.block is self._cloning
        return self._part.is_picked and (is_after_a_clone or looks.installs_a_checkout(candidate.text))

    def _is_bare_call(self, candidate: Candidate) -> bool:
        return not candidate.uses and calls_build(candidate.text, self._reader)

    def _stands_in_for_a_global_install(self, candidate: Candidate) -> bool:
        """Whether it is `npx tide …` beside `npm install -g tide`, labelled so or in docs that go on with `tide …`."""
        if not any(use.place == "run" and use.spec_of(self._reader.package) for use in candidate.uses):
            return False
        is_labelled = candidate.text.split()[0] in words_of(" ".join(candidate.labels))
        return self._has_global_install and (is_labelled or self._has_bare_call)

    def _runs_a_missing_script(self, text: str) -> bool:
        scripts = [run.arguments[0] for run in invocations(text) if run.program in ("node", "python") and run.arguments]
        names = [script.removeprefix("./") for script in scripts]
        return any("." in name and "/" not in name and not self._reader.has_file(name) for name in names)


def _is_shown_failing(candidate: Candidate) -> bool:
    return bool(hint(candidate.shown, "error", "unknown-flag", "unknown-command")) or candidate.is_led_by("fails")


def _may_fail(candidate: Candidate) -> bool:
    """Whether the docs show it failing, or may be speaking of an older version or of a plugin."""
    is_history = any(prose.cue(heading.title, "history") for heading in candidate.headings)
    is_gone = candidate.is_led_by("gone") or bool(prose.cue(candidate.sentence, "gone"))
    is_for_an_add_on = any(prose.cue(words, "add-on") for words in (*candidate.labels, candidate.sentence))
    is_before = any(label.lower().strip(": ") in ("before", "old") for label in candidate.labels)
    return is_history or is_gone or is_for_an_add_on or is_before or _is_shown_failing(candidate)
