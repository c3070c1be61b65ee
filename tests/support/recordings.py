"""What the real agent CLIs printed, fed straight to their transcripts."""

import json

from field_test import agents
from field_test.attempt import blame
from field_test.store.redaction import Redactor
from tests.support.real_agents import AGENTS
from tests.support.tools import DATA


def recording(cli, case, stream="stdout.jsonl"):
    file = DATA / "recordings" / cli / f"{case}.{stream}"
    return file.read_text() if file.exists() else ""


def first_lines(cli, case, count):
    return "".join(recording(cli, case).splitlines(keepends=True)[:count])


def lines(*events):
    return "".join(json.dumps(event) + "\n" for event in events)


def fed(cli, stdout, stderr=""):
    """The transcript of a CLI that has printed this much in its first turn."""
    transcript = agents.resolve(AGENTS[cli], {}).transcript(Redactor({}))
    transcript.begin_turn("Set up the package.")
    transcript.stdout(stdout.encode())
    transcript.stderr(stderr.encode())
    return transcript


def reason_at_exit(transcript, exit_code=0, overtime=None):
    """End the turn, and return the reason of its fault. With no exit code, the gate ended the process."""
    fault = blame.at_end(transcript, exit_code, overtime)
    return fault and fault.reason
