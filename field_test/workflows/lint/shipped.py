"""The text that a build ships, and the programs that it installs."""

import configparser
import csv
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from field_test import packages
from field_test.config.files import ConfigFile
from field_test.packages import manifests
from field_test.packages.build import Build
from field_test.packages.installed import Files
from field_test.records.lint import Kind
from field_test.sandbox.tree import TooLarge, Tree, matches
from field_test.text import decode, digest, suggestion

_LANGUAGES = {
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".vue", ".svelte"), "js"),
    **dict.fromkeys((".py", ".pth"), "python"),
    **dict.fromkeys((".sh", ".bash", ".zsh", ".ps1", ".bat", ".cmd"), "shell"),
    **dict.fromkeys((".json", ".toml", ".yaml", ".yml", ".ini", ".cfg", ".env"), "data"),
    **dict.fromkeys((".html", ".htm"), "html"),
}
_PROSE = re.compile(r"\.(md|mdx|markdown|rst|txt|adoc)$|(^|/)(LICEN[CS]E|NOTICE|AUTHORS|COPYING|README|METADATA)$")
_NATIVE = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"\0asm", b"MZ")


@dataclass(frozen=True)
class Program:
    name: str
    path: str  # from the project
    target: str  # two programs with one target are two names for one
    file: str  # where it is declared
    line: int


@dataclass(frozen=True)
class Shipped:
    name: str
    ecosystem: str
    texts: Mapping[str, str]
    docs: Mapping[str, str]
    programs: tuple[Program, ...]
    compiled: tuple[str, ...]
    too_large: tuple[str, ...]

    @property
    def code(self) -> dict[str, str]:
        return {path: text for path, text in self.texts.items() if self.kind(path) == "code"}

    def kind(self, path: str) -> Kind:
        return "doc" if path in self.docs else "other" if _PROSE.search(path) else "code"


def language(path: str, text: str = "") -> str | None:
    if known := _LANGUAGES.get(PurePosixPath(path).suffix.lower()):
        return known
    first = text[:200].partition("\n")[0]
    if not first.startswith("#!"):
        return None
    return "python" if "python" in first else "js" if re.search(r"node|bun|deno", first) else "shell"


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def line_of(text: str, *patterns: str) -> int:
    """Of the last pattern, each looked for after the one before."""
    offset = 0
    for pattern in patterns:
        if match := re.compile(pattern, re.MULTILINE).search(text, offset):
            offset = match.start()
    return line_at(text, offset)


def read_shipped(file: ConfigFile, build: Build, files: Files, project: Tree) -> Shipped:
    package = file.config.package
    found, too_large = _as_shipped(file, build, files)
    if package.ecosystem == "npm":
        programs = _npm_programs(build, decode(found["package.json"]))
    else:
        programs = _pypi_programs(found, files)
        # A wheel's plain scripts land outside site-packages, so the build does not list them.
        for program in programs:
            if program.file not in found:
                try:
                    found[program.file] = project.read(program.path) or b""
                except TooLarge:
                    too_large.append(program.file)
    texts = {path: decode(data) for path, data in sorted(found.items()) if not data.startswith(_NATIVE[:4])}
    texts = {path: text for path, text in texts.items() if "\0" not in text[:8192] or language(path)}
    patterns = (*package.docs, *file.config.lint.docs)
    for pattern in patterns:
        if not any(matches(path, pattern) for path in texts):
            key = "package" if pattern in package.docs else "lint"
            prose = [path for path in texts if _PROSE.search(path)][:20]
            raise file.error(f"{key}.docs: the build ships no text file '{pattern}'. {suggestion(pattern, prose)}")
    docs = {path: text for path, text in texts.items() if any(matches(path, pattern) for pattern in patterns)}
    compiled = tuple(path for path, data in found.items() if path not in texts and data.startswith(_NATIVE))
    return Shipped(package.name, package.ecosystem, texts, docs, tuple(programs), compiled, tuple(too_large))


def _as_shipped(file: ConfigFile, build: Build, files: Files) -> tuple[dict[str, bytes], list[str]]:
    """From the install, but for what its scripts rewrote or removed: that comes from the archive."""
    found, changed, too_large = {}, [], []
    for path, shipped_digest in build.contents.digests.items():
        data = files.read(path)
        if data is not None and digest(data) == shipped_digest:
            found[path] = data
        elif data is None and files.size(path):
            too_large.append(path)
        else:
            changed.append(path)
    if changed:
        literal = [re.sub(r"[*?\[]", r"[\g<0>]", path) for path in changed]
        found |= packages.ecosystem(file.config.package.ecosystem).read(build.release.archive, literal).docs
    return found, too_large


def _npm_programs(build: Build, manifest: str) -> list[Program]:
    return [
        Program(
            name := posixpath.basename(key),
            f"node_modules/.bin/{name}",
            posixpath.normpath(str(target)),
            "package.json",
            line_of(manifest, r'"bin"\s*:', rf'"{re.escape(key)}"\s*:'),
        )
        for key, target in manifests.table(dict(build.release.metadata), "bin").items()
    ]


def _pypi_programs(found: Mapping[str, bytes], files: Files) -> list[Program]:
    info = next(path.partition("/")[0] for path in found if matches(path, "*.dist-info/METADATA"))
    declared = decode(found.get(declaration := f"{info}/entry_points.txt", b""))
    parser = configparser.ConfigParser(delimiters="=", interpolation=None, strict=False)
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    parser.read_string(declared)
    console, windowed = (dict(parser[key]) if key in parser else {} for key in ("console_scripts", "gui_scripts"))
    programs = []
    for row in csv.reader(decode(files.read(f"{info}/RECORD") or b"").splitlines()):
        if row and (match := re.fullmatch(r"(?:\.\./)+bin/([^/]+)", row[0])) and (name := match[1]) not in windowed:
            path = posixpath.normpath(f"{files.location}/{row[0]}")
            if name in console:
                line = line_of(declared, rf"^{re.escape(name)}\s*=")
                programs.append(Program(name, path, console[name], declaration, line))
            else:
                programs.append(Program(name, path, f"bin/{name}", f"bin/{name}", 1))
    return programs
