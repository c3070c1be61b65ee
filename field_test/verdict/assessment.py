"""Everything that is computed from a stored run, as the reports take it."""

from collections.abc import Sequence
from dataclasses import dataclass

from field_test.records.comparison import Comparison
from field_test.records.finding import Diagnosis
from field_test.records.stored import StoredRun
from field_test.records.summary import Summary
from field_test.verdict.folder import RunFolder


@dataclass(frozen=True)
class Assessment:
    """A run, its verdict, its findings and its comparisons."""

    stored: StoredRun
    summary: Summary
    diagnosis: Diagnosis
    comparisons: Sequence[Comparison]
    files: RunFolder
