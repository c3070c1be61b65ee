"""Which programs a line runs, with which words, and where a command ends.

    >>> [str(run) for run in invocations('cd app && KEY=$(tide key) npx -y tide@2 setup | tee log')]
    ['cd app', 'tide key', 'tide setup', 'tee log']

It sees inside `$(…)`, subshells, `eval` and `sh -c`. A blank of a doc, such as `<site>`, is a word and no redirection.
Of text that is no valid shell, it gives what commands it can make out.
"""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

from field_test.reading.managers import ManagerUse, after_options, program_name, use_of
from field_test.text.shell_tree import SHELLS, SUBSTITUTIONS, descendants, is_script_option, parse, text_of, unquoted

if TYPE_CHECKING:
    from tree_sitter import Node

ANGLED_BLANK = re.compile(r"(?<!<)<[A-Za-z][\w .:/|@-]*(?<! )>")
LONGEST_COMMAND = 400  # lines
_DEEPEST_SCRIPT = 8  # of `sh -c` within `sh -c`
# What only starts the program that follows, with its options that take a value. `managers` knows npx and its like.
_WRAPPERS = {
    "sudo": ("-u", "-g"),
    "env": ("-u", "-C"),
    "cross-env": (),
    "corepack": (),
    "time": (),
    "nohup": (),
    "exec": (),
    "timeout": ("-s", "-k"),
}
_COMMANDS = ("command", "declaration_command", "unset_command", "test_command")
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_BLOCK_ENDS = frozenset({"fi", "done", "esac", "}"})
_OPERATORS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", "&": "&"}


@dataclass(frozen=True)
class Invocation:
    """One run of a program.

    `cd app && CI=1 npx -y beacon setup` holds two: `cd app`, and `beacon setup` launched by `npx`.
    """

    program: str
    arguments: tuple[str, ...]
    launchers: tuple[str, ...] = ()

    @property
    def subcommand(self) -> str | None:
        """The first argument, if it is a plain word."""
        if self.arguments and re.fullmatch(r"[a-z][a-z:-]*", self.arguments[0]):
            return self.arguments[0]
        return None

    @property
    def flags(self) -> frozenset[str]:
        """The names of its options, without their values."""
        options = (word for word in self.arguments if word.startswith("-"))
        return frozenset(word.partition("=")[0] for word in options if word[1:].removeprefix("-")[:1].isalpha())

    @property
    def use(self) -> ManagerUse | None:
        """What it asks of a package manager, if its program is one."""
        return use_of((self.program, *self.arguments))

    def __str__(self) -> str:
        return shlex.join((self.program, *self.arguments))


@dataclass(frozen=True)
class Link:
    """An invocation in its place in a line."""

    run: Invocation
    spelling: str  # the program as it was typed, with its folder and scope
    variables: frozenset[str] = frozenset()  # those that are assigned in front of it
    then: str = ";"  # what joins it to the next: `;`, `&`, `|`, `&&` or `||`. The end of a `$(…)` counts as `|`
    is_condition: bool = False  # of an `if`, a `while` or an `until`, after `!`, or in a group before `||`
    is_substituted: bool = False  # inside `$(…)`, backticks or `<(…)`
    words: tuple[str, ...] = ()  # all of them, with the launchers and their options
    uses: tuple[ManagerUse, ...] = ()  # of package managers, as its launchers or as its program
    writes: tuple[str, ...] = ()  # the files that its output is redirected to
    span: tuple[int, int] = (0, 0)  # where it stands in the line. For a command of `sh -c`, where that stands


@dataclass
class _Simple:
    """A command as the tree has it, before its launchers are looked through."""

    words: list[str]
    span: tuple[int, int]
    variables: list[str]
    is_condition: bool
    is_substituted: bool
    then: str = ";"
    writes: list[str] = field(default_factory=list)


def invocations(line: str) -> list[Invocation]:
    """List the programs that a line runs, in the order in which they start."""
    return [link.run for link in links(line)]


def links(line: str) -> list[Link]:
    """List the same, each with what decides whether it runs and whether its failure shows."""
    return list(_links(line, 0))


def is_shown_to_work(line: str, position: int) -> bool:
    """Whether a line's exit code 0 shows that its command at this position ran and worked.

    It does for both of `a && b`, for only `b` in `a; b` and `a | b`, and for neither in `a || b`.
    """
    chain = links(line)
    link, last = chain[position], chain[-1]
    if link.is_condition or link.is_substituted or link.then == "|" or last.then == "&":
        return False
    if any(later.then not in ("&&", "|") for later in chain[position:-1]):
        return False
    joins_before = [earlier.then for earlier in chain[:position] if earlier.then != "|"]
    is_a_fallback = joins_before[-1:] == ["||"]
    is_in_a_block = not _BLOCK_ENDS.isdisjoint(unquoted_part(line)[last.span[1] :].replace(";", " ").split())
    return not is_a_fallback and not is_in_a_block


def uses_in(line: str) -> list[ManagerUse]:
    """List the calls of package managers in a line."""
    return [use for link in links(line) for use in link.uses]


def variables_read(line: str) -> list[str]:
    """Name the variables that a line expands with no default, and does not assign itself."""
    read, assigned = [], set()
    for node in descendants(_tree(line)):
        for name in (child for child in node.children if child.type == "variable_name"):
            if node.type == "simple_expansion" or (node.type == "expansion" and node.child_count == 3):
                read.append(text_of(name, line))
            elif node.type != "expansion":
                assigned.add(text_of(name, line))
    return [name for name in dict.fromkeys(read) if name not in assigned and not name.isdigit()]


def functions_in(line: str) -> dict[str, str]:
    """Return the body of each function that a line defines, by its name."""
    defined = [node for node in descendants(_tree(line)) if node.type == "function_definition"]
    parts = [(node.child_by_field_name("name"), node.child_by_field_name("body")) for node in defined]
    return {text_of(name, line): text_of(body, line) for name, body in parts if name and body}


def unquoted_part(line: str) -> str:
    """Return a line with spaces in place of its comments, its strings and the bodies of its here-documents."""
    return _blanked(line, ("comment", "string", "raw_string", "heredoc_body"))


def without_comments(line: str) -> str:
    """Return a line with spaces in place of its comments."""
    return _blanked(line, ("comment",))


def with_scripts_inlined(line: str) -> str:
    """Write `sh -c 'a; b'` as `(a; b)`, so that the line's own shell sees how `a` ends."""
    commands = [node for node in descendants(_tree(line), _COMMANDS) if node.type == "command" and " -c " in line]
    for command in reversed(commands):
        words = _words(command.children, line)
        if len(words) != 3 or words[0] not in ("sh", "bash") or words[1] != "-c":
            continue
        script = words[2]
        is_expanded_first = "'" in script and "$" in script
        may_hide = any(link.then in (";", "|") and not link.is_substituted for link in links(script)[:-1])
        if may_hide and not is_expanded_first:
            line = f"{line[: command.start_byte]}( {script}\n){line[command.end_byte :]}"
    return line


def is_valid(text: str) -> bool:
    """Whether text parses as bash, once its blanks are taken for words."""
    root = _tree(text)
    commands = [node for node in descendants(root) if node.type == "command"] if "(" in text else []
    is_a_call = any(child.type == "subshell" for node in commands for child in node.children)  # as in `print(x)`
    return not root.has_error and not is_a_call


def command_length(lines: Sequence[str]) -> int:
    """Count the lines of the command that starts on the first. One that never ends is prose, and has one line."""
    lines = lines[:LONGEST_COMMAND]
    shortest = 1
    while shortest < len(lines) and lines[shortest - 1].endswith("\\"):
        shortest += 1
    if is_valid("\n".join(lines[:shortest])):
        return shortest
    looked_at = shortest
    while looked_at < len(lines):
        looked_at *= 2
        length = _first_statement_length("\n".join(lines[:looked_at]))
        if length > shortest and is_valid("\n".join(lines[:length])):
            return length
    return shortest


def _first_statement_length(text: str) -> int:
    end = 0
    for node in _tree(text).children:
        if "\n" in text[end : node.start_byte] or (end and text[end - 1] == "\n"):
            break
        end = node.end_byte
    return text[:end].rstrip("\n").count("\n") + 1


def _tree(text: str) -> "Node":
    return parse(ANGLED_BLANK.sub(lambda blank: "_" * len(blank[0]), text))


def _blanked(line: str, types: Sequence[str]) -> str:
    letters = list(line)
    for node in descendants(_tree(line), types):
        if node.type in types:
            letters[node.start_byte : node.end_byte] = " " * len(text_of(node, line))
    return "".join(letters)


@lru_cache(maxsize=4096)
def _links(line: str, depth: int) -> tuple[Link, ...]:
    return tuple(link for simple in _simple_commands(line) for link in _looked_through(simple, depth))


def _simple_commands(line: str) -> list[_Simple]:
    """List a line's commands in the order in which they run. No recursion: each `&&` is one more level."""
    found: list[_Simple] = []
    waiting: list[tuple[Node | _Simple, bool, bool]] = [(_tree(line), False, False)]
    while waiting:
        node, is_condition, is_substituted = waiting.pop()
        if isinstance(node, _Simple):
            found.append(node)
            continue
        children = node.children
        if node.type in _COMMANDS:  # what it substitutes runs first
            simple = _simple(node, line, is_condition, is_substituted)
            waiting.append((simple, is_condition, is_substituted))
            children = [below for below in descendants(node, SUBSTITUTIONS) if below.type in SUBSTITUTIONS]
        elif found and node.type in _REDIRECTS:
            _redirect(found[-1], node, line)
        elif found and (node.type in _OPERATORS or _ends_a_substitution(node)):
            found[-1].then = _OPERATORS.get(node.type, "|")
        conditions = _conditions(node)
        is_substituted = is_substituted or node.type in SUBSTITUTIONS
        waiting += [(child, is_condition or child in conditions, is_substituted) for child in reversed(children)]
    return found


def _ends_a_substitution(node: "Node") -> bool:
    parent = node.parent if node.type in (")", "`") else None
    return parent is not None and parent.type in SUBSTITUTIONS and node.end_byte == parent.end_byte


def _conditions(node: "Node") -> list["Node"]:
    if node.type == "negated_command":
        return node.children
    if node.type == "elif_clause":
        return node.children[1:2]
    if node.type == "list" and node.children[1].type == "||":
        return [group for group in node.children[:1] if group.type in ("subshell", "compound_statement")]
    return node.children_by_field_name("condition")


def _simple(node: "Node", line: str, is_condition: bool, is_substituted: bool) -> _Simple:
    parts = node.children
    variables = []
    while node.type == "command" and parts and parts[0].type in ("variable_assignment", *_REDIRECTS):
        if parts[0].type == "variable_assignment":
            variables.append(text_of(parts[0], line).partition("=")[0])
        parts = parts[1:]
    if node.type == "test_command":
        words = [word.strip("\"'") for word in text_of(node, line).split()]
    else:
        words = _words([part for part in parts if part.type not in (*_REDIRECTS, "subshell", "comment")], line)
    return _Simple(words, (node.start_byte, node.end_byte), variables, is_condition, is_substituted)


def _redirect(simple: _Simple, node: "Node", line: str) -> None:
    """Note the file that a command writes. The tree puts the arguments that follow a redirection inside it."""
    targets = _words(node.children_by_field_name("destination"), line)
    if any(child.type in (">", ">>", "&>", "&>>", ">|") for child in node.children):
        simple.writes += targets[:1]
    simple.words += [*targets[1:], *_words(node.children_by_field_name("argument"), line)]


def _words(nodes: Sequence["Node"], line: str) -> list[str]:
    """Return the words of these nodes without their quotes. Nodes that touch are one word."""
    words: list[str] = []
    end = -1
    for node in nodes:
        if node.start_byte == end:
            words[-1] += unquoted(node, line)
        elif node.end_byte > node.start_byte:
            words.append(unquoted(node, line))
        else:
            continue
        end = node.end_byte
    return words


def _looked_through(simple: _Simple, depth: int) -> list[Link]:
    """Find what one command runs, behind its launchers, `eval` and `sh -c`."""
    words, variables = simple.words, set(simple.variables)
    launchers: list[str] = []
    uses: list[ManagerUse] = []
    while words:
        use = use_of(words)
        uses += [use] if use else []
        launched = list(use.launched) if use else _wrapped(words)
        while launched and launched[0].partition("=")[0].isidentifier() and "=" in launched[0]:
            variables.add(launched.pop(0).partition("=")[0])
        if not launched:
            break
        launchers.append(program_name(words[0]))
        words = launched
    if not words:
        return []
    link = Link(
        Invocation(program_name(words[0]), tuple(words[1:]), tuple(launchers)),
        spelling=words[0],
        variables=frozenset(variables),
        then=simple.then,
        is_condition=simple.is_condition,
        is_substituted=simple.is_substituted,
        words=tuple(simple.words),
        uses=tuple(uses),
        writes=tuple(simple.writes),
        span=simple.span,
    )
    script = _script_of(link.run) if depth < _DEEPEST_SCRIPT else ""
    inner = [_within(link, inside) for inside in _links(script, depth + 1)] if script else []
    return [*inner[:-1], replace(inner[-1], then=link.then)] if inner else [link]


def _wrapped(words: Sequence[str]) -> list[str]:
    """Return the command that `sudo`, `timeout 9`, `python -m` or their like starts."""
    program = program_name(words[0])
    if program in ("python", "py") and list(words[1:2]) == ["-m"]:
        return list(words[2:])
    if program not in _WRAPPERS:
        return []
    return after_options(words[1:], _WRAPPERS[program])[program == "timeout" :]


def _script_of(run: Invocation) -> str:
    """Return the script that `eval` or `sh -c` is given, unless another command writes it."""
    script = " ".join(run.arguments) if run.program == "eval" else ""
    for option, value in pairwise(run.arguments):
        if run.program in SHELLS and is_script_option(option):
            script = value
            break
    return "" if script.startswith(("$(", "`")) else script


def _within(outer: Link, inner: Link) -> Link:
    """Return a command of an `sh -c` script with the launchers, redirections and place of that `sh`."""
    return replace(
        inner,
        run=replace(inner.run, launchers=(*outer.run.launchers, *inner.run.launchers)),
        is_condition=outer.is_condition or inner.is_condition,
        is_substituted=outer.is_substituted or inner.is_substituted,
        writes=(*inner.writes, *outer.writes),
        span=outer.span,
    )
