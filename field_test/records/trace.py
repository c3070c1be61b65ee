"""What the detectors and the scores make of one trajectory."""

from typing import Literal

from field_test.records import Record

Mode = Literal["retry_loop", "arg_mangling", "hallucinated_tool", "wrong_tool", "sequence_violation", "context_amnesia"]


class TraceRules(Record):
    """What a scenario expects of an agent's calls."""

    expected: tuple[str, ...] = ()
    ruled_out: tuple[str, ...] = ()


class Detection(Record):
    mode: Mode
    subject: str
    detail: str
    steps: tuple[int, ...]


class TraceScores(Record):
    tool_selection: float
    argument_quality: float
    sequence: float
    recovery: float
    efficiency: float
    composite: float


class TraceReport(Record):
    detections: tuple[Detection, ...]
    scores: TraceScores | None  # None where no calls are expected
