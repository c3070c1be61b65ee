"""Keeping secret values out of everything that is stored or printed."""

import os
import re
from bisect import bisect_left
from collections.abc import Iterator
from copy import copy
from typing import Any, NamedTuple

from field_test.records.secret import Secret, Secrets, Setting
from field_test.store import spellings
from field_test.store.secrets import SHORTEST, URL_PASSWORD, is_from_a_file, looks_secret
from field_test.text import clip

MARK = b"[redacted:"
_MARKER = r"\[redacted:([\w.-]+)\]"
_SHORTEST_LINE = 20
_IN_A_URL = re.compile(URL_PASSWORD.pattern.encode())
_UNFINISHED_URL = re.compile(rb":(/(/[^\s/]{0,512})?)?\Z")
_LINE_BREAK = rb"(?:\s|\\+[nr])"  # as it is or in JSON, with any indent
_BREAKS = re.compile(_LINE_BREAK + rb"+|\\+\Z")

# These hold names and verdicts that the gate reads back, never an agent's words.
_STRUCTURE = frozenset(
    {
        "id",
        "cell",
        "outcome",
        "reason",
        "state",
        "arrived",
        "docs_read",
        "archive",
        "baseline",
        "schema_version",
        "mode",
    }
)
# Below these, the keys are a user's or an agent's own, whatever they are called.
_FREE_FORM = frozenset({"config", "flags", "arguments"})


class _Spelling(NamedTuple):
    """One spelling of one secret."""

    spelling: bytes
    pattern: bytes
    probes: tuple[bytes, ...]  # data that has none of these cannot match, and that is far quicker to tell
    marker: bytes
    is_exact: bool = False  # the marker stands for nothing else, so the spelling can be put back


def _forms(name: str, secret: Secret) -> Iterator[_Spelling]:
    if isinstance(secret, Setting):
        yield from _forms_after_a_lead(secret, name)
        whole = secret.lead + secret.value
    elif len(secret) >= SHORTEST:
        yield from _escaped_forms(secret, name)
        whole = secret
    else:
        return
    if len(whole) >= SHORTEST:
        for spelling in spellings.encoded(whole):
            yield _wrapped_form(spelling, f"[redacted:{name}-encoded]")


def _escaped_forms(value: str, name: str) -> Iterator[_Spelling]:
    """Yield each escaped spelling of a secret, and of each of its long lines: a diff puts marks between those."""
    lines = [line.strip() for line in value.splitlines() if len(line) >= _SHORTEST_LINE]
    written = {spelling for text in (value, *lines) for spelling in spellings.escaped(text)}
    has_one_spelling = sum(b"\0" not in spelling for spelling in written) == 1
    has_two_markers = has_one_spelling or is_from_a_file(name)
    for spelling in written:
        is_plain = spelling == os.fsencode(value)
        marker = f"[redacted:{name}-encoded]" if has_two_markers and not is_plain else f"[redacted:{name}]"
        yield _Spelling(spelling, re.escape(spelling), (spelling,), marker.encode(), is_plain and has_two_markers)


def _forms_after_a_lead(setting: Setting, name: str) -> Iterator[_Spelling]:
    """Yield the spellings of a short value with its name. They match `PORT=3000`, but not `REPORT=3000`."""
    whole = setting.lead + setting.value
    before = rb"(?:(?<!\w)|(?<=\\[nr]))" if whole[0].isalnum() else b""
    for spelling in spellings.escaped(whole):
        is_exact = spelling == os.fsencode(whole)
        # Where it is escaped the lead goes too, as its bare quotes might break the JSON that it stands in.
        replacement = f"{setting.lead}[redacted:{name}]" if is_exact else f"[redacted:{name}-encoded]"
        yield _Spelling(
            spelling, before + re.escape(spelling) + rb"(?!\w)", (spelling,), os.fsencode(replacement), is_exact
        )


def _wrapped_form(spelling: bytes, marker: str) -> _Spelling:
    """Match an encoded secret with line breaks anywhere. Of its two search hints, a break can spoil only one."""
    pattern = (_LINE_BREAK + b"*+").join(re.escape(bytes([character])) for character in spelling)
    stretch = min(len(spelling) // 2, 16)
    return _Spelling(spelling, pattern, (spelling[:stretch], spelling[stretch : 2 * stretch]), marker.encode())


class Redactor:
    """Replaces each secret, however it is spelled, and any password in a URL, with `[redacted:NAME]`."""

    def __init__(self, secrets: Secrets) -> None:
        self.secrets = dict(secrets)
        forms: dict[bytes, _Spelling] = {}
        for name, secret in secrets.items():
            for form in _forms(name, secret):
                forms.setdefault(form.spelling, form)
        self._forms = list(forms.values())
        self._by_probe: dict[bytes, list[_Spelling]] = {}
        for form in self._forms:
            for probe in form.probes:
                self._by_probe.setdefault(probe, []).append(form)
        self._unbroken = sorted(_BREAKS.sub(b"", spelling) for spelling in forms)
        self._first_bytes = frozenset(spelling[0] for spelling in forms)
        self._reach = max(map(len, forms), default=0) + 128  # with room for line breaks
        self._hides_any_url_password = True

    def known_only(self) -> "Redactor":
        """Return one that leaves other passwords in URLs alone, for published code, in which they are examples."""
        other = copy(self)
        other._hides_any_url_password = False
        return other

    def data(self, data: bytes) -> bytes:
        """Redact bytes."""
        return _with_markers(data, self._spans(data))

    def _spans(self, data: bytes) -> list[tuple[int, int, bytes]]:
        """List each secret's start, end and marker. Of those that start together, the longest is first."""
        spans = []
        for probe, forms in self._by_probe.items():
            if probe in data:
                spans += [(*match.span(), form.marker) for form in forms for match in re.finditer(form.pattern, data)]
        if self._hides_any_url_password and b"://" in data:
            spans += [(*url.span("password"), b"[redacted:URL_PASSWORD]") for url in _IN_A_URL.finditer(data)]
        return sorted(spans, key=lambda span: (span[0], -span[1]))

    def reveal(self, data: bytes) -> bytes:
        """Undo `data`, wherever a marker can stand for only one text, and that is known here."""
        for form in self._forms:
            if form.is_exact:
                data = data.replace(form.marker, form.spelling)
        return data

    def text(self, text: str) -> str:
        """Redact text, and make it valid Unicode."""
        return self.data(text.encode("utf-8", "backslashreplace")).decode("utf-8", "replace")

    def excerpt(self, text: str, limit: int = 200) -> str:
        """Redact text and then shorten it. In the other order, half a secret would not be recognised."""
        return clip(self.text(text), limit)

    def tree(self, value: Any) -> Any:
        """Redact every string in a JSON-like value, keys included."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list | tuple):
            return [self.tree(item) for item in value]
        if isinstance(value, dict):
            return {self.text(key): self._below(key, item) for key, item in value.items()}
        return value

    def _below(self, key: str, value: Any) -> Any:
        """Redact the value under a key. A secret too short to search for is known by its key: `"DB_PASS": "abc"`."""
        if isinstance(value, str) and looks_secret(key):
            for name, secret in self.secrets.items():
                if secret == Setting(f"{key}=", value):
                    return f"[redacted:{name}]"
        return self.tree(value)

    def record(self, value: Any) -> Any:
        """Redact a record of the gate's own, sparing the keys and values that it needs to open again."""
        if isinstance(value, list | tuple):
            return [self.record(item) for item in value]
        if isinstance(value, dict):
            return {key: self._field(key, item) for key, item in value.items()}
        return self.tree(value)

    def _field(self, key: str, value: Any) -> Any:
        if key in _STRUCTURE:
            return value
        if key in _FREE_FORM:
            return self.tree(value)
        return self.record(value)

    def split(self, data: bytes) -> tuple[bytes, bytes]:
        """Split a stream's data into the part that is safe to write, redacted, and an end that may begin a secret."""
        starts = range(max(0, len(data) - self._reach), len(data)) if self._forms else ()
        cut = next((start for start in starts if self._may_begin_a_secret(data, start)), len(data))
        unfinished = _UNFINISHED_URL.search(data, max(0, len(data) - 600))
        if unfinished:
            cut = min(cut, unfinished.start())
        for url in _IN_A_URL.finditer(data, max(0, cut - 600)):  # whose password is known by what stands round it
            if url.start() < cut <= url.end() + 1:
                cut = url.start()
        spans = self._spans(data)
        for start, end, _ in reversed(spans):
            if start < cut < end or start < cut == end == len(data):
                cut = start
        return _with_markers(data[:cut], [span for span in spans if span[0] < cut]), data[cut:]

    def _may_begin_a_secret(self, data: bytes, start: int) -> bool:
        if data[start] not in self._first_bytes:
            return False
        return self._is_a_beginning(data[start : start + 12]) and self._is_a_beginning(data[start:])

    def _is_a_beginning(self, data: bytes) -> bool:
        unbroken = _BREAKS.sub(b"", data)
        place = bisect_left(self._unbroken, unbroken)
        return place < len(self._unbroken) and self._unbroken[place].startswith(unbroken)


def _with_markers(data: bytes, spans: list[tuple[int, int, bytes]]) -> bytes:
    pieces, done = [], 0
    for start, end, marker in spans:
        if start >= done:
            pieces += [data[done:start], marker]
        elif end > done:  # it overlaps the last one
            pieces.append(b"[redacted:overlap]")
        done = max(done, end)
    return b"".join([*pieces, data[done:]]) if pieces else data


def restore(value: Any, secrets: Secrets) -> Any:
    """Put secrets back into stored flags or config, from these or else from the environment, so that they can run."""

    def value_of(marker: re.Match[str]) -> str:
        secret = secrets.get(marker[1]) or os.environ.get(marker[1], marker[0])
        return secret.value if isinstance(secret, Setting) else secret

    if isinstance(value, str):
        return re.sub(_MARKER, value_of, value)
    if isinstance(value, list):
        return [restore(item, secrets) for item in value]
    if isinstance(value, dict):
        return {key: restore(item, secrets) for key, item in value.items()}
    return value


def first_redacted(text: str) -> str | None:
    """Return the name of the first secret that was taken out of a text."""
    marker = re.search(_MARKER, text)
    return marker[1] if marker else None
