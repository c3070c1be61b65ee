"""The [lint] table."""

from typing import Annotated, Literal

from pydantic import Field

from field_test.config.values import InnerPath, Lower, Many, Name, Number, TomlTable

LintRule = Literal[
    "undocumented-command", "unknown-command", "unknown-flag", "undocumented-script", "undocumented-host", "broken-link"
]


class Accept(TomlTable):
    """A lint finding that may stay."""

    rule: Annotated[LintRule, Lower] = Field(description="The rule of the finding.")
    subject: Name = Field(description="Its subject, as lint prints it. * stands for any text.")
    reason: Name = Field(description="Why it may stay. Printed with the finding.")


class Lint(TomlTable):
    """The settings of `field-test lint`."""

    docs: Many[InnerPath] = Field(default=(), description="Shipped files that count as docs, beyond package.docs.")
    programs: Many[Name] | None = Field(
        default=None, description="The installed programs to ask for --help. Default: all of them."
    )
    turns: Annotated[int, Field(ge=1, le=100), Number] = Field(
        default=8, description="With --agent: the most turns of gathering before the final call."
    )
    accept: Many[Accept] = Field(default=(), description="Findings that do not fail lint.")
