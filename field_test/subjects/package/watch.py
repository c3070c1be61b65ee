"""Looking at what is installed while the agent works, for docs and edits that are gone by the end."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from field_test.reading.managers import is_installing
from field_test.records.departure import Departure
from field_test.records.scorecard import Evidence, State
from field_test.sandbox.descendants import command_line
from field_test.subjects.package.inspector import Inspector, InstallState

LOOK_EVERY = 0.1  # seconds
_REST = 30  # once the docs have arrived, the pause is this many times what a look costs


class Watch:
    """A thread that looks until it is stopped. `was_served` tells whether an installer has fetched the build."""

    def __init__(self, inspector: Inspector, was_served: Callable[[], bool]) -> None:
        self._inspector = inspector
        self._was_served = was_served
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._last_look: set[Departure] = set()
        self.intact: Evidence | None = None
        self.other_build: Evidence | None = None
        self.edits: dict[str, Departure] = {}  # by path. Two looks in a row saw each

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stop.set()
        self._thread.join()

    def survey(self) -> list[InstallState]:
        """Examine every copy. An altered one counts as the build if the build was fetched or has been seen."""
        states = self._inspector.survey()
        was_seen = self.intact is not None or self._inspector.best(states).evidence.state is State.INTACT
        was_served = self._was_served()
        return [state.as_the_build() if was_seen or (was_served and state.is_whole) else state for state in states]

    def _watch(self) -> None:
        next_look = 0.0
        while not self._stop.wait(LOOK_EVERY):
            if time.monotonic() < next_look:
                continue
            before = time.thread_time()
            with suppress(OSError):  # files come and go under our eyes
                self._look()
            if self.intact and self._inspector.build is None:
                return
            if self.intact:
                next_look = time.monotonic() + _REST * (time.thread_time() - before)

    def _look(self) -> None:
        """Note what has changed. An installer may yet roll back, so only a look after it has ended counts."""
        last_look, self._last_look = self._last_look, set()
        if not self._is_news(self.survey()) or self._is_installer_running():
            return
        states = self.survey()
        found = self._inspector.best(states)
        if found.evidence.state is State.INTACT:
            self.intact = found.evidence
        elif found.other_build:
            self.other_build = found.evidence
        self._last_look = _edits_in(states)
        for edit in self._last_look & last_look:  # one look may have caught a file halfway written
            self.edits[edit.name] = edit

    def _is_news(self, states: list[InstallState]) -> bool:
        found = self._inspector.best(states)
        if found.evidence.state is State.INTACT and self.intact is None:
            return True
        if found.other_build and self.other_build is None:
            return True
        return any(edit.name not in self.edits for edit in _edits_in(states))

    def _is_installer_running(self) -> bool:
        import psutil

        command_lines = map(command_line, psutil.Process().children(recursive=True))
        return any(words and is_installing(words, self._inspector.package.ecosystem) for words in command_lines)


def _edits_in(states: list[InstallState]) -> set[Departure]:
    """Collect the departures of the build's copies, except a copy that an installer is still writing or removing."""
    builds = [state for state in states if state.is_whole and state.evidence.state is State.INTACT]
    return {departure for state in builds for departure in state.departures}
