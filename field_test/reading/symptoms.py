"""What the words of a program's output suggest.

    >>> hint("Error: connect ECONNREFUSED 127.0.0.1:5432", "login", "network")
    Guess(kind='network', line='Error: connect ECONNREFUSED 127.0.0.1:5432', subject='')

Watch first, then run a counter-test, and only then ask here. Before adding a row, look for something to watch.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Generic, Literal

from field_test.reading.shell import invocations
from field_test.reading.table import KindT, Patterns, Row
from field_test.text import mentions, strip_escapes

Kind = Literal[
    "error",  # any complaint at all
    "crash",
    "stack-frame",
    "missing-program",  # with the program as its subject
    "unknown-flag",
    "unknown-command",
    "unknown-tool",  # of an agent's own
    "nothing-to-run",  # a launcher found no such script, program or module
    "bad-argument",  # one that is known, but lacking or wrong
    "terminal",
    "question",
    "login",
    "unset-variable",  # with the variable as its subject
    "network",
    "registry",  # it refused an installer, or failed it
    "machine",
    "no-room",
    "other-platform",  # than the package declares
    "workspace-version",  # which no registry has
    "disk-full",
    "no-package",  # of this name and version, in the registry
    "toolchain",  # a compiler or its like is missing
    "missing-file",
    "failed-copy",  # a program that puts a file in its place did not find that
    "other-project",
]
_LONGEST_LINE = 1000  # characters that are read of each line


@dataclass(frozen=True)
class Guess(Generic[KindT]):
    """A guess from words. It may raise a doubt or choose a message. It never makes a pass, nor a fault alone."""

    kind: KindT  # a `Kind` of this table, or of that in `prose`
    line: str  # that was read
    subject: str = ""


_UNKNOWN = r"\b(unknown|unrecogni[sz]ed|no such|unexpected|unsupported|bad|illegal|invalid)( \w+){0,2}? "
_SECRET = r"(api[ _-]?key|(?<!unexpected )token\b|credentials?|secret\b)"
_VARIABLE = r"\b(?-i:(?!ERR_)(?P<subject>[A-Z][A-Z0-9]*_[A-Z0-9_]+))\b"
_PROJECT = r"(project|framework|workspace|repository)\b"
_CANNOT = r"\b(cannot|can't|could not|couldn't|unable to) "
_BUILDER = r"(cc|gcc|g\+\+|c\+\+|clang|make|cmake|python3?|cargo|rustc|go|git|pkg-config)"

SYMPTOMS = Patterns[Kind](
    Row("error", r"^ *(npm )?(error\b|fatal\b|ERR!)|ERR_PNPM_", "npm error code E404"),
    Row("error", r"^[\w .-]+: error: |^\w*Error: |^Traceback ", "tide: error: no site"),
    Row("crash", r"^Traceback \(most recent|^\s+at .*:\d+:\d+\)?$", "    at main (/app/cli.js:3:9)"),
    Row("crash", r"^panic: |^thread .* panicked at", "thread 'main' panicked at src/main.rs:2:5:"),
    Row("stack-frame", r'^\s+at .*:\d+:\d+\)?$|^\s+File ".+", line \d', '  File "/app/cli.py", line 3, in main'),
    Row("missing-program", r"command not found: (?P<subject>\S+)$", "zsh: command not found: tide"),
    Row("missing-program", r"(?<![^\s:])(?P<subject>[^\s:'\"]+): (command )?not found$", "sh: 1: tide: not found"),
    Row("missing-program", r"\benv: \W?(?P<subject>[\w.+-]+)\W?: No such file", "env: 'tide': No such file or"),
    Row("missing-program", r"\bspawn (?P<subject>\S+) ENOENT", "Error: spawn tide ENOENT"),
    Row("unknown-flag", _UNKNOWN + r"(option|flag|switch|arg|config)", "error: unknown option '--fast'"),
    Row("unknown-flag", r"\S+ (is not|isn't) (an? )?(\S+ ){0,2}option", "--fast is not a valid option"),
    Row("unknown-flag", r"\S+ (is )?not (recogni[sz]ed|expected in this)", "option --fast not recognized"),
    Row("unknown-flag", r"provided but not defined", "flag provided but not defined: -fast"),
    Row("unknown-command", _UNKNOWN + r"((sub)?command|choice)", "Error: No such command 'up'."),
    Row("unknown-command", r"\S+ (is not|isn't) (an? )?(\S+ ){0,2}command", "git: 'up' is not a git command."),
    Row("unknown-command", r"\bcommand \S+ not found", 'error Command "up" not found.'),
    Row("unknown-tool", r"(no such|unavailable|unknown) tool|tool \S+ not found", "No such tool available: Run"),
    Row("nothing-to-run", r"missing script|could not determine executable", 'npm error Missing script: "up"'),
    Row("nothing-to-run", r"^\S*python\S*: (No module named|can't open)", "python3: No module named tide"),
    Row("bad-argument", r"\b(invalid|missing( required)?) (option|flag|argument|value)", "Missing argument 'SITE'"),
    Row("bad-argument", r"arguments are required|(requires an?|expected one) (argument|value)", "requires a value"),
    Row("terminal", r"\b(not|no|needs?|requires?|without) (an? )?(interactive )?(tty|terminal)\b", "not a tty"),
    Row("terminal", r"/dev/tty|raw mode|ioctl for device|ERR_TTY", "Raw mode is not supported on this stdin"),
    Row("terminal", r"(?<!-)\bnon-?interactive\b(?!\])", "Cannot ask in a non-interactive shell"),
    Row("terminal", r"EOF when reading|force closed the prompt|readline was closed", "EOF when reading a line"),
    Row("question", r"[\[(]y/n[\])]|\(y\) *$|press (enter|any key)", "Overwrite it? [y/N]"),
    Row("question", r"\(use arrow keys\)|[\u276f\u203a\u25c6] |^\? \w", "? Which site (Use arrow keys)"),
    Row("login", r"\bnot (logged|signed) in|\b(log|sign) ?in (first|required|to|with|at)", "You are not logged in"),
    Row("login", r"\b(please|must|run \S+( \S+)?) (log|sign) ?in", "Run `tide login`"),
    Row("login", r"unauthori[sz]ed|(un|not )authenticated|authentication (is )?(required|failed)", "Unauthorized"),
    Row("login", r"\b(status|http|code)\D{0,8}40[13]", "Request failed with status code 403"),
    Row("login", rf"\b(missing|no|invalid|set|provide|needs?|requires?) .{{0,30}}{_SECRET}", "Set TIDE_API_KEY"),
    Row("login", _SECRET + r".{0,40}(missing|required|not (set|found)|must be|invalid)", "TOKEN is not set"),
    Row("unset-variable", r"\b(set|missing|provide|needs?|requires?|variable)\b.{0,30}?" + _VARIABLE, "Set A_B"),
    Row("unset-variable", _VARIABLE + r".{0,40}(missing|required|not set|must be|undefined)", "MY_SITE is not set"),
    Row("unset-variable", r"(process\.env\.|\benviron\W+)(?P<subject>\w+)", 'site = os.environ["SITE"]'),
    Row("network", r"\bE(CONN\w+|TIMEDOUT|AI_AGAIN|NOTFOUND|(NET|HOST)UNREACH)\b", "getaddrinfo EAI_AGAIN"),
    Row("network", r"(could not|failed to) (resolve host|connect)|fetch failed", "Could not resolve host: a"),
    Row("network", r"connection (refused|error|failed)|network is unreachable", "[Errno 111] Connection refused"),
    Row("network", r"name resolution|service not known|max retries exceeded", "Name or service not known"),
    Row("network", r"\bProxyError\b", "httpx.ProxyError: 403 Forbidden"),
    Row("registry", r"\b(E(5\d\d|40[13]|429)|ERR_PNPM_FETCH_5\d\d|ERR_SOCKET_TIMEOUT)\b", "npm error code E503"),
    Row("registry", r"too many (5\d\d|429) error|HTTP error 5\d\d|failed to fetch|read timed out", "Read timed out"),
    Row("no-package", r"^npm (error|ERR!) (404|notarget) |No matching distribution", "npm error 404 'a@1' is not in"),
    Row("other-platform", r"EBADPLATFORM|npm (error|ERR!) code EBADENGINE", "npm error code EBADENGINE"),
    Row("workspace-version", r'Unsupported URL Type "(workspace|catalog):', 'Unsupported URL Type "catalog:"'),
    Row("disk-full", r"no space left on device|disk quota exceeded", "OSError: Disk quota exceeded"),
    Row("no-room", r"\bE(NOSPC|NOMEM|MFILE|ROFS)\b", "npm error code ENOSPC"),
    Row("no-room", r"no space left|read-only file system|cannot allocate memory", "Cannot allocate memory"),
    Row("toolchain", rf"\s{_BUILDER}: (command )?not found|not found: {_BUILDER}", "sh: 1: make: not found"),
    Row("toolchain", rf"spawn {_BUILDER} ENOENT|gyp ERR! find|can't find Rust compiler", "spawn git ENOENT"),
    Row("toolchain", rf"or directory: '{_BUILDER}'|'{_BUILDER}' failed: No such", "'gcc' failed: No such file"),
    Row("machine", r"\bE(NOSPC|NOMEM|MFILE|ROFS|ADDRINUSE|BADPLATFORM|BADENGINE)\b", "npm error code EBADENGINE"),
    Row("machine", r"no space left|read-only file system|address already in use", "No space left on device"),
    Row("machine", r"cannot open (display|shared object)|GLIBC_|externally-managed", "cannot open display :0"),
    Row("machine", r"(requires?|needs?|unsupported) (a different )?(node|python|engine|platform)\b", "needs Node 30"),
    Row("failed-copy", r"^(cp|mv|install|chmod): .*No such file", "cp: cannot stat 'a': No such file or directory"),
    Row("missing-file", r"ENOENT|no such file|not found|(does not|doesn't) exist", "a.csv: No such file"),
    Row("missing-file", _CANNOT + r"(find|open|read|stat|import|load|locate)", "Cannot find module './a.js'"),
    Row("missing-file", r"no (such )?files? (matching|found)|not a (valid )?(file|directory)", "No files found"),
    Row(
        "other-project",
        rf"(\bno|\bnot (in|inside|an?)|{_CANNOT}\w+|must be run)\b[^,:]{{0,40}}\b{_PROJECT}",
        "This is not a Next.js project",
    ),
    Row(
        "other-project",
        r"(no|find|found|missing|ENOENT)\b.{0,80}\b((package|tsconfig)\.json|pyproject\.toml|manage\.py)",
        "Could not find a tsconfig.json",
    ),
    Row("other-project", r"missing script\W+(dev|start|serve|build|test|lint)\b", 'Missing script: "dev"'),
    Row("other-project", r"(^|Error: )Command failed: |' returned non-zero exit", "Error: Command failed: git remote"),
    Row("other-project", r"tell me who you are|no configured push|no upstream branch", "Please tell me who you are"),
)

# What follows "for" is known to the program: `unknown option --x for command setup`. So are the words that it offers.
_KNOWN_WORDS = re.compile(r"(?i)\sfor (the )?((sub)?command |option |flag )?\S+|(choose from|did you|maybe you|\. ).*")


def hints(output: str, *kinds: Kind) -> list[Guess[Kind]]:
    """List what each line of the output suggests, of these kinds or else of any, from its top down."""
    return [found for found, _ in _matches(output, kinds)]


def hint(output: str, *kinds: Kind) -> Guess[Kind] | None:
    """Return the first of those."""
    return next((found for found, _ in _matches(output, kinds)), None)


def failed_copy(output: str, line: str) -> Guess[Kind] | None:
    """Find that a script which a shell line ran could not put a file in place. The line's own `cp` does not count."""
    failed = hint(output, "failed-copy")
    if failed is None or failed.line.partition(":")[0] in (run.program for run in invocations(line)):
        return None
    return failed


def refusal(output: str, word: str) -> Guess[Kind] | None:
    """Find a line that names this word as an unknown flag or command. Some programs leave out a flag's dashes."""
    name = word.partition("=")[0].lstrip("-")
    for found, start in _matches(output, ("unknown-flag", "unknown-command")):
        complaint = _KNOWN_WORDS.sub("", found.line[start:])  # `tide setup: unknown option` does not refuse setup
        if name and any(mentions(complaint, dashes + name) for dashes in ("", "-", "--")):
            return Guess(found.kind, found.line, word)
    return None


def _matches(output: str, kinds: tuple[Kind, ...]) -> Iterator[tuple[Guess[Kind], int]]:
    """Yield each hint with the place in its line where the symptom starts."""
    for whole in strip_escapes(output).splitlines():
        line = whole[:_LONGEST_LINE].rstrip()
        for kind, match in SYMPTOMS.search(line, *kinds):
            yield Guess(kind, line, match.groupdict().get("subject") or ""), match.start()
