"""Our side of the protocol, on the official SDK. A worker has no event loop, so `step` runs one for a moment."""

import asyncio
import json
import os
from pathlib import Path
from typing import Any, cast

import acp
from acp import schema

from field_test.reading.mcp import ServerEntry

_STEP = 0.002  # seconds


def _described(server: ServerEntry) -> schema.HttpMcpServer | schema.McpServerStdio:
    if server.url:
        return schema.HttpMcpServer(name=server.name, url=server.url, headers=[], type="http")
    return schema.McpServerStdio(name=server.name, command=server.argv[0], args=list(server.argv[1:]), env=[])


class Client:
    """Opens a session, sends prompts, and approves every call. It offers the agent no files and no terminal."""

    def __init__(self, project: Path, server: ServerEntry | None) -> None:
        self._servers = [_described(server)] if server else []
        self._project = project
        self._loop = asyncio.new_event_loop()
        self._inbox: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        self.agents_input, writing = os.pipe()
        opening = self._loop.connect_write_pipe(asyncio.Protocol, os.fdopen(writing, "wb", buffering=0))
        self._pipe, _ = self._loop.run_until_complete(opening)
        self._agent: Any = None
        self.version: str | None = None
        self.session: str | None = None

    def prompt(self, text: str) -> asyncio.Task[schema.PromptResponse]:
        return self._loop.create_task(self._prompt(text))

    def cancel(self) -> None:
        if self.session:
            self._loop.run_until_complete(self._agent.cancel(session_id=self.session))

    def step(self, message: dict[str, Any] | None = None) -> None:
        """Take in a request or a response of the agent's, if there is one, and send whatever is due."""
        if message:
            self._inbox.put_nowait(message)
        self._loop.run_until_complete(asyncio.sleep(_STEP))

    def hang_up(self) -> None:
        """Close the agent's input, on which it should exit."""
        self._pipe.close()
        self.step()

    def shut_down(self) -> None:
        if not self._pipe.is_closing():
            self._pipe.abort()
        for task in asyncio.all_tasks(self._loop):
            task.cancel()
        self.step()
        self._loop.close()
        os.close(self.agents_input)

    async def _prompt(self, text: str) -> schema.PromptResponse:
        if self.session is None:
            self._agent = acp.connect_to_agent(cast(acp.Client, self), self)
            about = (await self._agent.initialize(protocol_version=acp.PROTOCOL_VERSION)).agent_info
            self.version = about and about.version
            opened = await self._agent.new_session(cwd=str(self._project), mcp_servers=self._servers)
            self.session = opened.session_id
        blocks = [schema.TextContentBlock(type="text", text=text)]
        answer: schema.PromptResponse = await self._agent.prompt(session_id=self.session, prompt=blocks)
        return answer

    # What the SDK asks of a client, and of a transport.

    async def request_permission(self, options: list[schema.PermissionOption], **_: Any) -> Any:
        for kind in ("allow_once", "allow_always"):  # the second may write a setting into the project
            for option in options:
                if option.kind == kind:
                    chosen = schema.AllowedOutcome(outcome="selected", option_id=option.option_id)
                    return schema.RequestPermissionResponse(outcome=chosen)
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))

    async def send(self, message: dict[str, Any]) -> None:
        if not self._pipe.is_closing():
            self._pipe.write(json.dumps(message).encode() + b"\n")

    async def receive(self) -> dict[str, Any]:
        return await self._inbox.get()

    async def close(self) -> None:
        self._pipe.close()
