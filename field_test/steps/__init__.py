"""Following docs with no model: what `field-test check` and `stub:compliant` both do.

`sections` picks the parts of the docs that are about setting up, and `plan` turns those into steps. It asks `prose`
what the words around a block mean, `managers` what a command does, and `alternatives` which of several to take.
`shell` runs the steps.

Stubs import this package inside the sandbox, so it needs only markdown-it-py and psutil.
"""
