"""report.html: one file that needs no network, and whose policy lets no script run but its own."""

import base64
import hashlib
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from field_test.analysis.assessment import Assessment
from field_test.records.comparison import Comparison
from field_test.report import attempts, comparison, words
from field_test.text import inert

_TEMPLATES = Path(__file__).with_name("templates")
_PAGE_ROOM, _MOST_ROOM, _LEAST_ROOM = 4_000_000, 60_000, 1_500  # characters: the more attempts, the less of each


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: inert(value) if type(value) is str else value,
    )
    script = (_TEMPLATES / "report.js").read_text("utf-8")
    shared: dict[str, Any] = {
        "words": words,
        "wording": comparison,
        "style": Markup((_TEMPLATES / "report.css").read_text("utf-8")),
        "script": Markup(script),
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    environment.globals.update(shared)
    return environment


def load_templates() -> None:
    for name in ("page.html", "report.html"):
        _environment().get_template(name)


def render(assessed: Assessment) -> str:
    stored = assessed.stored
    room = max(_LEAST_ROOM, min(_MOST_ROOM, _PAGE_ROOM // max(1, len(stored.cards))))
    axes = words.varying(stored.run.cells)
    return (
        _environment()
        .get_template("report.html")
        .render(
            run=stored.run,
            summary=assessed.summary,
            diagnosis=assessed.diagnosis,
            comparisons=assessed.comparisons,
            by_cell=stored.by_cell(),
            names={cell.id: words.cell_name(cell, axes) for cell in stored.run.cells},
            views=(attempts.view(stored.folder / card.folder, card, room) for card in stored.cards),
            is_small=len(stored.cards) <= 3,
        )
    )


def render_comparison(compared: Comparison) -> str:
    return _environment().get_template("comparison_page.html").render(compared=compared)
