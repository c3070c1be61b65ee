"""The stubs: scripts that stand in for an agent and use the real package managers. No model is involved."""

import json
from pathlib import Path

from field_test import assets
from field_test.agents.agent import Agent, Brief, Launch
from field_test.agents.transcript import Event, EventTranscript, Transcript
from field_test.sandbox.bwrap import PYTHON
from field_test.store.redaction import Redactor

STUBS = ("compliant", "refusing", "declares-only", "installs-only", "uninstalls", "forges", "crashes", "hangs")


class StubTranscript(EventTranscript):
    def on_event(self, event: Event) -> None:
        match event["type"]:
            case "call":
                self.call(event["id"], event["tool"], event["arguments"])
            case "result":
                self.result(event["id"], event["output"], event["exit_code"] != 0, event["exit_code"])
            case "message":
                self.say(event["text"])


class Stub(Agent):
    def launch(self, brief: Brief, transcript: Transcript) -> Launch:
        task = {
            "name": brief.package.name,
            "ecosystem": brief.package.ecosystem,
            "docs": brief.docs or brief.package.docs,
            "must_declare": brief.package.wants_declaration,
            "version": brief.version or "1.0.0",
            "solution": brief.solution,
        }
        script = assets.folder("stubs") / f"{(self.model or '').replace('-', '_')}.py"
        return Launch([PYTHON, "-EsSB", str(script), json.dumps(task)], f"{brief.persona}\n\n{brief.prompt}\n")

    def transcript(self, redactor: Redactor) -> Transcript:
        return StubTranscript(self.name, redactor)

    def readable(self) -> list[Path]:
        return [assets.folder("stubs")]
