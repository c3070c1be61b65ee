"""Real folders, written from a table."""

import json

from field_test.sandbox.tree import Tree


def write_files(root, files):
    """Write each text, or each dictionary as JSON, and give the folder as a `Tree`."""
    for path, content in files.items():
        file = root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content))
    return Tree(root.resolve())
