"""The last step of every run: from what is stored to the summary and the reports."""

from pathlib import Path

from field_test.docs import all_commands, read_doc
from field_test.records.run import Run
from field_test.records.scorecard import CheckResult, Evidence, Scorecard, Usage
from field_test.records.summary import Summary
from field_test.records.trajectory import AgentInfo, Trajectory, TrajectoryStep
from field_test.report.files import write_reports
from field_test.report.html.environment import load_templates
from field_test.store import runs
from field_test.store.redaction import Redactor
from field_test.verdict.assessment import Assessment
from field_test.verdict.summary import assess


def conclude(folder: Path, redactor: Redactor) -> Assessment:
    """Compute the verdict of the run in `folder`, and write its summary and reports there."""
    stored = runs.load(folder)
    runs.save_outcomes(stored)
    assessment = assess(stored)
    write_reports(assessment, redactor)
    return assessment


def load_ahead() -> None:
    """Load templates, parsers and schemas, for a caller that would else be waiting.

    `conclude` needs them. So do the workers, each of which would have to build the schemas that it has not inherited.
    """
    all_commands(read_doc("README.md", "```sh\ntrue\n```"))
    load_templates()
    for record in (Usage, CheckResult, Evidence, Scorecard, AgentInfo, TrajectoryStep, Trajectory, Run, Summary):
        record.model_rebuild()
