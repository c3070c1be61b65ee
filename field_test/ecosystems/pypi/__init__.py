"""The Python ecosystem: pip, uv and Poetry."""
