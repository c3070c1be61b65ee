"""The wire formats that the relay can read. A new one is a file here, and a line in `WIRES`."""

from field_test.relay.wire import anthropic, chat, gemini, responses
from field_test.relay.wire.base import Wire

WIRES = (anthropic.WIRE, responses.WIRE, chat.WIRE, gemini.WIRE)


def wire_for(method: str, path: str) -> Wire | None:
    """Find the format of a request that asks a model for an answer. Any other request has none."""
    if method != "POST":
        return None
    for wire in WIRES:
        if path.rstrip("/").endswith(wire.routes):
            return wire
    return None
