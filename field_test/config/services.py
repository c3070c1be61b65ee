"""The `[[services]]` tables, and the loopback addresses that they and the `http` check name."""

import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, ValidatorFunctionWrapHandler, field_validator

from field_test.config.values import Duration, Name, Text, TomlTable

LOOPBACK = ("localhost", "127.0.0.1")


def port_of(url: str) -> int:
    return urlsplit(url).port or 80


def _usable(port: int) -> int:
    if not 1024 <= port <= 65535:
        raise ValueError(f"a sandbox cannot listen on port {port}. Use one from 1024 to 65535")
    return port


def _on_loopback(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme != "http" or parts.hostname not in LOOPBACK or "@" in parts.netloc:
        raise ValueError(f'{url!r} is not an http address on loopback, such as "http://localhost:8000/"')
    _usable(port_of(url))
    return url


LoopbackUrl = Annotated[Name, AfterValidator(_on_loopback)]


class ServiceTable(TomlTable):
    """A server of each attempt's own, such as a database."""

    name: Name
    run: Text = Field(description="The shell command that starts it, and stays in the foreground.")
    ready: int | str = Field(description="The port that it listens on, or a URL that answers once it is ready.")
    timeout: Duration = Field(default=60.0, description="For it to get ready.")

    @field_validator("name")
    @classmethod
    def _can_name_a_log(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,40}", name):
            raise ValueError(f"{name!r} names its log too, so use at most 40 letters, digits, - and _")
        return name

    @field_validator("ready", mode="wrap")
    @classmethod
    def _port_or_url(cls, value: object, validate: ValidatorFunctionWrapHandler) -> int | str:
        text = str(value).strip()
        return _usable(int(text)) if text.isdecimal() else _on_loopback(text)

    @property
    def port(self) -> int:
        return self.ready if isinstance(self.ready, int) else port_of(self.ready)
