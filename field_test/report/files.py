"""The reports that every run folder gets."""

from field_test.records.summary import Summary
from field_test.report import markdown
from field_test.store import atomic
from field_test.store.runs import StoredRun


def write_reports(stored: StoredRun, summary: Summary) -> None:
    atomic.write(stored.folder / "SUMMARY.md", markdown.render(stored, summary))
