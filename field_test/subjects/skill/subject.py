"""A skill as a `Subject`: obtained from a folder, and offered where the agent looks for a project's skills."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from field_test.agents.agent import SKILL_FOLDERS, Agent, StubTask
from field_test.config.files import ConfigFile
from field_test.config.skill import Skill
from field_test.config.sources import Source
from field_test.errors import BuildFault, GateError
from field_test.reading import front_matter
from field_test.records.run import StoredBuild, is_stub
from field_test.records.scorecard import CheckResult, Evidence
from field_test.sandbox.tree import Tree
from field_test.sandbox.workspace import Workspace
from field_test.subjects.folders import open_folder
from field_test.subjects.skill import archive, observer
from field_test.subjects.skill.archive import MAIN, SkillFiles
from field_test.subjects.skill.bundle import PLUGIN_MANIFEST, Bundle
from field_test.subjects.skill.copies import PLUGIN_FOLDER, Copies
from field_test.subjects.skill.folder import read_skill, skill_folders
from field_test.subjects.skill.links import dead_links
from field_test.subjects.stored import Zipped, ZippedArtifact, stored_archive
from field_test.subjects.subject import Artifact, Offer, Subject
from field_test.subjects.withheld import WITHHELD, Empty


@dataclass(frozen=True)
class SkillSubject(Subject):
    """The config's `[skill]`."""

    built_in_names = (observer.LOADED, observer.INTACT)
    lists_docs = False

    file: ConfigFile

    @property
    def skill(self) -> Skill:
        assert self.file.config.skill
        return self.file.config.skill

    @property
    def name(self) -> str:
        return self.file.resolve(self.skill.source_text).name

    def judged_by(self) -> Mapping[str, object]:
        return self.skill.model_dump(include={"may_change"})

    def built_in_checks(self, evidence: Evidence, expect_install: bool) -> list[CheckResult]:
        return observer.built_in_checks(evidence, expect_install, self.skill.may_change)

    def problem_with(self, agent: Agent) -> str | None:
        if agent.gives_tool_calls:
            return None
        return (
            f"agent '{agent.name}' is a plain command, so nothing would show whether it loads the skill. "
            "Name its provider, with --provider or in its table, and the relay will see that. "
            "If it calls no model, use --agent stub:compliant"
        )

    def obtain(self, source: Source, scratch: Path, gated: Artifact | None = None) -> Artifact:
        """Pack the folder. A skill is never published, so a rerun gets the one that was `gated`."""
        if gated is not None:
            return gated
        in_the_tree = source.path or self.file.resolve(self.skill.source_text)
        top, private = open_folder(self.file, source, in_the_tree, scratch)
        shown_as = os.path.relpath(in_the_tree, self.file.folder)
        if (top / PLUGIN_MANIFEST).is_file() and not (top / MAIN).exists() and not self._is_list(in_the_tree):
            bundle, places = _plugin(read_skill(top, private), shown_as), {"": shown_as}
        else:
            bundle, places = self._skills(top, in_the_tree, private)
        origins = {doc: _origin(path, places) for doc, path in bundle.doc_paths.items()}
        is_for_claude = bundle.is_plugin and "clis" not in self.skill.model_fields_set
        warnings = []
        for start in bundle.names:
            origin = _origin(start + MAIN, places)
            examined = front_matter.examine(bundle.files[start + MAIN].data, self.file.resolve(origin).parent.name)
            warnings += _weigh(examined.flaws, origin, ["claude"] if is_for_claude else self.skill.clis)
        for doc, line, target in dead_links(bundle):
            warnings.append(f"{origins[doc]}:{line}: the link to {target} leads to no file of the skill")
        packed, contents = archive.pack(bundle.files, scratch), archive.contents_of(bundle.files)
        return SkillArtifact(SkillBuild(source.text, packed, contents, origins, bundle.name, warnings), self)

    def _is_list(self, in_the_tree: Path) -> bool:
        return not isinstance(self.skill.source, str) and in_the_tree == self.file.folder

    def _skills(self, top: Path, in_the_tree: Path, private: Sequence[Path]) -> tuple[Bundle, dict[str, str]]:
        """Read a skill or a set. Return it, and where in the source tree each of its folders is."""
        read: list[tuple[str, str, SkillFiles]] = []
        for inside in self.skill.source if self._is_list(in_the_tree) else ["."]:
            given = (top / os.path.expanduser(inside)).resolve()
            for folder in skill_folders(given, os.path.relpath(in_the_tree / inside, self.file.folder)):
                place = os.path.normpath(in_the_tree / os.path.relpath(folder, top))
                files = read_skill(folder.resolve(), private)
                name = front_matter.examine(files[MAIN].data, os.path.basename(place)).name
                read.append((name, os.path.relpath(place, self.file.folder), files))
        _refuse_namesakes([(name, place) for name, place, _ in read])
        if len(read) == 1:
            [(name, place, files)] = read
            return Bundle(files, name), {"": place}
        whole = {f"{name}/{path}": file for name, _, files in read for path, file in files.items()}
        return Bundle(whole, in_the_tree.name), {f"{name}/": place for name, place, _ in read}

    def restore(self, run_folder: Path, stored: StoredBuild) -> "SkillArtifact":
        path = stored_archive(run_folder, stored, "skill")
        return SkillArtifact(SkillBuild(stored.source, path, stored.contents, stored.origins, stored.name), self)

    def any_version(self) -> Empty:
        return Empty(self.name)


@dataclass(frozen=True)
class SkillBuild(Zipped):
    """One version of the skill, in an archive."""

    name: str  # its front matter's, and that of its folder in a project
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class SkillArtifact(ZippedArtifact):
    """The skill under test."""

    kind = "skill"
    build: SkillBuild
    subject: SkillSubject

    @property
    def warnings(self) -> Sequence[str]:
        return self.build.warnings

    @property
    def label(self) -> str:
        return self.build.name

    @property
    def bundle(self) -> Bundle:
        return Bundle(archive.unpack(self.build.archive), self.label)

    @property
    def docs(self) -> Mapping[str, bytes]:
        bundle = self.bundle
        return {doc: bundle.files[path].data for doc, path in bundle.doc_paths.items()}

    def published_source(self, version: str | None) -> str:
        if len(self.subject.file.config.subjects) == 1:
            raise GateError(
                "a skill has no published release to repeat a run against. "
                'To gate the one in a tag, use `field-test run --source "git:TAG"`'
            )
        return self.build.source

    def found_in_fixture(self, project: Tree) -> str | None:
        """Find a skill of the same name in the project, which an agent might load in place of the one under test."""
        folders = (*SKILL_FOLDERS, ".codex/skills", ".gemini/skills", ".opencode/skills", ".opencode/skill")
        places = (f"{folder}/{name}" for name in self.bundle.names.values() for folder in folders)
        return next((place for place in places if project.is_file(f"{place}/{MAIN}")), None)

    def without_docs(self, docs: Iterable[bytes], scratch: Path) -> Artifact:
        return Empty(self.label, WITHHELD)

    def stub_task(self, solution: Sequence[str] | None) -> StubTask:
        bundle = self.bundle
        docs, count = list(bundle.doc_paths), len(bundle.names)
        return StubTask(
            skill=f"{SKILL_FOLDERS[0]}/{bundle.name}" if bundle.is_single else SKILL_FOLDERS[0],
            mains=docs[:count],
            references=docs[count:],
            plugin=f"{PLUGIN_FOLDER}/{bundle.name}" if bundle.is_plugin else "",
            solution=solution,
        )

    def offer(self, workspace: Workspace) -> "SkillOffer":
        bundle = self.bundle
        return SkillOffer(bundle, Copies(workspace, bundle))


@dataclass(frozen=True)
class SkillOffer(Offer):
    """The skill's copies in one attempt's project."""

    bundle: Bundle
    copies: Copies

    def add_files(self, agent: Agent | None) -> Sequence[Path]:
        """Copy the skills into the project, or the whole plugin for an agent that loads one. A stub gets both."""
        has_plugins = self.bundle.is_plugin and agent is not None and agent.has_plugins
        if not has_plugins:
            self.copies.add(agent.skill_folders if agent else SKILL_FOLDERS)
        if has_plugins or (self.bundle.is_plugin and (agent is None or is_stub(agent.name))):
            self.copies.add_plugin()
        return list(self.copies.folders)

    def set_aside(self) -> AbstractContextManager[None]:
        return self.copies.set_aside()

    def watch(self) -> observer.SkillObserver:
        return observer.SkillObserver(self.bundle, self.copies)


def _plugin(files: SkillFiles, shown_as: str) -> Bundle:
    name = Bundle(files, "").manifest.get("name")
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w.-]*", name):
        manifest = os.path.normpath(f"{shown_as}/{PLUGIN_MANIFEST}")
        raise BuildFault("bad-front-matter", f"{manifest}:1: Claude Code wants JSON here, with a `name` of one word")
    bundle = Bundle(files, name)
    if not bundle.names:
        raise GateError(f"the plugin in '{shown_as}' has no skills/NAME/{MAIN}, so nothing would show that it loaded")
    _refuse_namesakes([(name, os.path.normpath(f"{shown_as}/{start}")) for start, name in bundle.names.items()])
    return bundle


def _refuse_namesakes(skills: Sequence[tuple[str, str]]) -> None:
    """Raise if two of these skills, each a name and a folder, have the same name."""
    for (name, one), (other_name, other) in combinations(skills, 2):
        if name.lower() == other_name.lower():
            raise GateError(f"two skills are named '{name}', in {one} and {other}. An agent would be offered only one")


def _origin(path: str, places: Mapping[str, str]) -> str:
    start = next(start for start in places if path.startswith(start))
    return os.path.normpath(f"{places[start]}/{path.removeprefix(start)}")


def _weigh(flaws: Sequence[front_matter.Flaw], path: str, clis: Sequence[str]) -> list[str]:
    """Raise `BuildFault` if one of these CLIs would reject the skill, and otherwise return the flaws as warnings."""
    faults, warnings = [], []
    for flaw in flaws:
        message = f"{path}:{flaw.line}: {flaw.what}"
        if flaw.rejected_by:
            message += f". Rejected by: {', '.join(flaw.rejected_by)}"
        if set(flaw.rejected_by).isdisjoint(clis):
            warnings.append(message)
        else:
            faults.append(message)
    if not faults:
        return warnings
    accepting = [cli for cli in clis if not any(cli in flaw.rejected_by for flaw in flaws)]
    if accepting:
        faults.append(f"If the skill is not meant for every CLI, set clis = {json.dumps(accepting)} under [skill]")
    raise BuildFault("bad-front-matter", "\n".join(faults))
