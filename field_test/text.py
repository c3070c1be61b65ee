"""Text as people save it, and text made fit to show them."""

import codecs
import difflib
import hashlib
import re
import shlex
from collections.abc import Iterable, Mapping
from typing import Any

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16, whose mark it starts with
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-Za-z]|[=>78])")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_VARIABLE = re.compile(r"\{\{(\w+)\}\}")


def decode(data: bytes) -> str:
    """UTF-8, UTF-16 or Windows-1252, with or without a mark, with any line ending."""
    encoding = next((name for mark, name in _BOMS if data.startswith(mark)), None)
    if encoding is None and len(data) >= 4:
        head = data[:512]
        if head[1::2].count(0) > len(head) / 4 > head[::2].count(0):
            encoding = "utf-16-le"
        elif head[::2].count(0) > len(head) / 4 > head[1::2].count(0):
            encoding = "utf-16-be"
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        text = data.decode(encoding or "utf-8", "replace")
        if encoding is None and text.replace("\ufffd", "").isascii():  # no valid UTF-8 beyond ASCII
            text = data.decode("cp1252", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def encode(text: str) -> bytes:
    """UTF-8, even of the lone surrogates that odd file names and JSON escapes leave in a string."""
    return text.encode("utf-8", "backslashreplace")


def digest(data: bytes | str) -> str:
    return hashlib.sha256(encode(data) if isinstance(data, str) else data).hexdigest()


def fill(template: str, variables: Mapping[str, str]) -> str:
    """Replace the known `{{names}}` in one pass. Anything else stays as typed."""
    return _VARIABLE.sub(lambda match: variables.get(match[1], match[0]), template)


def strip_escapes(text: str) -> str:
    return _ESCAPES.sub("", text)


def inert(text: str) -> str:
    """Untrusted text with its control characters spelled out, so that they act on nothing."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def clip(text: str, limit: int) -> str:
    """Head and tail, saying how much is left out."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]} […{len(text) - 2 * half} characters cut…] {text[-half:]}"


def last_lines(text: str, count: int = 8) -> str:
    lines = [clip(line.rstrip(), 300) for line in strip_escapes(text[-20_000:]).splitlines() if line.strip()]
    return "\n".join(lines[-count:])


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def slug(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:32].strip("-")


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest valid spelling, or else all of them."""
    known = sorted(choices)
    folded = {choice.lower(): choice for choice in known}
    same_letters = [choice for choice in folded if sorted(choice) == sorted(word.lower())]
    if close := same_letters or difflib.get_close_matches(word.lower().replace(" ", "_"), folded, n=1):
        return f"Did you mean '{folded[close[0]]}'?"
    return f"Choose from: {', '.join(known)}." if known else "There are none to choose from."


def fill_shell(command: str, variables: Mapping[str, str]) -> str:
    """`fill` for a shell command: each value is one word, whether or not its place is inside quotes."""
    quote = ""

    def step(match: re.Match[str]) -> str:
        nonlocal quote
        if (value := variables.get(match[1] or "")) is not None:
            if quote == '"':
                return re.sub(r'([\\"$`])', r"\\\1", value)
            return value.replace("'", "'\\''") if quote else shlex.quote(value)
        if match[0][-1] in "'\"" and (len(match[0]) == 1 or quote == "'") and quote in ("", match[0][-1]):
            quote = "" if quote else match[0][-1]
        return match[0]

    return re.sub(rf"""{_VARIABLE.pattern}|\\["'\\]|["']""", step, command)


def fill_all(value: Any, variables: Mapping[str, str]) -> Any:
    """`fill` for every string in a JSON-like value."""
    if isinstance(value, list):
        return [fill_all(item, variables) for item in value]
    if isinstance(value, dict):
        return {fill_all(key, variables): fill_all(item, variables) for key, item in value.items()}
    return fill(value, variables) if isinstance(value, str) else value


def words_of(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.lower()))


def shell_words(command: str) -> list[str]:
    """Unquoted, with operators apart. A command that does not parse is split at its spaces."""
    try:
        lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        return list(lexer)
    except ValueError:
        return command.split()
