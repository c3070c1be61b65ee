"""What a run tells its watcher. This one listens and says nothing."""

from field_test.records.run import PlannedCell
from field_test.records.scorecard import Scorecard
from field_test.store.redaction import Redactor
from field_test.store.runs import StoredRun


class Progress:
    def guard(self, redactor: Redactor) -> None:
        """Called as soon as the run knows its secrets."""

    def step(self, message: str) -> None:
        pass

    def begin(self, stored: StoredRun) -> None:
        pass

    def launched(self, cell: PlannedCell, round: int, attempt: int) -> None:
        pass

    def tick(self) -> None:
        pass

    def finished(self, cell: PlannedCell, card: Scorecard) -> None:
        pass

    def stopped(self, stored: StoredRun) -> None:
        """The run was cut short, and what it has is stored."""

    def end(self) -> None:
        pass
