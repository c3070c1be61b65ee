"""Code that runs because the package was installed, with nobody calling it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from field_test.packages import manifests
from field_test.records.lint import Finding
from field_test.workflows.lint.docs import Docs
from field_test.workflows.lint.shipped import Shipped, line_of

_ANY_SCRIPT = r"install(ation)?(-time)?`? (script|hook)|lifecycle script"
# `prepare` is not here: it does not run on an install from a registry.
_HOOKS = {"preinstall": r"pre-?install\b", "install": r"scripts\.install\b", "postinstall": r"post-?install\b"}
_DENIAL = re.compile(r"(?i)(\b(no|not|never|without|nor|zero)|n't)\b[^.,;:!?]{0,40}$")


@dataclass(frozen=True)
class Script:
    name: str
    command: str
    file: str
    line: int
    mention: str  # a pattern for the words that disclose it
    when: str = "on install"


def install_scripts(shipped: Shipped) -> Iterator[Script]:
    if shipped.ecosystem == "npm":
        manifest = shipped.texts["package.json"]
        scripts = manifests.table(manifests.parsed(manifest), "scripts")
        for hook, mention in _HOOKS.items():
            if command := str(scripts.get(hook) or "").strip():
                files = re.findall(r"[\w./-]+\.(?:[cm]?js|sh|py)\b", command)
                spellings = [re.escape(one.removeprefix("./")) for one in files if one != "index.js"]
                pattern = "|".join((mention, rf"(?<![\w-]){_ANY_SCRIPT}", *spellings))
                yield Script(
                    hook, command, "package.json", line_of(manifest, r'"scripts"\s*:', rf'"{hook}"\s*:'), pattern
                )
        if "binding.gyp" in shipped.texts and not {"install", "preinstall"} & set(scripts):
            yield Script("binding.gyp", "node-gyp rebuild", "binding.gyp", 1, rf"gyp\b|native add-?on|{_ANY_SCRIPT}")
        return
    # A wheel runs nothing as it installs, but Python runs these at every start from then on.
    for path, text in shipped.texts.items():
        code = re.search(r"(?m)^import[ \t].*", text) if path.endswith(".pth") and "/" not in path else None
        if code or path in ("sitecustomize.py", "usercustomize.py"):
            mention = r"\.pth\b" if code else path.removesuffix(".py")
            line = line_of(text, r"^import[ \t]") if code else 1
            yield Script(path, code[0] if code else path, path, line, mention, "whenever Python starts")


def check_scripts(shipped: Shipped, docs: Docs) -> Iterator[Finding]:
    prose = " ".join(docs.text.split())
    for script in install_scripts(shipped):
        mentions = [match.start() for match in re.finditer(script.mention, prose, re.IGNORECASE)]
        # "There is no postinstall script" names it and discloses nothing.
        if all(_DENIAL.search(prose[max(0, start - 60) : start]) for start in mentions):
            stance = "deny it" if mentions else "never mention it"
            message = f"`{script.command[:200]}` runs {script.when}, and the docs {stance}"
            yield Finding(
                rule="undocumented-script", subject=script.name, file=script.file, line=script.line, message=message
            )
