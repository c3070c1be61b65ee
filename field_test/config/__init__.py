"""field-test.toml and the flags, as frozen models."""
