"""The text that a build ships, sorted into docs and code."""

import glob
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from field_test import ecosystems
from field_test.config.files import ConfigFile
from field_test.ecosystems.installed import Files
from field_test.ecosystems.protocol import Executable, Script
from field_test.reading.code import has_word
from field_test.reading.shell import Invocation
from field_test.sandbox.tree import TooLarge, Tree, matches
from field_test.subjects.package.build import Build
from field_test.text import decode, digest, suggestion
from field_test.workflows.lint.records import Kind

_LANGUAGES = {
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".vue", ".svelte"), "js"),
    **dict.fromkeys((".py", ".pth"), "python"),
    **dict.fromkeys((".sh", ".bash", ".zsh", ".ps1", ".bat", ".cmd"), "shell"),
    **dict.fromkeys((".json", ".toml", ".yaml", ".yml", ".ini", ".cfg", ".env"), "data"),
    **dict.fromkeys((".html", ".htm"), "html"),
}
_PROSE_SUFFIXES = (".md", ".mdx", ".markdown", ".rst", ".txt", ".adoc")
_PROSE_NAMES = ("LICENSE", "LICENCE", "NOTICE", "AUTHORS", "COPYING", "README", "METADATA")
_NATIVE = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"\0asm")
_WINDOWS_NATIVE = b"MZ"  # a text may start so too


@dataclass(frozen=True)
class Shipped:
    """What lint knows of a build. Paths are those of the installed package."""

    name: str
    ecosystem: str
    texts: Mapping[str, str]  # every text file, the docs among them
    docs: Mapping[str, str]
    programs: tuple[Executable, ...]
    compiled: tuple[str, ...]
    too_large: tuple[str, ...]

    @property
    def code(self) -> dict[str, str]:
        return {path: text for path, text in self.texts.items() if self.kind(path) == "code"}

    def kind(self, path: str) -> Kind:
        """Class a file as "doc" if the config lists it, as "other" if it is prose such as a licence, or as "code"."""
        if path in self.docs:
            return "doc"
        if _is_prose(path):
            return "other"
        return "code"

    def install_scripts(self) -> Iterator[Script]:
        return ecosystems.ecosystem(self.ecosystem).install_scripts(self.texts)

    def mentions(self, word: str) -> bool:
        """Whether the code has a flag or a command, as it is typed or as the name of a key or a property."""
        return has_word(self.code.values(), word)

    def is_run_by_name(self, call: Invocation) -> bool:
        """Whether this is `npx PACKAGE` or the like, which runs the package's only program, whatever its name."""
        if not call.launchers or call.program != self.name.rpartition("/")[2]:
            return False
        return len({program.target for program in self.programs}) == 1


def language(path: str, text: str = "") -> str | None:
    """The language of a file, by its suffix or else by its #! line."""
    suffix = PurePosixPath(path).suffix.lower()
    if suffix in _LANGUAGES:
        return _LANGUAGES[suffix]
    first_line = text[:200].partition("\n")[0]
    if not first_line.startswith("#!"):
        return None
    if "python" in first_line:
        return "python"
    if any(runtime in first_line for runtime in ("node", "bun", "deno")):
        return "js"
    return "shell"


def read_shipped(file: ConfigFile, build: Build, installed: Files, project: Tree, with_docs: bool = True) -> Shipped:
    """Read a build that has just been installed in `project`."""
    package = file.package
    found, too_large = _as_shipped(package.ecosystem, build, installed)
    programs = [program for program in build.contents.executables if not program.opens_a_window]
    for program in programs:
        if program.file not in found:  # a wheel's plain scripts land outside site-packages
            try:
                found[program.file] = project.read(program.path) or b""
            except TooLarge:
                too_large.append(program.file)
    texts = _texts(found)
    binary = [path for path in found if path not in texts]
    return Shipped(
        name=package.name,
        ecosystem=package.ecosystem,
        texts=texts,
        docs=_docs(file, texts) if with_docs else {},
        programs=tuple(programs),
        compiled=tuple(path for path in binary if found[path].startswith((*_NATIVE, _WINDOWS_NATIVE))),
        too_large=tuple(too_large),
    )


def _is_prose(path: str) -> bool:
    return path.endswith(_PROSE_SUFFIXES) or PurePosixPath(path).name in _PROSE_NAMES


def _as_shipped(ecosystem: str, build: Build, installed: Files) -> tuple[dict[str, bytes], list[str]]:
    """The build's files, and the paths of those too large to read.

    They come from the install, but for what its scripts rewrote or removed: that comes from the archive.
    """
    found = {}
    changed = []
    too_large = []
    for path, shipped_digest in build.contents.digests.items():
        data = installed.read(path)
        if data is not None and digest(data) == shipped_digest:
            found[path] = data
        elif data is None and installed.size(path):
            too_large.append(path)
        else:
            changed.append(path)
    if changed:
        patterns = [glob.escape(path) for path in changed]
        found |= ecosystems.ecosystem(ecosystem).read(build.release.archive, patterns).docs
    return found, too_large


def _texts(files: Mapping[str, bytes]) -> dict[str, str]:
    """The files that are text. A NUL does not excuse one that is named as code."""
    texts = {}
    for path, data in sorted(files.items()):
        if data.startswith(_NATIVE):
            continue
        text = decode(data)
        if "\0" not in text[:8192] or language(path):
            texts[path] = text
    return texts


def _docs(file: ConfigFile, texts: Mapping[str, str]) -> dict[str, str]:
    """The texts that the config names as docs. A pattern that matches none is an error."""
    patterns = {"package.docs": file.package.docs, "lint.docs": file.config.lint.docs}
    named = set()
    for key, own in patterns.items():
        for pattern in own:
            matched = {path for path in texts if matches(path, pattern)}
            if not matched:
                prose = [path for path in texts if _is_prose(path)][:20]
                raise file.error(f"{key}: the build ships no text file '{pattern}'. {suggestion(pattern, prose)}")
            named |= matched
    return {path: text for path, text in texts.items() if path in named}
