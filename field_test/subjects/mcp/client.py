"""A client on the official SDK. It runs inside the sandbox: as a script for `handshake.py`, and in the stubs.

As a script it starts or reaches the server of an entry, lists its tools, and prints one line of JSON.
"""

import json
import logging
import os
import shlex
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
import httpx2
import psutil
from jsonschema import Draft7Validator, Draft202012Validator
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError
from pydantic import ValidationError

from field_test.sandbox.connections import failures_so_far

Json = dict[str, Any]
_LONGEST_LIST = 1024 * 1024  # bytes, which is more than the context of most models
logging.disable()  # the SDK logs what we report


class HandshakeError(Exception):
    """The server failed the handshake. The arguments are a `HandshakeFlaw` and a sentence."""


@asynccontextmanager
async def _transport(entry: Mapping[str, Any]) -> AsyncIterator[Any]:
    headers = {name: os.path.expandvars(value) for name, value in entry.get("headers", {}).items()}
    async with httpx2.AsyncClient(headers=headers, timeout=None, event_hooks={"response": [_need_no_login]}) as http:
        if "url" not in entry:
            way = stdio_client(StdioServerParameters(command=entry["command"], args=entry["args"], env={**os.environ}))
        elif entry["url"].endswith("/sse"):
            way = sse_client(entry["url"], headers)
        else:
            way = streamable_http_client(entry["url"], http_client=http, max_sse_event_size=None)
        async with way as streams:
            yield streams


async def _need_no_login(response: httpx2.Response) -> None:
    if response.status_code == 401:
        raise HandshakeError("login", "it answered HTTP 401")


async def talk(entry: Mapping[str, Any], work: Callable[[Client], Awaitable[None]], noise: list[str]) -> None:
    """Connect, and do some work. The lines of stdout that are not the protocol are added to `noise`.

    `initialize` is tried first, as many an older server dies of any other opening, or never answers it.
    """

    async def on_message(message: object) -> None:
        if isinstance(message, ValidationError) and len(noise) < 10:
            noise.append(str(message.errors()[0]["input"]).strip()[:200])

    for mode in ("legacy", "auto"):
        is_connected = False
        try:
            async with Client(_transport(entry), mode=mode, message_handler=on_message, cache=None) as client:
                is_connected = True
                await work(client)
            return
        except Exception as error:
            cause = _innermost(error)
            is_refused = isinstance(cause, MCPError) and not isinstance(cause, ConnectionClosedError)
            if is_connected or not is_refused or mode == "auto":
                raise cause from None


def _innermost(error: BaseException) -> BaseException:
    return _innermost(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


async def tools_of(client: Client) -> list[Json]:
    """List a server's tools, through all the pages."""
    tools: list[Json] = []
    cursors: list[str | None] = [None]
    size = 0
    while True:
        page = await client.list_tools(cursor=cursors[-1])
        size += len(page.model_dump_json(exclude_none=True))
        if size > _LONGEST_LIST:
            raise HandshakeError("too-long", "its list of tools is over 1 MB")
        tools += [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in page.tools]
        if not page.next_cursor:
            return tools
        if page.next_cursor in cursors:
            raise HandshakeError("protocol", "its list of tools has no end: the same page comes again")
        cursors.append(page.next_cursor)


def _check_schemas(tool: Json) -> None:
    """Raise if a tool's schema is valid in neither draft 7 nor 2020-12. Its JavaScript patterns are not checked."""
    for key in ("inputSchema", "outputSchema"):
        drafts = (Draft7Validator, Draft202012Validator)
        errors = [next(draft(draft.META_SCHEMA).iter_errors(tool.get(key, {})), None) for draft in drafts]
        if errors[0] and errors[1]:
            where = errors[0].json_path.replace("$", key, 1)
            raise HandshakeError(
                "bad-schema", f"the tool {tool['name']} has an invalid schema: {where}: {errors[0].message}"
            )
    if tool["inputSchema"].get("type") != "object":
        raise HandshakeError("bad-schema", f'the tool {tool["name"]} has an invalid schema: its type must be "object"')


async def _shake_hands(entry: Mapping[str, Any], seconds: float) -> Json:
    found: Json = {}
    noise: list[str] = []
    failures = failures_so_far()

    async def list_tools(client: Client) -> None:
        declares_tools = client.server_capabilities.tools is not None
        found["tools"] = await tools_of(client) if declares_tools else []
        found["processes"] = [line for child in psutil.Process().children(recursive=True) for line in _lines(child)]

    try:
        with anyio.move_on_after(seconds):
            await talk(entry, list_tools, noise)
        if "tools" not in found:
            raise HandshakeError("no-answer", f"it did not list its tools within {seconds:g} s")
        if any(noise):
            raise HandshakeError(
                "stdout", f"it writes to stdout what is not the protocol: {next(filter(None, noise))!r}"
            )
        for tool in found["tools"]:
            _check_schemas(tool)
    except Exception as error:
        found["problem"], found["detail"] = _described(error, noise)
        found["failed_to_connect"] = failures_so_far() > failures
    return found


def _lines(process: psutil.Process) -> list[str]:
    with suppress(psutil.Error):
        return [shlex.join(process.cmdline())]
    return []


def _described(error: Exception, noise: list[str]) -> tuple[str, str]:
    if isinstance(error, HandshakeError):
        return error.args[0], error.args[1][:600]
    if isinstance(error, ValidationError):
        where = ".".join(map(str, error.errors()[0]["loc"]))
        kind = "bad-schema" if "Schema" in where else "protocol"
        return kind, f"its answer does not follow the protocol: {where}: {error.errors()[0]['msg']}"
    if isinstance(error, ConnectionClosedError) and any(noise):
        return "refusal", f"it ended after printing: {' '.join(noise)[:600]}"
    if isinstance(error, ConnectionClosedError):
        return "no-start", "it ended before it had listed its tools"
    if isinstance(error, MCPError):
        return "refusal", f"it answered with an error: {str(error)[:600]}"
    return "unreachable", f"it could not be reached: {error or type(error).__name__}"


def main(entry: str, seconds: str) -> None:
    print(json.dumps(anyio.run(_shake_hands, json.loads(entry), float(seconds))))
