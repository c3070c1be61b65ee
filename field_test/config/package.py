"""The `[package]` table."""

import re
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from field_test.config.values import InnerPath, Lower, Many, Name, Some, SubjectTable, Text

EcosystemName = Literal["npm", "pypi"]
Place = Literal["project", "global", "run"]

_NAMES = {"npm": r"(@[\w~-][\w.~-]*/)?\w[\w.~-]*", "pypi": r"[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?"}
_DECLARED_BY_DEFAULT = ("npm",)  # whose installer writes the manifest, as pip does not


class Package(SubjectTable):
    """The package under test, and where its build comes from."""

    evidence_keys: ClassVar = ("name", "ecosystem", "docs", "may_change", "install", "preinstalled", "upgrade_from")

    name: Name = Field(description="The name that an agent installs.")
    ecosystem: Annotated[EcosystemName, Lower]
    docs: Many[InnerPath] = Field(
        default=(), description="Paths or globs, from the package folder (npm) or site-packages (pypi)."
    )
    source: Name | None = Field(default=None, description='A folder, an archive, "git:REF", "published[@V]" or "any".')
    install: Some[Annotated[Place, Lower]] | None = Field(
        default=None, description='Where the build may be found: "project" (the default), "global" or "run".'
    )
    must_declare: bool | None = Field(
        default=None, description="Want a manifest entry. Default: true for npm, false for pypi."
    )
    must_remain: bool = Field(default=True, description="False if the package may be gone at the end.")
    may_change: Many[InnerPath] = Field(
        default=(), description="Shipped files that the package itself rewrites once in use."
    )
    pack: Text | None = Field(
        default=None, description="Your own pack command. It writes one archive into {{out_dir}}."
    )
    also_serve: Many[Name] = Field(default=(), description="Folders or archives of unreleased sibling packages.")
    python: Name | None = Field(default=None, description="The interpreter for the project's virtual environment.")
    preinstalled: bool = Field(default=False, description="The project starts with the build. The task is to use it.")
    upgrade_from: Name | None = Field(default=None, description="The source of the older version that it starts on.")

    @model_validator(mode="after")
    def _has_one_start(self) -> Self:
        if self.preinstalled and self.upgrade_from:
            raise ValueError("a project starts on one version, so give 'preinstalled' or 'upgrade_from', not both")
        if self.starts_installed and (self.places != ("project",) or not self.must_remain):
            key = "preinstalled" if self.preinstalled else "upgrade_from"
            raise ValueError(f"'{key}' is for a package that stays in the project: install = \"project\", must_remain")
        if self.upgrade_from and self.upgrade_from.lower() == "any":
            raise ValueError('upgrade_from = "any" names no version. Give "published@VERSION", or another source')
        return self

    @model_validator(mode="after")
    def _valid_name(self) -> Self:
        if not re.fullmatch(_NAMES[self.ecosystem], self.name, re.ASCII):
            raise ValueError(f"{self.name!r} is not a valid name for ecosystem '{self.ecosystem}' (give no version)")
        return self

    @property
    def starts_installed(self) -> bool:
        """Whether the project has some version of it before the agent begins."""
        return self.preinstalled or self.upgrade_from is not None

    @property
    def places(self) -> tuple[Place, ...]:
        """Where an install counts, the preferred place first."""
        if self.install:
            return tuple(dict.fromkeys(self.install))
        if self.must_remain:
            return ("project",)
        return ("project", "global", "run")

    @property
    def stays(self) -> bool:
        """Whether an attempt must end with the package installed. One that may be only run need not."""
        return self.must_remain and "run" not in self.places

    @property
    def wants_declaration(self) -> bool:
        """Whether an install counts only with an entry in the project's manifest."""
        if self.must_declare is None:
            return self.ecosystem in _DECLARED_BY_DEFAULT
        return self.must_declare
