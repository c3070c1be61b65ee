"""The real agent CLIs, against the scripted model, with a dummy key and no network."""

import json
import os
import sys

from tests.support import scripted_model
from tests.support.gate import DONE_CHECK, UNPACK
from tests.support.tools import need

KEY = "dummy-key-0123456789"
AGENTS = {
    "claude": "claude:sonnet",
    "codex": "codex",
    "gemini": "gemini:gemini-2.5-pro",
    "opencode": "opencode:anthropic/claude-sonnet-4-5",
}
# Steps for the package of `quick_gate`.
GET_DOCS = {"shell": UNPACK}
FINISH = [{"shell": "touch done.txt"}, {"text": "Done."}]


def script_model(gate, script, user=0):
    """From here on, the gate's commands run as `user`, in a network namespace that holds only the scripted model."""
    need("unshare", "node")
    gate.add_client("agents")
    (file := gate.root / "script.json").write_text(json.dumps(script))
    unshare = ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    gate.prefix = [*unshare, sys.executable, "-I", scripted_model.__file__, str(file), str(gate.root / "model.jsonl")]
    if user:
        gate.prefix += ["unshare", f"--map-user={user}", f"--map-group={user}"]
    gate.env |= dict.fromkeys(("ANTHROPIC_API_KEY", "CODEX_API_KEY", "GEMINI_API_KEY"), KEY)
    gate.env |= dict.fromkeys(("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"), scripted_model.URL)
    gate.env["OPENAI_BASE_URL"] = f"{scripted_model.URL}/v1"


def quick_gate(gate, script, top="", tables="", user=0):
    """A gate with nothing to pack or install, which wants done.txt."""
    gate.configure(top, f"{DONE_CHECK}\n{tables}")
    script_model(gate, script, user)
    return gate


def model_requests(gate):
    """What the scripted model was sent: path, headers and body."""
    return [json.loads(line) for line in (gate.root / "model.jsonl").read_text().splitlines()]


def model_calls(run):
    """What the relay recorded of the first attempt."""
    return [json.loads(line) for line in run.read("model-calls.jsonl").splitlines()]
