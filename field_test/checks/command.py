"""A shell command exits 0 in the project."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import Field

from field_test.checks.check import Broken, Check, Scene, Seen
from field_test.config.files import ConfigFile
from field_test.config.values import Duration, Number, Text
from field_test.sandbox.isolation import named_paths
from field_test.text import fill_shell, last_lines, shell_words

_CONFIG_DIR = "{{config_dir}}"


class CommandCheck(Check):
    run_: Text = Field(alias="run")
    timeout: Duration = 300.0
    broken_exit: Annotated[int, Field(ge=1, le=255), Number] | None = None

    runs_code = True

    def graders(self, file: ConfigFile) -> list[Path]:
        named = [word.rpartition("=")[2] for word in shell_words(self.run_) if f"{_CONFIG_DIR}/" in word]
        paths = [word.removeprefix(f"{_CONFIG_DIR}/") for word in named if word.startswith(_CONFIG_DIR)]
        return [file.folder / path.partition("::")[0] for path in paths if not re.search(r"[*?$`{]| -", path)]

    def problem(self, file: ConfigFile) -> str | None:
        missing = [path for path in self.graders(file) if not path.exists()]
        return f"the grader {missing[0]} does not exist" if missing else super().problem(file)

    def _lacks_its_runner(self, errors: str) -> bool:
        """Whether it was the grader or its interpreter that did not start, and not something that the grader ran."""
        first = self.run_.split()[0].strip("\"'")
        is_named = re.search(rf"^\S*sh: (line )?(\d+: )?{re.escape(first)}: ", errors, re.MULTILINE)
        return _CONFIG_DIR in self.run_ and bool(
            is_named or re.search(r"^\S*sh: (line )?\d+: /|^\S*env: ", errors, re.MULTILINE)
        )

    def look(self, scene: Scene) -> Seen:
        command = fill_shell(self.run_, scene.variables)
        readable = [Path(scene.variables["config_dir"])] if _CONFIG_DIR in self.run_ else []
        output = scene.shell(command, self.timeout, [*readable, *named_paths(command)])
        code, said = output.exit_code, last_lines(scene.redactor.text(output.both), 6)
        subject = f"`{scene.redactor.excerpt(self.run_)}`"
        if code is None:
            return Seen(
                False,
                subject,
                "exit 0",
                f"it still running after {self.timeout:g} s\n{said}".strip(),
                fails_either_way=True,
            )
        found = f"exit {code}\n{said}".strip() if code else "exit 0"
        # A command that cannot start would pass a negated check for ever, and a grader is none of the agent's work.
        cannot_start = code in (126, 127) and (self.negate or self._lacks_its_runner(output.err))
        if code == self.broken_exit or cannot_start:
            raise Broken(f"{subject} is broken: {found}")
        credit = re.fullmatch(r"score:\s*(-?\d*\.?\d+)", last_lines(output.out, 1).strip(), re.IGNORECASE)
        if credit and not 0 <= float(credit[1]) <= 1:
            raise Broken(f"{subject} is broken: it printed a score of {credit[1]}, which is not between 0 and 1")
        return Seen(code == 0, subject, "exit 0", found, float(credit[1]) if credit else None)
