"""The text of a request: as it was sent, and as the service would have understood it."""

import base64
import email
import json
import re
from collections.abc import Iterator
from urllib.parse import unquote_plus

from field_test.records.request import ApiRequest
from field_test.text import encode

_JSON_ESCAPES = re.compile(r'(?:\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})+')


def searchable(request: ApiRequest, sought: str) -> str:
    """Join every reading of a request's body, query and headers.

    Case means nothing in a header's name, so each is also given as the check spells it in `sought`.
    """
    sent = [request.body, request.query, *_header_lines(request, sought)]
    decoded = [unquote_plus(request.query), *_form_fields(request), *_basic_credentials(request)]
    unescaped = [_without_json_escapes(text) for text in (request.body, *decoded)]
    readings = dict.fromkeys([*sent, *decoded, *unescaped])
    return "\n".join(readings)


def _header(request: ApiRequest, wanted: str) -> str:
    for name, value in request.headers.items():
        if name.lower() == wanted:
            return value
    return ""


def _header_lines(request: ApiRequest, sought: str) -> Iterator[str]:
    for name, value in request.headers.items():
        for spelling in (name, name.title(), *re.findall(re.escape(name), sought, re.IGNORECASE)):
            yield f"{spelling}: {value}"


def _form_fields(request: ApiRequest) -> Iterator[str]:
    """Decode a form. Clients often send one with no type, or as plain text."""
    content_type = _header(request, "content-type")
    if content_type.lower().startswith("multipart/"):
        yield from _multipart_fields(content_type, request.body)
    elif "json" not in content_type.lower():
        yield unquote_plus(request.body)


def _multipart_fields(content_type: str, body: str) -> Iterator[str]:
    """Yield each part as `name=value`, as it would stand in a plain form."""
    message = email.message_from_bytes(encode(f"Content-Type: {content_type}\r\n\r\n{body}"))
    for part in message.walk():
        content = part.get_payload(decode=True)
        if isinstance(content, bytes):
            name = part.get_param("name", "", header="content-disposition")
            yield f"{name}={content.decode('utf-8', 'replace')}"


def _basic_credentials(request: ApiRequest) -> list[str]:
    scheme, _, credentials = _header(request, "authorization").partition(" ")
    if scheme.lower() != "basic":
        return []
    try:
        return [base64.b64decode(credentials).decode("utf-8", "replace")]
    except ValueError:
        return []


def _without_json_escapes(text: str) -> str:
    """Spell out `\\u00e9` and its like in place, which serves for JSON lines and for JSON inside a form too."""
    return _JSON_ESCAPES.sub(lambda escapes: json.loads(f'"{escapes[0]}"'), text)
