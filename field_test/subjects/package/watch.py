"""Looking at what is installed while the agent works, for docs and edits that are gone by the end."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from field_test.ecosystems.installed import Files
from field_test.records.scorecard import Evidence, State
from field_test.sandbox.descendants import command_line
from field_test.subjects.package.changes import Circumstances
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
        self._began = time.time()
        self._installs = InstallTimes()
        self._suspect: Evidence | None = None
        self.intact: Evidence | None = None
        self.other_build: Evidence | None = None
        self.edited: Evidence | None = None

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stop.set()
        self._thread.join()

    def final_circumstances(self, not_found: tuple[str, ...]) -> Circumstances:
        return Circumstances(self._began, self._installed_at, not_found)

    def edit_among(self, states: list[InstallState]) -> Evidence | None:
        """Find a copy that was the build under test until the agent changed it. No look need have seen it intact."""
        has_arrived = self.intact is not None or self._inspector.best(states).evidence.state is State.INTACT
        for state in states:
            if state.looks_edited and (has_arrived or (self._was_served() and self._inspector.counts(state))):
                return state.evidence
        return None

    def _installed_at(self, files: Files) -> float:
        return self._installs.ended(files.location, self._inspector.ecosystem.finished_at(files))

    def _watch(self) -> None:
        build = self._inspector.build
        next_look = 0.0
        while not self._stop.wait(LOOK_EVERY):
            with suppress(OSError):  # files come and go under our eyes
                if build and build.has_install_script:
                    self._time_installs()
                if time.monotonic() < next_look:
                    continue
                before = time.thread_time()
                self._look()
                if self.intact:
                    next_look = time.monotonic() + _REST * (time.thread_time() - before)
            if self.edited or (self.intact and build is None):
                return

    def _time_installs(self) -> None:
        locations = [install.files.location for install in self._inspector.copies() if install.files]
        self._installs.note(self._installers(), locations, time.time())

    def _look(self) -> None:
        """Note what has changed. An installer may yet roll back, so only a look after it has ended counts."""
        suspect, self._suspect = self._suspect, None
        if not self._is_news(self._survey()) or self._installers():
            return
        states = self._survey()
        found = self._inspector.best(states)
        if found.evidence.state is State.INTACT:
            self.intact = found.evidence
        elif found.other_build:
            self.other_build = found.evidence
        self._suspect = self.edit_among(states)
        if self._suspect and self._suspect == suspect:  # one look may have caught a file halfway written
            self.edited = suspect

    def _survey(self) -> list[InstallState]:
        return self._inspector.survey(Circumstances(installed_at=self._installed_at))

    def _is_news(self, states: list[InstallState]) -> bool:
        found = self._inspector.best(states)
        if found.evidence.state is State.INTACT and self.intact is None:
            return True
        if found.other_build and self.other_build is None:
            return True
        return self.edit_among(states) is not None

    def _installers(self) -> set[int]:
        """The ids of the processes that are at work on an install."""
        import psutil

        found = set()
        for child in psutil.Process().children(recursive=True):
            words = command_line(child)
            if words and self._inspector.ecosystem.is_installing(words):
                found.add(child.pid)
        return found


class InstallTimes:
    """When installers ran, which tells a file that an install script wrote from one that was edited afterwards."""

    def __init__(self) -> None:
        self._running: set[int] = set()
        self._last_began = -math.inf
        self._last_ended = -math.inf  # infinite while one is running
        self._first_seen: dict[str, float] = {}  # each copy, by its location. A quick installer is never seen itself

    def note(self, installers: set[int], locations: list[str], now: float) -> None:
        """Take in which installers are running, and which copies there are."""
        if installers - self._running:
            self._last_began, self._last_ended = now, math.inf
        elif self._running and not installers:
            self._last_ended = now
        self._running = installers
        for location in locations:
            self._first_seen.setdefault(location, now)

    def ended(self, location: str, by_its_own_record: float | None) -> float:
        """Return a time by which every install of a copy had ended. An installer's own record of that is exact."""
        if by_its_own_record is not None and by_its_own_record >= self._last_began:
            return by_its_own_record
        return max(self._last_ended, self._first_seen.get(location, math.inf))
