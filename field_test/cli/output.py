"""The two streams, and how a command that has a verdict ends."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from field_test.report import job_summary
from field_test.report.console import Printer

if TYPE_CHECKING:
    from field_test.records.events import Progress
    from field_test.verdict.assessment import Assessment

out = Printer()
err = Printer(stderr=True)


def for_people(as_json: bool) -> Printer:
    """Where text for people goes. With --json, stdout holds the JSON and nothing else."""
    return err if as_json else out


def progress(as_json: bool = False, *, scorecards: bool = True, steps: bool = True) -> Progress:
    """A listener that shows a run's events on the terminal."""
    from field_test.report.progress import TerminalProgress

    return TerminalProgress(for_people(as_json), err, scorecards=scorecards, steps=steps)


def warn(message: str) -> None:
    err.line(("warning: ", "yellow"), message)


def print_text(document: str) -> None:
    """Write a document to stdout as UTF-8, whatever the locale."""
    with suppress(BrokenPipeError):
        sys.stdout.flush()
        sys.stdout.buffer.write(document.encode("utf-8", "backslashreplace"))
        sys.stdout.flush()


def print_json(document: object) -> None:
    from field_test.store.atomic import as_json

    print_text(as_json(document))


def add_job_summary(markdown: str) -> None:
    """Add to the summary page of a GitHub Actions job, if this is one."""
    path = os.environ.get("GITHUB_STEP_SUMMARY")
    if not path:
        return
    try:
        with open(path, "ab") as file:
            file.write(job_summary.addition(markdown, used=os.fstat(file.fileno()).st_size))
    except OSError as error:  # no reason to withhold a verdict
        warn(f"cannot write GITHUB_STEP_SUMMARY: {error.strerror}")


def finish(concluded: Assessment, as_json: bool) -> int:
    """Print a run's verdict, and return its exit code."""
    from field_test.report.terminal import print_summary

    folder = concluded.stored.folder
    print_summary(for_people(as_json), concluded)
    if as_json:
        print_text((folder / "summary.json").read_text("utf-8"))
    add_job_summary((folder / "SUMMARY.md").read_text("utf-8"))
    return concluded.summary.exit_code
