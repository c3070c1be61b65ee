"""How programs say that they do not know a word of their command line."""

import re

from field_test.text.display import strip_escapes

_UNKNOWN = re.compile(
    r"(?i)\b(unknown|unrecogni[sz]ed|no such|unexpected|unsupported|bad|illegal|invalid)( or unexpected)?"
    r"( cli| compiler)? (option|flag|switch|arg|(sub)?command|choice|config)"
    r"|\b(is not|isn't) (an? )?(\S+ ){0,2}(command|option)|\bcommand \S+ not found|not expected in this context"
    r"|\b(option|flag) \S+ (is )?not recogni[sz]ed|provided but not defined"
)
# What follows "for" is known to the program: `unknown option --x for command setup`, `invalid argument "y" for --site`.
_WHERE = re.compile(r"(?i)\sfor (the )?((sub)?command |option |flag )?\S+")


def refuses(output: str, word: str) -> bool:
    """Whether a line of this output names the word as an unknown flag or command. Some leave out a flag's dashes."""
    named = re.compile(rf"(?<![\w-])-{{0,2}}{re.escape(word.partition('=')[0].lstrip('-'))}(?![\w-])")
    for line in strip_escapes(output).split("\n"):
        complaint = _UNKNOWN.search(line)
        if complaint is None:
            continue
        # Neither `tide setup: unknown option` nor `(choose from setup)` refuses setup.
        rest = re.split(r"(?i)choose from|did you mean|maybe you meant|\. ", line[complaint.start() :])[0]
        rest = _WHERE.sub("", rest)
        before = line[: complaint.start()].split()[-1:] if complaint[0].lower().startswith(("is", "not")) else []
        if named.search(" ".join([*before, rest])) or (before == ["is"] and named.search(line)):
            return True
    return False
