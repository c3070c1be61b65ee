"""A check's one-line detail, laid out for a page: what was wanted, and then what was found."""

import ast
import re
from dataclasses import dataclass

from field_test.records.scorecard import CheckResult

_DETAIL = re.compile(r"expected (?P<wanted>.+?); found (?P<found>.*)", re.DOTALL)
_NEGATED = re.compile(r"(?P<subject>(?:(?! to ).)+?) not to (?P<claim>.+)", re.DOTALL)
# A check quotes a file, a reply or a request's body as Python would, with `\n` for a line break.
_ESCAPE = r"""\\(?:[\\'"nrt]|x[0-9a-f]{2}|u[0-9a-f]{4}|U000[0-9a-f]{5})"""
_LITERAL = rf"""'(?:[^'\\\n\r\0]|{_ESCAPE})*'|"(?:[^"\\\n\r\0]|{_ESCAPE})*["]"""
_QUOTED = re.compile(rf"(?P<lead>|.*; the last body was )(?P<literal>{_LITERAL})(?P<place>| in .+)")


@dataclass(frozen=True)
class Account:
    """What a check says. `excerpt` is text of several lines, which follows `found`."""

    claim: str
    found: str = ""
    excerpt: str = ""


def account(check: CheckResult) -> Account:
    """Word a result so that a pass reads as one: a negated check that passed has found nothing worth showing."""
    detail = _DETAIL.fullmatch(check.detail)
    if detail is None:
        first_line, _, rest = check.detail.partition("\n")
        return Account(first_line, excerpt=rest)
    negated = _NEGATED.fullmatch(detail["wanted"])
    if check.passed and negated:
        return Account(f"As wanted, {negated['subject']} did not {negated['claim']}")
    found, excerpt = _with_line_breaks(detail["found"])
    return Account(f"Wanted {detail['wanted']}", f"Found {found}", excerpt)


def _with_line_breaks(found: str) -> tuple[str, str]:
    """Split what was found into a line, and the text of several lines that it quotes, if any."""
    quoted = _QUOTED.fullmatch(found)
    if quoted and "\\" in quoted["literal"]:
        return f"{quoted['lead']}this{quoted['place']}:", ast.literal_eval(quoted["literal"])
    first_line, _, rest = found.partition("\n")
    return first_line, rest
