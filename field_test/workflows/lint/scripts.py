"""The rule undocumented-script: code that runs because the package was installed, with nobody calling it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from field_test.ecosystems import manifests
from field_test.workflows.lint.lines import line_of
from field_test.workflows.lint.records import LintFinding
from field_test.workflows.lint.shipped import Shipped
from field_test.workflows.lint.snippets import Docs

_ANY_SCRIPT = r"install(ation)?(-time)?`? (script|hook)|lifecycle script"
# `prepare` is not here: it does not run on an install from a registry.
_HOOKS = {"preinstall": r"pre-?install\b", "install": r"scripts\.install\b", "postinstall": r"post-?install\b"}
_DENIAL = re.compile(r"(?i)(\b(no|not|never|without|nor|zero)|n't)\b[^.,;:!?]{0,40}$")
_AT_START = "whenever Python starts"


@dataclass(frozen=True)
class Script:
    """Something that runs unasked, and where it is declared."""

    name: str
    command: str
    file: str
    line: int
    mention: str  # a pattern for the words that disclose it
    when: str = "on install"


def check_scripts(shipped: Shipped, docs: Docs) -> Iterator[LintFinding]:
    """Find the scripts that the docs omit or deny. "There is no postinstall script" names one, and discloses none."""
    prose = " ".join(docs.text.split())
    for script in install_scripts(shipped):
        mentions = list(re.finditer(script.mention, prose, re.IGNORECASE))
        if not all(map(_is_denied, mentions)):
            continue
        stance = "deny it" if mentions else "never mention it"
        message = f"`{script.command[:200]}` runs {script.when}, and the docs {stance}"
        yield LintFinding(
            rule="undocumented-script", subject=script.name, file=script.file, line=script.line, message=message
        )


def install_scripts(shipped: Shipped) -> Iterator[Script]:
    """All that an install of the build sets running."""
    if shipped.ecosystem == "npm":
        return _npm_scripts(shipped)
    return _python_start_up(shipped)


def _is_denied(mention: re.Match[str]) -> bool:
    before = mention.string[max(0, mention.start() - 60) : mention.start()]
    return bool(_DENIAL.search(before))


def _npm_scripts(shipped: Shipped) -> Iterator[Script]:
    text = shipped.texts["package.json"]
    manifest = manifests.parsed(text)
    scripts = manifests.table(manifest, "scripts")
    for hook, mention in _HOOKS.items():
        command = str(scripts.get(hook) or "").strip()
        if not command:
            continue
        files = re.findall(r"[\w./-]+\.(?:[cm]?js|sh|py)\b", command)
        file_names = [re.escape(file.removeprefix("./")) for file in files if file != "index.js"]
        pattern = "|".join((mention, rf"(?<![\w-]){_ANY_SCRIPT}", *file_names))
        line = line_of(text, r'"scripts"\s*:', rf'"{hook}"\s*:')
        yield Script(hook, command, "package.json", line, pattern)
    has_own_install = "install" in scripts or "preinstall" in scripts
    is_gyp_off = manifest.get("gypfile") is False
    if "binding.gyp" in shipped.texts and not has_own_install and not is_gyp_off:
        yield Script("binding.gyp", "node-gyp rebuild", "binding.gyp", 1, rf"gyp\b|native add-?on|{_ANY_SCRIPT}")


def _python_start_up(shipped: Shipped) -> Iterator[Script]:
    """A wheel runs nothing as it installs, but Python runs these at every start from then on."""
    for path, text in shipped.texts.items():
        if path in ("sitecustomize.py", "usercustomize.py"):
            yield Script(path, path, path, 1, path.removesuffix(".py"), _AT_START)
        elif path.endswith(".pth") and "/" not in path:
            code = re.search(r"(?m)^import[ \t].*", text)  # its other lines only name folders
            if code:
                yield Script(path, code[0], path, line_of(text, r"^import[ \t]"), r"\.pth\b", _AT_START)
