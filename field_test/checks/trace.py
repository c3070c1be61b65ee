"""The trajectory is free of some failure modes."""

from typing import Annotated

from field_test.checks.check import Check, CheckContext, CheckOutcome, Needs
from field_test.config.values import Lower, Some
from field_test.records.trace import Mode
from field_test.trace.actions import actions_of
from field_test.trace.detectors import detect


class TraceCheck(Check):
    """The agent's calls are free of some failure modes. It needs an agent that reports its tool calls."""

    forbid: Some[Annotated[Mode, Lower]]

    uses_trace_rules = True

    def _wants_nothing(self) -> bool:
        return True

    def needs(self) -> Needs:
        return Needs(tool_calls=True)

    def evaluate(self, context: CheckContext) -> CheckOutcome:
        actions = actions_of(context.trajectory, context.variables["project_dir"])
        found = []
        for detection in detect(actions, context.trace_rules):
            if detection.mode in self.forbid:
                steps = ", ".join(map(str, detection.steps))
                found.append(f"{detection.mode} at step {steps}: {detection.detail}")
        claim = f"be free of {', '.join(self.forbid)}"
        return CheckOutcome(not found, "the trajectory", claim, "; ".join(found[:5]) or "none")
