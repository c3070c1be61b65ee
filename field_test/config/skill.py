"""The `[skill]` table."""

from typing import Annotated, ClassVar, Literal, get_args

from pydantic import Field

from field_test.config.values import InnerPath, Lower, Many, Name, Some, SubjectTable

CliName = Literal["claude", "codex", "gemini", "opencode"]
CLIS: tuple[CliName, ...] = get_args(CliName)


class Skill(SubjectTable):
    """A skill, a set of skills or a plugin, which the gate puts into each project for the agent to find."""

    source_kinds: ClassVar = ("folder", "git")
    source_hint: ClassVar = 'Give the folder that holds SKILL.md. An arm or --source may also give "git:REF".'

    source: Name | Some[Name] = Field(  # type: ignore[assignment]
        description="The folder that holds SKILL.md, a folder of such folders, a list of either, or a plugin."
    )
    clis: Some[Annotated[CliName, Lower]] = Field(
        default=CLIS, description="The CLIs that must accept its front matter."
    )
    may_change: Many[InnerPath] = Field(default=(), description="Its files that are meant to be rewritten in use.")

    @property
    def source_text(self) -> str:
        """The source as one path. For a list of folders that is ".", the config's own folder."""
        return self.source if isinstance(self.source, str) else "."
