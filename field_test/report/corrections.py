"""The corrections that `suggest` has learned: on the terminal, or as arms for the config."""

import json
from collections.abc import Sequence

from field_test.report.console import Printer
from field_test.text import inert
from field_test.verdict.corrections import Correction

_ARMS = """
# Added to the config, these test the corrections: run the gate, then `field-test compare no-help targeted`.
[[arms]]
name = "no-help"

[[arms]]
name = "targeted"
gate = false
prompt_append = [
{hints}
]

[[arms]]
name = "blanket"
gate = false
prompt_append = {blanket}
"""


def print_corrections(out: Printer, corrections: Sequence[Correction]) -> None:
    for correction in corrections:
        out.line((f"{correction.command}: ", "bold"), correction.evidence)
        out.line(f"  {correction.advice}", (f"  keywords: {', '.join(correction.keywords)}", "dim"))
    out.line(("Mend the docs if they are wrong. To test these as advice in the prompt: --arms", "dim"))


def render_arms(corrections: Sequence[Correction]) -> str:
    """Three arms in TOML: with no advice, with the advice that a prompt's keywords call for, and with all of it."""
    hints = [
        f"  {{ text = {_toml(inert(correction.advice))}, keywords = {_toml(correction.keywords)} }},"
        for correction in corrections
    ]
    blanket = "\n\n".join(correction.advice for correction in corrections)
    return _ARMS.format(hints="\n".join(hints), blanket=_toml(inert(blanket)))


def _toml(value: object) -> str:
    """A string, or a list of them, as a TOML value. JSON spells these in the same way."""
    return json.dumps(value, ensure_ascii=False)
