"""The folder that a site or a skill is made from."""

import os
from collections.abc import Sequence
from pathlib import Path

from field_test.config.files import ConfigFile
from field_test.config.sources import Source
from field_test.errors import GateError
from field_test.store.runs import results_folder
from field_test.subjects.commits import check_out


def open_folder(file: ConfigFile, source: Source, in_the_tree: Path, scratch: Path) -> tuple[Path, list[Path]]:
    """Return a folder as it is now or was in a commit, and the gate's own files in it, which no agent may get."""
    top = source.path or check_out(in_the_tree, source, scratch).resolve()
    own_files = [file.path, results_folder(file.path, None)]
    return top, [top / path.relative_to(in_the_tree) for path in own_files if path.is_relative_to(in_the_tree)]


def link_target(link: Path, top: Path, above: Sequence[Path], noun: str) -> Path:
    """Return where a link leads. That must be inside the site or skill, as users get nothing else."""
    if not os.path.exists(link):
        raise GateError(f"the link {link}, in the {noun}'s folder, leads nowhere")
    real = link.resolve()
    if not real.is_relative_to(top):
        raise GateError(f"the link {link} leads out of the {noun}'s folder, to {real}. Put a copy in its place")
    if real in above:
        raise GateError(f"the link {link} leads to a folder that holds it, so the {noun} has no end")
    return real
