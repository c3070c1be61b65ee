"""`field-test check`: the docs' own setup steps, run with no agent.

`run` leads a check from the config, which `settings` reads or infers, to its `records`. `following` runs the steps in
the sandbox, `blame` says whose fault a failed step is, and `judging` turns all that was seen into problems.
`printing` and `reports` show the result.
"""
