"""The two streams, and how a command that has a verdict ends."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from field_test.report.console import Printer

if TYPE_CHECKING:
    from field_test.analysis.assessment import Assessment
    from field_test.report.progress import Progress

out = Printer()
err = Printer(stderr=True)


def progress(as_json: bool = False, *, scorecards: bool = True, steps: bool = True) -> Progress:
    from field_test.report.terminal import TerminalProgress

    return TerminalProgress(err if as_json else out, err, scorecards=scorecards, steps=steps)


def print_text(document: str) -> None:
    """As UTF-8, whatever the locale."""
    with suppress(BrokenPipeError):
        sys.stdout.flush()
        sys.stdout.buffer.write(document.encode("utf-8", "backslashreplace"))
        sys.stdout.flush()


def add_job_summary(markdown: str) -> None:
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with open(path, "a", encoding="utf-8") as file:
                file.write(f"{markdown}\n")
        except OSError as error:  # no reason to withhold a verdict
            err.line(("warning: ", "yellow"), f"cannot write GITHUB_STEP_SUMMARY: {error.strerror}")


def finish(concluded: Assessment, as_json: bool) -> int:
    from field_test.report.terminal import print_summary

    folder = concluded.stored.folder
    print_summary(err if as_json else out, concluded)
    if as_json:
        print_text((folder / "summary.json").read_text("utf-8"))
    add_job_summary((folder / "SUMMARY.md").read_text("utf-8"))
    return concluded.summary.exit_code
