import json

import pytest

from field_test.relay.call import Asked
from field_test.relay.journal import Journal
from field_test.relay.wire import wire_for
from field_test.store.redaction import Redactor
from tests.support.provider import KEY, SAMPLES, sse


class Tape(Journal):
    """A journal that is handed its calls directly, with no server between."""

    def play(self, wire, request=None, answer=None, subagent=None):
        """Make one call. By default the request and the streamed answer are the format's sample."""
        sample = SAMPLES[wire]
        asked = Asked("POST", sample.path, wire_for("POST", sample.path), subagent)
        call = self.open(asked, json.dumps(sample.request if request is None else request).encode())
        call.begin_answer(200)
        call.read(sse(*sample.events) if answer is None else answer)
        call.finish()


@pytest.fixture
def tape():
    tape = Tape("https://gateway.example", Redactor({"API_KEY": KEY}))
    yield tape
    tape.close()
