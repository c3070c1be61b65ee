"""Following docs with no model: what `field-test check` and `stub:compliant` both do.

`sections` says which parts of the docs are about setting up, `candidates` finds every command, and `plan` gives each
its role. It asks `alternatives` which of several to take, and `reading` what words suggest. `shell` runs the steps,
and `statuses` finds the command that failed. `counter_tests` tries that again, and `blame` weighs the `evidence`
against the outside `causes`.

Stubs import this package inside the sandbox, so it must load quickly, and import little of the gate.
"""
