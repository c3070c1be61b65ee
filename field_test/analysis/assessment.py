"""Everything that is computed from a stored run, as the reports take it."""

from collections.abc import Sequence
from dataclasses import dataclass

from field_test.records.comparison import Comparison
from field_test.records.finding import Diagnosis
from field_test.records.summary import Summary
from field_test.store.runs import StoredRun


@dataclass(frozen=True)
class Assessment:
    stored: StoredRun
    summary: Summary
    diagnosis: Diagnosis
    comparisons: Sequence[Comparison]
