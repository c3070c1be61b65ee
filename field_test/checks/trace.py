"""The trajectory is free of some failure modes."""

from typing import Annotated

from field_test.checks.check import Check, Scene, Seen
from field_test.config.values import Lower, Some
from field_test.records.trace import Mode
from field_test.trace.actions import actions_of
from field_test.trace.detectors import detect


class TraceCheck(Check):
    forbid: Some[Annotated[Mode, Lower]]

    needs_tool_calls = True

    def look(self, scene: Scene) -> Seen:
        detections = detect(actions_of(scene.trajectory, scene.variables["project_dir"]), scene.trace_rules)
        found = [
            f"{one.mode} at step {', '.join(map(str, one.steps))}: {one.detail}"
            for one in detections
            if one.mode in self.forbid
        ]
        return Seen(not found, "the trajectory", f"be free of {', '.join(self.forbid)}", "; ".join(found[:5]) or "none")
