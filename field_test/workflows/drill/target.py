"""The command that a drill is about, and how to know it in a shell line."""

import os
import re
from dataclasses import dataclass, replace

from field_test.config.drills import Drill
from field_test.config.files import ConfigFile
from field_test.trace.shell import Invocation, invocations

_ASKS_ABOUT = frozenset({"--help", "-h", "--version"})
# These have commands of their own, and run a package's program too: `pnpm acme setup`, `node …/acme.js setup`.
_RUNNERS = ("pnpm", "yarn", "bun", "node", "python")


def _launched(call: Invocation) -> tuple[str, ...]:
    return call.arguments[1:] if call.subcommand == "run" else call.arguments


@dataclass(frozen=True)
class Target:
    package: str
    program: str
    words: tuple[str, ...] = ()
    own_flags: frozenset[str] = frozenset()

    def __str__(self) -> str:
        return " ".join((self.program, *self.words))

    def use(self, call: Invocation) -> Invocation | None:
        """The call under the program's plain name, if it runs the program in any of the usual ways."""
        short = os.path.basename(self.package)  # npx, uvx and `python -m` take the package's name too
        if call.program == self.program or (call.launchers and call.program in (short, re.sub(r"[-.]", "_", short))):
            return Invocation(self.program, call.arguments)
        first, *rest = _launched(call) or ("",)
        is_named = os.path.basename(first) == self.program
        is_shipped = f"node_modules/{self.package}/" in first
        if call.program in _RUNNERS and (is_named or is_shipped):
            return Invocation(self.program, tuple(rest))
        return None

    def uses(self, line: str) -> list[Invocation]:
        return [use for call in invocations(line) if (use := self.use(call))]

    def is_asked_about(self, use: Invocation) -> bool:
        """A flag that the fix itself passes, `-h HOST` say, is no request for help."""
        return bool((use.flags & _ASKS_ABOUT) - self.own_flags) or use.subcommand == "help"

    def is_tried_by(self, use: Invocation) -> bool:
        """Asking for help exits 0 and does nothing, so it is no try."""
        if self.is_asked_about(use):
            return False
        if self.words and use.subcommand not in (None, self.words[0]):
            return False
        remaining = iter(use.arguments)  # options may stand before and between the words
        return all(word in remaining for word in self.words)


def find_target(drill: Drill, file: ConfigFile) -> Target:
    where, key = f"drill '{drill.name}'", "mistake" if drill.control else "fix"
    if not (named := invocations(drill.command or drill.mistake)):
        raise file.error(f"{where}: '{'command' if drill.command else 'mistake'}' runs no program")
    target = Target(file.config.package.name, named[-1].program)
    if target.program in _RUNNERS and (launched := _launched(named[-1])):
        target = replace(target, program=os.path.basename(launched[0]))
    uses = [use for line in drill.fix or (drill.mistake,) for use in target.uses(line)]
    target = replace(target, own_flags=frozenset(flag for use in uses for flag in use.flags) - {"--help"})
    if drill.command:
        target = replace(target, words=target.uses(drill.command)[-1].arguments)
    elif uses and (subcommand := uses[-1 if drill.control else 0].subcommand):
        target = replace(target, words=(subcommand,))
    if not any(map(target.is_tried_by, uses)):
        raise file.error(f"{where}: its '{key}' does not run `{target}`. Name the package's command with 'command'")
    return target
