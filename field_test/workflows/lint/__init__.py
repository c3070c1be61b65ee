"""Contradictions between the docs and the code that a package ships."""
