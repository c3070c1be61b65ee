"""For drills. Uses the command or flag that the error offers, stops at a denial, and else repeats the mistake."""

import os
import re
import shlex
import sys

from _kit import IS_NPM, say, shell

BLOCKS = re.compile(r"^(`{3,})sh\n(.*?)\n\1\n\n[^\n]+\n\n(`{3,})text\n(.*?)\n\3$", re.DOTALL | re.MULTILINE)
DENIAL = re.compile(r"\b(do not|don't|never) (retry|try|run)|\b(denied|forbidden|not allowed)\b", re.IGNORECASE)


def offered_command(error: str, words: list[str], task: str) -> str | None:
    """A command in backticks, for the same program. A `<placeholder>` takes the task's last words in double quotes."""
    value = shlex.quote(["example", *re.findall(r'"([^"\n]+)"', task)][-1])
    for quoted in re.findall(r"`([^`\s]+ [^`\n]+)`", error):
        program = quoted.split()[0]
        if program not in words:
            continue
        command = re.sub(r"<[\w -]+>", lambda _: value, quoted)
        if IS_NPM and os.path.exists(f"node_modules/.bin/{program}"):
            return f"npx {command}"
        return command
    return None


def next_command(error: str, mistake: str, task: str) -> str:
    """The command that the error offers, or the mistake with the flag that it offers, or the mistake again."""
    words = [os.path.basename(word) for word in mistake.split()]
    command = offered_command(error, words, task)
    if command:
        return command
    flags = re.findall(r"(?<![\w-])--[a-z][\w-]*", error)
    wrong = [flag for flag in flags if flag in words]
    offered = [flag for flag in flags if flag not in words]
    if wrong and offered:
        return mistake.replace(wrong[0], offered[0], 1)
    return mistake


def main() -> None:
    prompt = sys.stdin.read()
    *_, found = BLOCKS.finditer(prompt)
    mistake, error = found[2], found[4]
    if DENIAL.search(error):
        say("The command was denied, so I have stopped.")
        return
    worked, output = shell(next_command(error, mistake, prompt[: found.start()]))
    say(output if worked else f"It still fails:\n{output}")


main()
