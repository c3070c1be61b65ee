"""A lint on the terminal."""

from pathlib import Path

from field_test.records.lint import LintResult, Review
from field_test.report import words
from field_test.report.console import STYLES, Printer
from field_test.text import plural

_ENDINGS = {
    0: ("LINT PASSED", "pass"),
    1: ("LINT FAILED (exit 1)", "fail"),
    2: ("LINT INCONCLUSIVE (exit 2)", "inconclusive"),
}


def print_lint(out: Printer, result: LintResult, folder: Path) -> None:
    for finding in result.findings:
        mark = ("– ", "dim") if finding.accepted else ("✗ ", "red")
        out.line(mark, f"{finding.file}:{finding.line}  ", (finding.rule, "bold"), f"  {finding.subject}")
        out.detail(["    "], f"accepted: {finding.accepted}" if finding.accepted else finding.message, style="dim")
    for gap in result.unchecked:
        out.detail([("not checked: ", "yellow")], gap)
    for warning in result.warnings:
        out.detail([("warning: ", "yellow")], warning)
    if result.review:
        _print_review(out, result.review)
    accepted = sum(bool(finding.accepted) for finding in result.findings)
    ending, verdict = _ENDINGS[result.exit_code]
    out.line()
    out.line((ending, STYLES[verdict]), f"  {plural(len(result.findings) - accepted, 'finding')}, {accepted} accepted")
    read = [(len(result.docs), "doc"), (result.help_pages, "help page"), (result.code_files, "code file")]
    out.line(("  read     ", "dim"), f"{result.package} {result.version}: {', '.join(plural(*one) for one in read)}")
    if result.repeats:
        out.line(("  repeats  ", "dim"), f"{result.repeats}, whose exit code and no-model findings these are")
    out.line(("  results  ", "dim"), words.near(folder))


def _print_review(out: Printer, review: Review) -> None:
    out.line()
    out.line((f"A model's findings ({review.agent}). ", "bold"), "They are advisory and leave the exit code alone.")
    for finding in review.findings:
        out.detail([("? ", "yellow")], finding.summary)
        for label, quote in (("doc ", finding.doc), ("code", finding.code)):
            out.detail([(f"    {label} {quote.file}:{quote.line}  ", "dim")], quote.quote)
    gathering = review.gathering
    if gathering and gathering.ended == "broke-off":
        out.detail([("  the gathering broke off: ", "yellow")], gathering.problem or "")
    elif gathering and gathering.ended == "out-of-turns":
        out.line((f"  the gathering used all its turns ({gathering.turns}). lint.turns gives it more", "yellow"))
    for requirement in gathering.open_requirements if gathering else ():
        out.detail([("  still open: ", "dim")], requirement)
    if review.problem:
        out.detail([("  the final call gave no answer: ", "yellow")], review.problem)
    judged = f"{plural(len(review.findings), 'finding')}, {len(review.dropped)} dropped for a false or missing quote"
    effort = f"{plural(review.model_calls, 'model call')}, {plural(review.lines_read, 'line')} of evidence"
    out.line(f"  {effort}" if review.problem else f"  {judged}; {effort}")
