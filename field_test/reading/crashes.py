"""How a program's output ends: in an uncaught error of Node or Python, or in a question."""

import re
from dataclasses import dataclass, field

from field_test.reading.symptoms import hint
from field_test.text import strip_escapes

_LONGEST = 50_000  # characters, from the end
_LAST_WORDS = 2000
_PYTHON_START = "Traceback (most recent call last)"
_PYTHON_UNCOMPILED = re.compile(r'(?m)^  File "[^"]+", line \d+\n(?:.*\n){0,2}(?:Syntax|Indentation|Tab)Error: ')
_PYTHON_FRAME = re.compile(r'(?m)^[\s|]*File "([^"]+)", line \d+|^│ (/\S+\.py):\d+ in ')  # the second is rich's
_PYTHON_ERROR = re.compile(r"(?m)^((?:\w+\.)*[A-Z]\w*)(?:: (.*))?$")
_PYTHONS_OWN = re.compile(r"^<|/lib/python[\d.]+/(?!site-packages|dist-packages)")
_NODE_END = re.compile(r"(?m)^Node\.js v\d+\.")
_NODE_ERROR = re.compile(r"(?m)^\[?(\w*(?:Error|Exception))(?: \[\w+\])?: (.*)")
_NODE_FILE = re.compile(
    r"(?m)(?:^ +at (?:.*?[ (])?|^|imported from )(?:file://)?"
    r"(/[^\s():]+|/[^\n():]+(?=:\d))(?::\d+(?::\d+\)?(?: \{)?)?)?$"
)
_MISSING_MODULE = re.compile(r"(?:Cannot find (?:module|package)|No module named) '([^']+)'")
_MISSING_FILE = re.compile(r"(?i)no such file or directory(?:, \w+|:) '([^']+)'")
_VARIABLE = re.compile(
    r"""(?:process\.env\.|(?:env|environ|environ\.get|getenv)[\[(]["']|KeyError: ')([A-Z][A-Z\d_]+)"""
)
_READS_A_VARIABLE = re.compile(r"process\.env|environ|getenv")
_NOTHING = re.compile(r"\b(undefined|None(Type)?|Invalid URL)\b")
_LINE = re.compile(r'(?:", line |:)(\d+)')  # after a file's name
_VARIABLE_IN_WORDS = re.compile(r"\b(?!ERR_)[A-Z][A-Z\d]+(?:_[A-Z\d]+)+\b")
# No program raises these to tell its user something.
_DEFECTS = (
    *("TypeError", "ReferenceError", "SyntaxError", "IndentationError", "TabError"),
    *("NameError", "UnboundLocalError", "AttributeError", "ImportError"),
)


@dataclass(frozen=True)
class Crash:
    """What a stack trace says."""

    error: str  # its class
    message: str
    file: str  # the innermost that is not Node's or Python's own
    missing_module: str = ""
    missing_file: str = ""
    variables: tuple[str, ...] = ()  # of the environment, which its message or its line of code names
    line: int = field(default=1, compare=False)  # in `file`
    is_thrown: bool = False  # by a statement in that line

    @property
    def is_a_defect(self) -> bool:
        """Whether it is a slip in the code, and not an error that the program may raise on purpose."""
        return self.error in _DEFECTS

    @property
    def is_an_accident(self) -> bool:
        """Whether the runtime raised it, and not the program, which may only be saying what it wants."""
        return self.is_a_defect or bool(self.missing_module or self.missing_file)

    @property
    def may_lack_a_value(self) -> bool:
        """Whether a variable, an argument or a setting that nobody gave it could be the whole cause."""
        is_of_its_data = self.error == "UnboundLocalError" or (self.error == "SyntaxError" and "JSON" in self.message)
        return self.is_thrown or is_of_its_data or _NOTHING.search(self.message) is not None

    def __str__(self) -> str:
        return f"{self.error}: {self.message}" if self.message else self.error


def crash_in(output: str) -> Crash | None:
    """Return the error that a program died of, if it printed a stack trace."""
    text = strip_escapes(output[-_LONGEST:]).replace("npm error ", "")
    if _PYTHON_START in text or _PYTHON_UNCOMPILED.search(text):
        return _python_crash(text.rpartition(_PYTHON_START)[2])
    return _node_crash(text)


def variables_behind(crash: Crash, source: str) -> list[str]:
    """Name the variables that a file reads, if it died of a value that was not there, or of its own choice."""
    may_want_one = _NOTHING.search(crash.message) or not crash.is_an_accident
    lines = filter(_READS_A_VARIABLE.search, source.splitlines()) if may_want_one else ()
    return list(dict.fromkeys(name for line in lines for name in _VARIABLE_IN_WORDS.findall(line)))


def leaves_a_question(output: str) -> bool:
    """Whether a program's last word is a prompt, or that its prompt was cancelled."""
    end = strip_escapes(output[-_LAST_WORDS:])
    last_line = end.rstrip().rpartition("\n")[2]
    if not end.endswith("\n"):
        return end.endswith((": ", "? ", "> ")) or hint(last_line, "question") is not None
    return "cancel" in last_line.lower() and hint(end, "question") is not None


def _python_crash(trace: str) -> Crash | None:
    frames = [frame for frame in _PYTHON_FRAME.finditer(trace) if not _PYTHONS_OWN.search(frame[1] or frame[2])]
    error = _PYTHON_ERROR.search(trace, frames[-1].end()) if frames else None
    if error is None:
        return None
    code = trace[frames[-1].start() : error.end()]
    return _crash(error, frames[-1][1] or frames[-1][2], code, frame=code)


def _node_crash(text: str) -> Crash | None:
    """Read a Node stack trace. One that was caught and printed counts only for a defect or a missing module."""
    error = _NODE_ERROR.search(text)
    file = _NODE_FILE.search(text)
    if error is None or file is None:
        return None
    crash = _crash(error, file[1], text[max(0, error.start() - 300) : error.end()], frame=text[file.start() :])
    return crash if _NODE_END.search(text) or crash.is_a_defect or crash.missing_module else None


def _crash(error: re.Match[str], file: str, code: str, frame: str) -> Crash:
    """Read an error. `code` is the text that leads up to it, and `frame` begins with the place that names `file`."""
    message = error[2] or ""
    module = _MISSING_MODULE.search(message)
    missing = _MISSING_FILE.search(message)
    variables = _VARIABLE.findall(code)
    if error[1] not in _DEFECTS and not module and not missing:
        variables += _VARIABLE_IN_WORDS.findall(message)
    line = _LINE.match(frame.partition(file)[2])
    return Crash(
        error[1],
        message,
        file,
        missing_module=module[1] if module else "",
        missing_file=missing[1] if missing else "",
        variables=tuple(variables),
        line=int(line[1]) if line else 1,
        is_thrown=f"throw new {error[1]}" in code or f"raise {error[1]}" in code,
    )
