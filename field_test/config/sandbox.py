"""The `[sandbox]` table."""

import re
from typing import Annotated, Literal

from pydantic import Field, field_validator

from field_test.config.resources import Resources
from field_test.config.values import Lower, Many, Name, Some, Text

SandboxMode = Annotated[Literal["auto", "bwrap", "process"], Lower]

ANY_HOST = "*"
_HOST = re.compile(r"((\*\.)?[\w.-]+|\[[0-9a-fA-F:]+\])(:(?P<port>[0-9]+))?")


class Sandbox(Resources):
    """How attempts are confined."""

    mode: SandboxMode = "auto"
    read: Many[Name] = Field(default=(), description="More paths that an attempt may read.")
    write: Many[Name] = Field(default=(), description="More paths that an attempt may write.")
    wrapper: Text | Some[Text] | None = Field(
        default=None, description="Your own confinement tool, put before each command."
    )
    allow_hosts: Many[Name] | None = Field(
        default=None, description='More hosts to reach: "host", "host:port", "*.host". "*" opens the network.'
    )

    @property
    def opens_network(self) -> bool:
        return ANY_HOST in (self.allow_hosts or ())

    @field_validator("allow_hosts")
    @classmethod
    def _hosts(cls, hosts: tuple[str, ...] | None) -> tuple[str, ...] | None:
        for host in hosts or ():
            if host == ANY_HOST:
                continue
            match = _HOST.fullmatch(host)
            if match is None:
                raise ValueError(f'{host!r} is not a host. Write "example.com", "example.com:8443" or "*.example.com"')
            if match["port"] and not 1 <= int(match["port"]) <= 65535:
                raise ValueError(f"the port of {host!r} is not between 1 and 65535")
        return hosts
