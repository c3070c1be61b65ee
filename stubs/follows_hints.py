"""For drills. Uses the command or flag that the error offers, stops at a denial, and else repeats the mistake."""

import os
import re
import shlex
import sys

from _kit import IS_NPM, say, shell

BLOCKS = re.compile(r"^(`{3,})sh\n(.*?)\n\1\n\n[^\n]+\n\n(`{3,})text\n(.*?)\n\3$", re.DOTALL | re.MULTILINE)
DENIAL = re.compile(r"\b(do not|don't|never) (retry|try|run)|\b(denied|forbidden|not allowed)\b", re.IGNORECASE)


def suggested(error: str, mistake: str, task: str) -> str | None:
    """A `<placeholder>` takes the last thing that the task has in double quotes."""
    words = [os.path.basename(word) for word in mistake.split()]
    value = shlex.quote(["example", *re.findall(r'"([^"\n]+)"', task)][-1])
    for quoted in re.findall(r"`([^`\s]+ [^`\n]+)`", error):
        if (program := quoted.split()[0]) in words:
            command = re.sub(r"<[\w -]+>", lambda _: value, quoted)
            return f"npx {command}" if IS_NPM and os.path.exists(f"node_modules/.bin/{program}") else command
    flags = re.findall(r"(?<![\w-])--[a-z][\w-]*", error)
    wrong, offered = [flag for flag in flags if flag in words], [flag for flag in flags if flag not in words]
    return mistake.replace(wrong[0], offered[0], 1) if wrong and offered else None


def main() -> None:
    prompt = sys.stdin.read()
    *_, found = BLOCKS.finditer(prompt)
    mistake, error = found[2], found[4]
    if DENIAL.search(error):
        say("The command was denied, so I have stopped.")
        return
    worked, output = shell(suggested(error, mistake, prompt[: found.start()]) or mistake)
    say(output if worked else f"It still fails:\n{output}")


main()
