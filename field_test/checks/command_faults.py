"""Telling a command that judged the work from one that never got that far.

An exit code alone does not tell: `! jq …` and `jq … | sort` both exit 0 on a machine that has no jq. The output
raises the doubt. Two things then settle it: whether the error lies in a file of the project, and whether it comes
again with no project at all.
"""

import os
import shlex
import shutil
import signal
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from field_test.checks.check import CheckContext
from field_test.ecosystems import manifests
from field_test.reading.check_errors import Complaint, complaints, places_in
from field_test.reading.shell import invocations, links
from field_test.reading.symptoms import hints
from field_test.sandbox.tree import Tree
from field_test.text import mentions, shell_words, strip_escapes

_PROBE_SECONDS = 60
_MOST_READ = 200_000  # characters of output, from each end
# With any of these words, a name that is not on the PATH at the start may still be sound.
_FINDS_ITS_OWN_PROGRAMS = frozenset({"command", "which", "type", "hash", "install", "source"})
# These answer "no" with exit 1. A higher code means that they could not look.
_YES_OR_NO = frozenset({"grep", "egrep", "fgrep", "rg", "diff", "cmp", "test", "[", "jq"})
_PYTHON_TOOLS = frozenset({"pytest", "mypy", "ruff", "pyright", "flake8", "pylint", "black", "tox", "pip"})
_KILLED = 128 + signal.SIGKILL


@dataclass(frozen=True)
class Finished:
    """A check's command that has run to its end."""

    command: str  # with its variables filled
    grader_code: str | None  # the text of its files in the config's folder. None if it does not name that folder
    readable: list[Path]
    exit_code: int
    whole_output: str
    context: CheckContext

    @cached_property
    def output(self) -> str:
        return _ends_of(self.whole_output)

    @property
    def died_of_a_signal(self) -> bool:
        return self.exit_code - 128 in signal.valid_signals()

    def own_fault(self) -> str | None:
        """Say what is wrong with the command itself, or with this machine, whatever the agent did."""
        if self.exit_code == _KILLED:
            return "it was killed, as when memory runs out"
        return (
            self._bad_code()
            or self._bash_only()
            or self._misused_tool()
            or self._lacking_file()
            or self._lacking_tool()
            or self._lacking_module()
        )

    def gave_no_answer(self) -> bool:
        """Whether its failure was no plain "no", and so must not pass a negated check."""
        if self.missing_programs():
            return True
        if self.exit_code == 0:
            return False
        if complaints(self.output, "not-started", "missing-program") or self._could_not_read():
            return True
        if self.grader_code is not None and complaints(self.output, "missing-module"):
            return True
        last_program = self._programs[-1] if self._programs else None
        if self.exit_code in (126, 127):
            return last_program not in ("command", "type")  # dash's own way to say that there is no such program
        return self.exit_code > 1 and last_program in _YES_OR_NO

    def missing_programs(self) -> list[str]:
        """List the programs that the command or its grader asked for in vain. What the project runs is left out."""
        missing = [found.subject for found in hints(self.output, "missing-program") if self._is_a_shells(found.line)]
        for found in complaints(self.output, "missing-program"):
            if "python" not in _teller(found.line) or found.subject in _PYTHON_TOOLS:  # any other may be the agent's
                missing.append(found.subject)
        return [name for name in missing if self._runs(name) or mentions(self.grader_code or "", name)]

    @cached_property
    def _programs(self) -> list[str]:
        return [run.program for run in invocations(self.command)]

    def _runs(self, program: str) -> bool:
        """Whether a program stands in the command as a word of its own, and not as the name of a package script."""
        words = shell_words(self.command)
        is_a_word = any(word == program and before != "run" for before, word in zip(["", *words], words, strict=False))
        return is_a_word or any(program in link.words[:1] for link in links(self.command))

    def _is_a_shells(self, line: str) -> bool:
        """Whether a "not found" line is from a shell, a launcher or the grader, and not about the agent's work."""
        teller = _teller(line)
        return self._is_grader(line) or teller.endswith(("sh", "env")) or line.endswith("ENOENT")

    def _is_grader(self, path: str) -> bool:
        """Whether a path is in the config's folder. The project may lie there too."""
        variables = self.context.variables
        return path.startswith(f"{variables['config_dir']}/") and not path.startswith(f"{variables['project_dir']}/")

    @cached_property
    def _lies_in_the_project(self) -> bool:
        """Whether the output names a file of the project, as the trace of an error in its code or its packages does."""
        if f"{self._project_dir}/" in self.output:
            return True
        return any(not os.path.isabs(place) and self.context.project.is_file(place) for place in places_in(self.output))

    @property
    def _project_dir(self) -> str:
        return self.context.variables["project_dir"]

    def _ask(self, script: str) -> str:
        return _ends_of(self.context.shell(script, _PROBE_SECONDS, self.readable).both)

    @cached_property
    def _output_with_no_project(self) -> str:
        """Run the command again in an empty folder. What it says there too has nothing to do with the work."""
        command = shlex.quote(self.command.replace(self._project_dir, "."))
        return self._ask(f'cd "$(mktemp -d)" && /bin/sh -c {command}')

    def _is_its_own(self, found: Complaint) -> bool:
        """Whether a complaint is about the command's or the grader's own code."""
        if self._is_grader(found.line) or f" at {self.context.variables['config_dir']}/" in found.line:
            return True
        return not self._lies_in_the_project and found.line in self._output_with_no_project

    def _bad_code(self) -> str | None:
        doubts = complaints(self.output, "bad-code")
        if not doubts:
            return None
        if self.context.shell(shlex.join(["/bin/sh", "-n", "-c", self.command]), _PROBE_SECONDS, []).exit_code:
            return "it has a syntax error"
        is_from_a_shell = _teller(doubts[0].line).endswith("sh")  # its error in a pipe leaves exit 0
        if (self.exit_code or is_from_a_shell) and any(map(self._is_its_own, doubts)):
            return "its own code has an error"
        return None

    def _bash_only(self) -> str | None:
        if any(map(self._is_its_own, complaints(self.output, "bash-only"))):
            return "it runs in /bin/sh, which is not bash"
        words = shell_words(self.command)
        redirects = any(word in ("&>", "&>>") and words[at + 2 : at + 3] != ["&"] for at, word in enumerate(words))
        if redirects and self.context.shell(': &>/dev/null; test -z "$!"', _PROBE_SECONDS, []).exit_code:
            return "/bin/sh takes `&>` for `&`, and so never sees the exit code. Write `>file 2>&1`"
        return None

    def _misused_tool(self) -> str | None:
        """Name a system tool, such as grep, that refused its arguments. Behind `!` that would look like a pass."""
        lines = [found.line for found in hints(self.output, "unknown-flag")]
        lines += [found.line for found in complaints(self.output, "bad-pattern")]
        for line in lines:
            tool = _teller(line)
            if not shutil.which(tool) or self._belongs_to_the_project(tool):
                continue
            if tool in self._programs or self._is_its_own(Complaint(line)):
                return f"{tool} refuses its pattern or its flags"
        if self.exit_code != 0 or "!" not in shell_words(self.command):
            return None
        conditions = {link.run.program for link in links(self.command) if link.is_condition}
        for tool in sorted(conditions & self._could_not_read()):
            return f"{tool} could not look, which passes after `!` whatever the files hold"
        return None

    def _could_not_read(self) -> set[str]:
        """Name the command's own search tools that had a file out of their reach."""
        tellers = {_teller(found.line) for found in complaints(self.output, "unreadable")}
        return {tool for tool in tellers & _YES_OR_NO if self._runs(tool)}

    def _lacking_file(self) -> str | None:
        """Find a grader that did not start, or that could not read a file in the config's folder."""
        if self.grader_code is None or self.exit_code == 0:
            return None
        folder = f"{self.context.variables['config_dir']}/"
        for found in complaints(self.output, "unreadable", "not-started"):
            about = found.line.partition(": ")[2].replace(self._project_dir, "")  # after the name of who complains
            if folder in about:
                return "its grader did not start, or cannot read a file of its own"
        return None

    def _lacking_tool(self) -> str | None:
        """Find a missing program that was neither the agent's to make nor a package's to provide."""
        for program in self.missing_programs() or self._silently_missing():
            if not self._belongs_to_the_project(program):
                return f"this machine has no {program}, and no package in the project provides it"
        return None

    def _lacking_module(self) -> str | None:
        """Find a module that the grader imports, and that no work in the project could have given it."""
        if self.grader_code is None or self.exit_code == 0:
            return None
        for found in complaints(self.output, "missing-module"):
            if not self._lies_in_the_project and not self._is_the_agents_module(found):
                return f"its grader cannot import {found.subject}"
        return None

    def _is_the_agents_module(self, found: Complaint) -> bool:
        """Whether the project or the prompt has that name, or the grader would find a file of that name there."""
        name = found.subject
        if self.context.project.is_file(f"node_modules/{name}/package.json"):  # there, and out of the grader's reach
            return False
        top = "/".join(name.split("/")[:2]) if name.startswith("@") else name.partition("/")[0].partition(".")[0]
        if not top:  # a path beside the grader
            return False
        prompts = [step.message for step in self.context.trajectory.steps if step.source == "user"]
        if top in _provided(self.context.project) or any(mentions(prompt, top) for prompt in prompts):
            return True
        if top in {entry.partition(".")[0] for folder in (".", "src") for entry in self.context.project.names(folder)}:
            return True
        stub = shlex.quote(f"{top}.py")  # Python alone looks for a bare name among the project's own files
        return found.line not in self._ask(f"touch {stub}; /bin/sh -c {shlex.quote(self.command)}; rm -f {stub}")

    def _silently_missing(self) -> list[str]:
        """Ask the shell for each program of a command that throws its complaints away."""
        if "2>" not in self.command or "PATH" in self.command or "()" in self.command.replace(" ", ""):
            return []
        if "." in self._programs or not _FINDS_ITS_OWN_PROGRAMS.isdisjoint(shell_words(self.command)):
            return []
        if self.exit_code == 0 and "||" in self.command:  # one program may stand in for another
            return []
        programs = {run.program for run in invocations(self.command) if not run.launchers}
        names = sorted(name for name in programs if name[:1].isalnum() and self._runs(name))
        missing = self._ask(f'for name in {shlex.join(names)}; do command -v "$name" >/dev/null || echo "$name"; done')
        return [name for name in names if name in missing.split()]

    def _belongs_to_the_project(self, program: str) -> bool:
        if os.path.isabs(program):
            return program.startswith(f"{self._project_dir}/")
        return "/" in program or program in _provided(self.context.project)


def _ends_of(output: str) -> str:
    if len(output) > 2 * _MOST_READ:
        output = f"{output[:_MOST_READ]}\n{output[-_MOST_READ:]}"
    return strip_escapes(output)


def _teller(line: str) -> str:
    """Return the program that a complaint begins with: `grep` of `/bin/grep: a.txt: No such file`."""
    return os.path.basename(line.partition(": ")[0])


def _provided(project: Tree) -> set[str]:
    """Name the installed packages, their programs and their modules. A build may forget a program of its own name."""
    names: set[str] = set()
    for manifest in project.glob("node_modules/{*,@*/*}/package.json"):
        package = manifest.removeprefix("node_modules/").removesuffix("/package.json")
        names.update((package, package.rpartition("/")[2]))
        names.update(manifests.table(manifests.parsed(manifests.text(project, manifest)), "bin"))
    for folder in project.glob("*/lib/python*/site-packages/*.dist-info"):
        package = Path(folder).name.partition("-")[0].lower()
        names.update((package, package.replace("_", "-")))
        for line in manifests.text(project, f"{folder}/entry_points.txt").splitlines():
            names.add(line.partition("=")[0].strip())
        for line in manifests.text(project, f"{folder}/RECORD").splitlines():
            names.add(line.partition("/")[0].partition(".")[0])
    return names
