"""Reading the config and the prompt and persona files that it names."""

import os
import re
import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from field_test import assets, limits
from field_test.config.explain import validate
from field_test.config.model import Config
from field_test.config.package import Package
from field_test.docs import Doc, commands_in, read_doc
from field_test.errors import GateError
from field_test.text import decode, slug, suggestion
from field_test.text.placeholders import PLACEHOLDER

DEFAULT_NAME = "field-test.toml"
PERSONA_VARIABLES = ("token", "api_url", "project_dir")
_CHECKS_CLASH = "immutable namespace ('checks',)"  # in tomllib's words
_FRONT_MATTER = re.compile(r"\A\s*(---|\+\+\+)[ \t]*\n(?:.*?\n)??(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)


def read_text(path: Path, what: str) -> str:
    """Read a file that a person typed. `what` begins each error message."""
    try:
        if not path.exists():
            raise GateError(f"{what}: {path} does not exist")
        if not path.is_file():
            raise GateError(f"{what}: {path} is not a file")
        if path.stat().st_size > limits.TEXT_FILE:
            raise GateError(f"{what}: {path} is larger than the limit of {limits.size(limits.TEXT_FILE)}")
        text = decode(path.read_bytes())
    except OSError as error:
        raise GateError(f"{what}: cannot read {path}: {error.strerror}") from None
    if "\0" in text:
        raise GateError(f"{what}: {path} is not a text file, or is UTF-16 with no byte-order mark. Save it as UTF-8")
    return text


@dataclass(frozen=True)
class ConfigFile:
    """A config with its place on disk, from which its paths are taken."""

    path: Path
    config: Config
    # Each prompt file and persona that has been read. A run stores them, so that it can be repeated.
    texts: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)  # about those texts

    @property
    def folder(self) -> Path:
        return self.path.parent

    def with_sandbox(self, **settings: object) -> "ConfigFile":
        """Return a copy in which these keys of `[sandbox]` are changed."""
        return replace(self, config=self.config.replace(sandbox=self.config.sandbox.replace(**settings)))

    @property
    def package(self) -> Package:
        """The `[package]` table, for work that cannot do without one."""
        if self.config.package is None:
            raise self.error("this command works on a package, and there is no [package] table")
        return self.config.package

    def resolve(self, path: str) -> Path:
        """Return the real place of a path that the config names."""
        return (self.folder / os.path.expanduser(path)).resolve()

    def error(self, message: str) -> GateError:
        """Make an error that names this file."""
        return GateError(f"{self.path.name}: {message}")

    def prompt(self, reference: str) -> str:
        """Return the text of a `prompt_file`: a whole file, or with `#heading` the first code block under it."""
        key = f"prompt:{reference}"
        if key not in self.texts:
            self.texts[key] = self._read_prompt(reference)
        return self.texts[key]

    def persona(self, reference: str) -> str:
        """Return the text of a persona, built in or from a file, without its front matter."""
        key = f"persona:{reference}"
        if key not in self.texts:
            self.texts[key] = self._read_persona(reference)
        return self.texts[key]

    def _read_prompt(self, reference: str) -> str:
        what = f"{self.path.name}: prompt_file"
        name, _, heading = reference.partition("#")
        if os.path.isfile(self.resolve(reference)):  # a file's own name may hold a #
            name, heading = reference, ""
        text = read_text(self.resolve(name), what)
        if heading:
            section = _section_with_code(name, text, heading, f"{what}: {name}")
            text = section.blocks[0].text
            self._warn_of_a_quoted_prompt(section)
        if not text.strip():
            raise GateError(f"{what}: '{reference}' is empty, so there is no prompt")
        return text.strip()

    def _warn_of_a_quoted_prompt(self, section: Doc) -> None:
        """Many READMEs set the prompt as a block quote, and show the same steps by hand in a shell block below."""
        block = section.blocks[0]
        quotes = [paragraph for paragraph in section.paragraphs if paragraph.is_quote and paragraph.line < block.line]
        if quotes and any(command.kind == "typed" for command in commands_in(block)):
            self.warnings.append(
                f"prompt_file: the prompt is the shell block at {section.path}:{block.line}, and not the block quote "
                f"at line {quotes[0].line}. If the quote is the prompt, put it in a code block, or copy it to `prompt`"
            )

    def _read_persona(self, reference: str) -> str:
        whole = read_text(self._persona_path(reference), f"{self.path.name}: personas")
        text = _FRONT_MATTER.sub("", whole, count=1).strip()
        if not text:
            raise self.error(f"personas: '{reference}' has no text for the agent")
        if re.match(r"---[ \t]*\n\w+:", text):
            raise self.error(f"personas: the front matter of '{reference}' has no closing '---' line")
        for name in dict.fromkeys(PLACEHOLDER.findall(text)):
            if name not in PERSONA_VARIABLES:
                self.warnings.append(
                    f"personas: '{reference}' has {{{{{name}}}}}, which is not filled in and reaches the agent as "
                    f"typed. {suggestion(name, PERSONA_VARIABLES)}"
                )
        return text

    def _persona_path(self, reference: str) -> Path:
        built_in = assets.names("personas")
        if reference.lower() in built_in:
            return assets.folder("personas") / f"{reference.lower()}.md"
        path = self.resolve(reference)
        if os.path.exists(path) or "/" in reference or "." in reference:
            return path
        raise self.error(f"personas: unknown persona '{reference}'. {suggestion(reference, built_in)}")


def load(path: Path) -> ConfigFile:
    """Read and validate a config, given its file or its folder."""
    if path.is_dir():
        path /= DEFAULT_NAME
    if not path.exists():
        raise GateError(f"there is no config at {path}. `field-test init` writes one; --config names another")
    text = read_text(path, "config")
    try:
        data = _parse(text)
    except tomllib.TOMLDecodeError as error:
        message = f"{path.name} is not valid TOML: {error}"
        if re.search("[\u00a0\u201c\u201d]", text):
            message += ". It holds a no-break space or curly quotes, as text from a web page may"
        raise GateError(message) from None
    return ConfigFile(path.parent.resolve() / path.name, validate(Config, data, path.name))


def _parse(text: str) -> dict[str, Any]:
    """Parse TOML, forgiving one clash: a `[[checks]]` table below the `checks = []` that `init` once wrote.

    That line is passed over only when doing so ends the clash, so one inside a string is never lost.
    """
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        if _CHECKS_CLASH not in str(error):
            raise
        clash = error
    lines = text.split("\n")
    for index, line in enumerate(lines):
        if line.partition("#")[0].replace(" ", "") != "checks=[]":
            continue
        try:
            return tomllib.loads("\n".join([*lines[:index], "", *lines[index + 1 :]]))
        except tomllib.TOMLDecodeError as error:
            if _CHECKS_CLASH not in str(error):
                raise
    raise clash


def _section_with_code(name: str, text: str, heading: str, what: str) -> Doc:
    """Return the section with this heading. It must have a code block, or a subsection that has one."""
    doc = read_doc(name, text)
    section = doc.section(heading)
    if section is None:
        anchors = [slug(other.title) for other in doc.headings]
        raise GateError(f"{what} has no heading '{heading}'. {suggestion(heading, anchors)}")
    if not section.blocks:
        raise GateError(f"{what} has no code block under the heading '{heading}'")
    return section
