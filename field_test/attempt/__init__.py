"""One attempt: one agent, launched once, in a fresh project. `run.py` has the steps."""
