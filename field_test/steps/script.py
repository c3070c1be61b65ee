"""What `field-test check` runs inside the sandbox: an order on stdin, and a line of JSON for each step on stdout."""

import json
import sys
import time
from dataclasses import asdict
from pathlib import Path

from field_test.steps.shell import Shell


def main() -> None:
    """Run the steps until one does not work."""
    order = json.load(sys.stdin)
    deadline = time.monotonic() + order["seconds"]
    with Shell() as shell:
        for command, may_serve in order["steps"]:
            before = _undelivered()
            result = shell.run(command, may_serve=may_serve, seconds=deadline - time.monotonic())
            print(json.dumps({"result": asdict(result), "found_no_route": _undelivered() > before}), flush=True)
            if not result.worked:
                return


def _undelivered() -> int:
    """Count the packets that found no route or no open port. What goes round the proxy leaves no other trace."""
    counters = Path("/proc/net/snmp")
    if not counters.exists():
        return 0
    rows = [line.split() for line in counters.read_text().splitlines()]
    pairs = [
        pair for names, values in zip(rows[::2], rows[1::2], strict=False) for pair in zip(names, values, strict=False)
    ]
    return sum(int(value) for name, value in pairs if name in ("OutNoRoutes", "NoPorts", "AttemptFails"))
