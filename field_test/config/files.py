"""Reading the config and the prompt and persona files that it names."""

import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from field_test import assets, limits
from field_test.config.explain import validate
from field_test.config.model import Config
from field_test.errors import GateError
from field_test.text import decode, slug, suggestion

DEFAULT_NAME = "field-test.toml"
_FRONT_MATTER = re.compile(r"\A\s*(---|\+\+\+)[ \t]*\n(?:.*?\n)??(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)


def read_text(path: Path, what: str) -> str:
    try:
        if not path.is_file():
            raise GateError(f"{what}: {path} {'is not a file' if path.exists() else 'does not exist'}")
        if path.stat().st_size > limits.TEXT_FILE:
            raise GateError(f"{what}: {path} is larger than the limit of {limits.size(limits.TEXT_FILE)}")
        text = decode(path.read_bytes())
    except OSError as error:
        raise GateError(f"{what}: cannot read {path}: {error.strerror}") from None
    if "\0" in text:
        raise GateError(f"{what}: {path} is not a text file")
    return text


@dataclass(frozen=True)
class ConfigFile:
    path: Path
    config: Config
    # Each prompt file and persona that has been read. A run stores them, so that it can be repeated.
    texts: dict[str, str] = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        return self.path.parent

    def resolve(self, path: str) -> Path:
        return (self.folder / Path(path).expanduser()).resolve()

    def error(self, message: str) -> GateError:
        return GateError(f"{self.path.name}: {message}")

    def prompt(self, reference: str) -> str:
        """A whole file, or with `#heading` the first code block under that heading."""
        key = f"prompt:{reference}"
        if key not in self.texts:
            what = f"{self.path.name}: prompt_file"
            name, _, heading = (reference, "", "") if self.resolve(reference).is_file() else reference.partition("#")
            text = read_text(self.resolve(name), what)
            if heading:
                text = _code_block_under(text, heading, f"{what}: {name}")
            if not text.strip():
                raise GateError(f"{what}: '{reference}' is empty, so there is no prompt")
            self.texts[key] = text.strip()
        return self.texts[key]

    def persona(self, reference: str) -> str:
        """The text that the agent gets: all but the front matter."""
        key = f"persona:{reference}"
        if key not in self.texts:
            built_in = assets.names("personas")
            if reference.lower() in built_in:
                path = assets.folder("personas") / f"{reference.lower()}.md"
            elif not (path := self.resolve(reference)).exists() and not re.search(r"[/.]", reference):
                raise self.error(f"personas: unknown persona '{reference}'. {suggestion(reference, built_in)}")
            text = _FRONT_MATTER.sub("", read_text(path, f"{self.path.name}: personas"), count=1).strip()
            if not text:
                raise self.error(f"personas: '{reference}' has no text for the agent")
            if re.match(r"---[ \t]*\n\w+:", text):
                raise self.error(f"personas: the front matter of '{reference}' has no closing '---' line")
            self.texts[key] = text
        return self.texts[key]


def load(path: Path) -> ConfigFile:
    if path.is_dir():
        path /= DEFAULT_NAME
    if not path.exists():
        raise GateError(f"there is no config at {path}. `field-test init` writes one; --config names another")
    text = read_text(path, "config")
    if re.search(r"^\s*\[\[checks\]\]", text, re.MULTILINE):  # a first check, added below what `init` wrote
        text = re.sub(r"\A((?:(?!\s*\[).*\n)*?)checks *= *\[ *\]", r"\1", text)
    try:
        data = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        pasted = re.search("[\u00a0\u201c\u201d]", text)
        hint = ". It holds a no-break space or curly quotes, as text from a web page may" if pasted else ""
        raise GateError(f"{path.name} is not valid TOML: {error}{hint}") from None
    return ConfigFile(path.parent.resolve() / path.name, validate(Config, data, path.name))


def _code_block_under(markdown: str, heading: str, what: str) -> str:
    from markdown_it import MarkdownIt

    def anchor(title: str) -> str:
        return re.sub(r"[\W_]+", "", title.lower())

    tokens = MarkdownIt().parse(markdown)
    titles: list[str] = []
    level: str | None = None
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            if level is not None and token.tag <= level:
                break
            titles.append("".join(child.content for child in tokens[index + 1].children or ()))
            if level is None and anchor(titles[-1]) == anchor(heading):
                level = token.tag
        elif level is not None and token.type in ("fence", "code_block"):
            return token.content
    if level is not None:
        raise GateError(f"{what} has no code block under the heading '{heading}'")
    raise GateError(f"{what} has no heading '{heading}'. {suggestion(heading, map(slug, titles))}")
