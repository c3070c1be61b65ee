"""Between bytes and text."""

import codecs
import hashlib

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16, whose mark it starts with
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def decode(data: bytes) -> str:
    """Read a file that a person may have typed, and make its line endings `\\n`."""
    return data.decode(_encoding_of(data), "replace").replace("\r\n", "\n").replace("\r", "\n")


def _encoding_of(data: bytes) -> str:
    """Name the encoding: that of the byte-order mark, or UTF-8, or Windows-1252 if nothing beyond ASCII is UTF-8."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    if not data.isascii() and data.decode("utf-8", "ignore").isascii():
        return "cp1252"
    return "utf-8"


def encode(text: str) -> bytes:
    """Return UTF-8, even for the lone surrogates that odd file names and JSON escapes leave in a string."""
    return text.encode("utf-8", "backslashreplace")


def digest(data: bytes | str) -> str:
    """Return the SHA-256, in hexadecimal."""
    if isinstance(data, str):
        data = encode(data)
    return hashlib.sha256(data).hexdigest()
