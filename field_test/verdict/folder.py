"""Reads from a run's folder what the verdict asks for."""

from collections.abc import Iterator, Mapping
from functools import cache

from field_test.errors import GateError
from field_test.records.finding import DocLine
from field_test.records.run import PlannedCell
from field_test.records.scorecard import Scorecard
from field_test.records.stored import StoredRun
from field_test.records.trajectory import Trajectory
from field_test.sandbox.tree import Tree
from field_test.store import runs
from field_test.subjects import config_of_subjects, subject_of
from field_test.subjects.subject import Artifact
from field_test.text import decode


class _Texts(Mapping[str, str]):
    """A build's docs as text. Each is read when it is first wanted, since a site may have thousands."""

    def __init__(self, docs: Mapping[str, bytes]) -> None:
        self._docs = docs
        self._read: dict[str, str] = {}

    def __getitem__(self, path: str) -> str:
        if path not in self._read:
            self._read[path] = decode(self._docs[path])
        return self._read[path]

    def __iter__(self) -> Iterator[str]:
        return iter(self._docs)

    def __len__(self) -> int:
        return len(self._docs)


class RunFolder:
    """Reads a run's files one at a time, since all its trajectories may not fit in memory."""

    def __init__(self, stored: StoredRun) -> None:
        self._stored = stored
        self._artifact = cache(self._restored)
        self._docs: dict[str, Mapping[str, str]] = {}

    def trajectory(self, card: Scorecard) -> Trajectory | None:
        """What the agent said and did. An attempt that was cut short may have none."""
        return runs.read_trajectory(self._stored.folder / card.folder)

    def prompt(self, cell: PlannedCell) -> str:
        """The prompt as a cell's first attempt got it, less the persona. Empty if none was launched."""
        tree = Tree(self._stored.folder.resolve())
        sent = (tree.read(f"{card.folder}/prompt.md") for card in self._stored.cards if card.cell == cell.id)
        persona = self._stored.run.texts.get(f"persona:{cell.persona}", "")
        return decode(next(filter(None, sent), b"")).removeprefix(persona).strip()

    def docs(self, source: str) -> Mapping[str, str]:
        """The text of each doc of a build, by its path. Empty if the run has travelled without its build."""
        if source not in self._docs:
            artifact = self._artifact(source)
            self._docs[source] = _Texts(artifact.docs if artifact else {})
        return self._docs[source]

    def origins(self, source: str) -> Mapping[str, str]:
        """The source file of each of those docs that has a known one."""
        artifact = self._artifact(source)
        return artifact.origins if artifact else {}

    def trace_back(self, source: str, line: DocLine) -> DocLine:
        """A line of a doc, pointed at the file that the doc was rendered from, if it was."""
        artifact = self._artifact(source)
        return artifact.trace_back(line, line.text) if artifact else line

    def base_run(self) -> StoredRun | None:
        """The run that this one was run against, unless it has been moved or cleaned away since."""
        against = self._stored.run.against
        if not against:
            return None
        try:
            return runs.load(self._stored.folder / against)
        except GateError:
            return None

    def _restored(self, source: str) -> Artifact | None:
        folder, run = self._stored.folder, self._stored.run
        builds = {build.source: build for build in run.builds}
        if source not in builds:
            return None
        try:
            return subject_of(config_of_subjects(folder, run)).restore(folder, builds[source])
        except (GateError, OSError):
            return None
