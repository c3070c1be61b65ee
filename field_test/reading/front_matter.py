"""SKILL.md's front matter, and what each agent CLI makes of it. tests/clients holds these rules against the CLIs."""

import codecs
import datetime
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from field_test.text import decode

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_LONGEST_NAME = 64
_LONGEST_DESCRIPTION = 1024
_USUAL_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_FOLDER_NAME = re.compile(r"\w[\w.-]{0,63}")
_QUOTE = "Put the value in quotes"
_ALL_CLIS = ("claude", "codex", "gemini", "opencode")
_CODEX_SETTINGS = "agents/openai.yaml"


class _Mending(NamedTuple):
    """What a CLI does about front matter that is not valid YAML: it puts quotes around such values of such keys."""

    keys: str
    values: str
    allows_duplicates: bool
    tab: str = "\t"  # what it takes a tab for


_MENDS = {
    "claude": _Mending(r"[A-Za-z_-]+", r"""(?!".*"$|'.*'$)(,|.*([][{}*&#!|>%@`]|: )).*""", True, tab="  "),
    "codex": _Mending(r"[^:\n]+", r"""[\[{@`!].*|(?!["'|>]).*: .*""", True),
    "opencode": _Mending(r"[A-Za-z_]\w*", r"""(?!["']).*:.*""", False, tab="  "),
}


@dataclass(frozen=True)
class SkillText:
    """SKILL.md in its two parts."""

    front_matter: str  # without its two lines of dashes
    body: str


@dataclass(frozen=True)
class Flaw:
    """Something wrong in SKILL.md. The CLIs that it is `rejected_by` leave the skill out, or lose its description."""

    line: int
    what: str
    rejected_by: tuple[str, ...] = ()


@dataclass(frozen=True)
class FrontMatter:
    """What SKILL.md says of its skill."""

    name: str  # fit to be a folder's
    flaws: tuple[Flaw, ...]


def split(data: bytes) -> SkillText:
    text = decode(data)
    found = _FRONT_MATTER.match(text)
    if found is None:
        return SkillText("", text)
    return SkillText(found[1], text[found.end() :])


def examine(data: bytes, folder_name: str) -> FrontMatter:
    """Read SKILL.md as the CLIs do. A skill with no usable name of its own has its folder's."""
    flaws = list(_flaws_of_the_bytes(data))
    text = split(data)
    if not text.front_matter:
        what = "there is no front matter. Begin the file with a line `---`, a name and a description, and `---` again"
        has_longer_end = decode(data).startswith("---\n") and "\n----" in text.body  # two CLIs take that for the end
        return FrontMatter(folder_name, (*flaws, Flaw(1, what, ("codex", "gemini") if has_longer_end else _ALL_CLIS)))
    fields, flaw = _read_yaml(text.front_matter)
    if flaw:
        flaws.append(flaw)
    if fields is None:
        return FrontMatter(folder_name, tuple(flaws))
    flaws += _flaws_of_the_fields(fields, text, folder_name)
    name = fields.get("name")
    if isinstance(name, str) and _FOLDER_NAME.fullmatch(name.strip()):
        return FrontMatter(name.strip(), tuple(flaws))
    return FrontMatter(folder_name, tuple(flaws))


def _flaws_of_the_bytes(data: bytes) -> Iterator[Flaw]:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        yield Flaw(1, "the file is in UTF-16. Save it as UTF-8", ("claude", "codex", "opencode"))
        return
    if data.startswith(codecs.BOM_UTF8):
        yield Flaw(1, "the file begins with a byte-order mark. Save it as UTF-8 without one (no BOM)", ("codex",))
    if b"\r" in data and b"\n" not in data:
        yield Flaw(1, "its lines end in CR alone. Save it with LF or CRLF", ("codex", "gemini", "opencode"))
    try:
        data.decode()
    except UnicodeDecodeError as error:
        yield Flaw(data.count(b"\n", 0, error.start) + 1, "this line is not UTF-8. Save the file as UTF-8", ("codex",))


def hidden_by(files: Mapping[str, bytes]) -> list[str]:
    """Name the settings by which a skill asks a CLI not to show it to the model, or not at first."""
    fields = _read_yaml(split(files["SKILL.md"]).front_matter)[0] or {}
    settings = [f"`{key}` in SKILL.md" for key in _hiding_keys(fields)]
    if _CODEX_SETTINGS in files:
        policy = _parse(decode(files[_CODEX_SETTINGS]))[0].get("policy")
        if isinstance(policy, dict) and policy.get("allow_implicit_invocation") is False:
            settings.append(f"`allow_implicit_invocation` in {_CODEX_SETTINGS}")
    return settings


def _hiding_keys(fields: Mapping[object, object]) -> list[str]:
    is_disabled = str(fields.get("disable-model-invocation")).lower() in ("true", "yes", "on", "1")
    return [
        key for key, is_set in (("disable-model-invocation", is_disabled), ("paths", fields.get("paths"))) if is_set
    ]


def _read_yaml(front_matter: str) -> tuple[Mapping[object, object] | None, Flaw | None]:
    """Parse it, or else make each CLI's own repairs. Gemini CLI then reads it line by line, and never fails."""
    fields, error = _parse(front_matter)
    if error is None:
        return fields, None
    mended = {cli: _parse(_mended(front_matter, mending), mending.allows_duplicates) for cli, mending in _MENDS.items()}
    rejected_by = tuple(cli for cli, (_, remaining) in mended.items() if remaining)
    readable = next((fields for fields, remaining in mended.values() if remaining is None), None)
    if not rejected_by:
        return readable, Flaw(error.line, f"{error.what}, though today's CLIs mend that. {_QUOTE}")
    flaw = mended[rejected_by[0]][1] or error
    if "\n\t" in front_matter:
        return readable, Flaw(flaw.line, "the front matter is indented with a tab. Use spaces", rejected_by)
    return readable, Flaw(flaw.line, flaw.what, rejected_by)


def _parse(text: str, allow_duplicate_keys: bool = False) -> tuple[Mapping[object, object], Flaw | None]:
    from ruamel.yaml import YAML
    from ruamel.yaml.constructor import SafeConstructor
    from ruamel.yaml.error import YAMLError

    class Lenient(SafeConstructor):
        """Reads YAML as the CLIs do, which take an impossible date or a lone `=` where Python would refuse it."""

    Lenient.add_constructor("tag:yaml.org,2002:timestamp", lambda reader, node: datetime.date.min)
    Lenient.add_constructor("tag:yaml.org,2002:value", lambda reader, node: node.value)
    reader = YAML(typ="safe", pure=True)
    reader.Constructor = Lenient
    reader.allow_duplicate_keys = allow_duplicate_keys
    try:
        fields = reader.load(re.sub(r"(?<=\S)[ \t]+", " ", text))  # and a tab between words
    except (YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "context_mark", None) if "flow" in str(error) else None  # where a bracket was opened
        mark = mark or getattr(error, "problem_mark", None)
        problem = str(getattr(error, "problem", None) or error).splitlines()[0][:200]
        return {}, Flaw(mark.line + 2 if mark else 2, f"the front matter is not valid YAML ({problem})")
    if isinstance(fields, dict):
        return fields, None
    return {}, None


def _mended(front_matter: str, mending: _Mending) -> str:
    """Put quotes around each value that a CLI would."""

    def quote(found: re.Match[str]) -> str:
        return "{}'{}'".format(found["key"], found["value"].replace("'", "''"))

    line = rf"^(?P<key>{mending.keys}: +)(?! |[|>][+-]?$)(?P<value>{mending.values})$"
    return re.sub(line, quote, front_matter.replace("\t", mending.tab), flags=re.MULTILINE)


def _flaws_of_the_fields(fields: Mapping[object, object], text: SkillText, folder_name: str) -> Iterator[Flaw]:
    def line_of(key: str) -> int:
        found = re.search(rf"^{key} *:", text.front_matter, re.MULTILINE)
        return text.front_matter.count("\n", 0, found.start()) + 2 if found else 1

    yield from _flaws_of_the_name(fields.get("name"), line_of("name"), folder_name)
    yield from _flaws_of_the_description(fields.get("description"), line_of("description"))
    if not isinstance(fields.get("metadata"), dict | None):
        yield Flaw(line_of("metadata"), "'metadata' must hold keys with their values", ("codex",))
    if "disable-model-invocation" in _hiding_keys(fields):
        what = "Claude Code will not show this skill to its model, and loads it only for a prompt that begins /NAME"
        yield Flaw(line_of("disable-model-invocation"), what)
    if fields.get("paths"):
        yield Flaw(line_of("paths"), "Claude Code shows this skill to its model only once that works on such a file")
    if not text.body.strip():
        yield Flaw(text.front_matter.count("\n") + 2, "nothing follows the front matter, so there is nothing to load")


def _flaws_of_the_name(name: object, line: int, folder_name: str) -> Iterator[Flaw]:
    if name is None or name == "":
        yield Flaw(line, "the front matter has no 'name'", ("gemini", "opencode"))
    elif not isinstance(name, str):
        yield Flaw(line, f"'name' is not text. {_QUOTE}", ("opencode",))
    elif len(name) > _LONGEST_NAME:
        yield Flaw(line, f"'name' is longer than {_LONGEST_NAME} characters", ("codex",))
    elif not _USUAL_NAME.fullmatch(name):
        yield Flaw(line, "a skill's name should be lowercase letters and digits, with hyphens between words")
    elif name != folder_name:
        yield Flaw(line, f"the skill is named '{name}' and its folder '{folder_name}'. It is offered as '{name}'")


def _flaws_of_the_description(description: object, line: int) -> Iterator[Flaw]:
    if description is None or not str(description).strip():
        what = "the front matter has no 'description', by which an agent decides to load a skill"
        yield Flaw(line, what, ("codex", "gemini", "opencode"))
    elif not isinstance(description, str):
        yield Flaw(line, f"'description' is not text. {_QUOTE}", ("claude", "codex", "opencode"))
    elif len(description) > _LONGEST_DESCRIPTION:
        yield Flaw(line, f"'description' is longer than {_LONGEST_DESCRIPTION} characters, so a CLI may cut it short")
