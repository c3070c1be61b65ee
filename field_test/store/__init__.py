"""Run folders, atomic writes and redaction."""
