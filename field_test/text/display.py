"""Making text fit to show to a person."""

import re

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-Za-z]|[=>78])")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# A line of a JavaScript stack trace, with the break before it. The last may open the error's fields with a brace.
_STACK_FRAME = re.compile(
    r"\r?\n(?:npm (?:error|ERR!))?[ \t]+at .*(?::\d+:\d+\)?|\((?:<anonymous>|native|index \d+)\))(?=(?: \{)?\r?$)",
    re.MULTILINE,
)


def strip_escapes(text: str) -> str:
    """Remove a terminal's colour codes and other escape sequences."""
    return _ESCAPES.sub("", text)


def inert(text: str) -> str:
    """Spell out the control characters of untrusted text, so that they act on nothing."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def clip(text: str, limit: int) -> str:
    """Shorten text to its head and tail, saying how much is left out."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]} […{len(text) - 2 * half} characters cut…] {text[-half:]}"


def last_lines(text: str, count: int = 8) -> str:
    """Return the end of a program's output, without colours, stack frames, blank lines or very long lines."""
    end = _STACK_FRAME.sub("", strip_escapes(text[-20_000:]))
    lines = [clip(line.rstrip(), 300) for line in end.splitlines() if line.strip()]
    return "\n".join(lines[-count:])


def error_in(text: str, count: int) -> str:
    """Return the end of a failed program's output, and its complaint if a page of usage or of fields hides that."""
    shown = last_lines(text, count)
    lines = _STACK_FRAME.sub("", strip_escapes(text)).splitlines()
    complaints = [line for line in lines if re.search(r"(?i)error|unknown|unrecogni|no such", line)]
    complaint = clip(complaints[0].rstrip(), 300) if complaints else ""
    if complaint not in shown:
        return f"{complaint}\n…\n{shown}"
    return shown


def plural(count: int, noun: str) -> str:
    """Spell a count with its noun: `1 round`, `2 rounds`."""
    if count == 1:
        return f"1 {noun}"
    return f"{count} {noun}s"
