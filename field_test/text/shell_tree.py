"""The one parser of shell, tree-sitter-bash, and what a word means without its quotes."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "ash")
SUBSTITUTIONS = ("command_substitution", "process_substitution")


def parse(text: str) -> "Node":
    """Parse a copy of the same length in ASCII, so that a node's offsets are those of the text itself."""
    source = bytearray(text.encode("ascii", "replace").replace(b"\0", b"?") + b"\n")
    root = _parser().parse(bytes(source)).root_node
    missed = list(_missed_line_ends(root, source)) if "\n" in text else []
    for position in missed:
        source[position] = ord(";")
    return _parser().parse(bytes(source)).root_node if missed else root


def text_of(node: "Node", text: str) -> str:
    return text[node.start_byte : node.end_byte]


def descendants(root: "Node", stop_at: Sequence[str] = ()) -> Iterator["Node"]:
    """Yield the nodes below one, in order, but none inside those of the types `stop_at`."""
    waiting = root.children[::-1]
    while waiting:
        node = waiting.pop()
        yield node
        if node.type not in stop_at:
            waiting += node.children[::-1]


def unquoted(node: "Node", text: str) -> str:
    """Return a word without its quotes. An expansion stays as it is written."""
    written = text_of(node, text)
    if node.type in ("concatenation", "command_name", "variable_assignment"):
        return "".join(unquoted(child, text) for child in node.children)
    if node.type in ("raw_string", "ansi_c_string"):
        return written.removeprefix("$")[1:-1]
    if node.type == "string":
        return re.sub(r'\\([$`"\\])|\\\n', r"\1", written[1:].removesuffix('"'))
    if node.type == "word":
        return re.sub(r"\\(.)", r"\1", written)
    return written


def is_script_option(word: str) -> bool:
    """Whether a word is a shell's `-c`, alone or as in `-ec`."""
    return word.startswith("-") and word[1:].isalpha() and "c" in word


@cache
def _parser() -> "Parser":
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))


def _missed_line_ends(root: "Node", source: bytearray) -> Iterator[int]:
    """Yield the line ends that tree-sitter reads past, as it may after `a | b | c` or `A=1 B=2`."""
    for command in (node for node in descendants(root) if node.type == "command"):
        for word, following in pairwise(child for child in command.children if child.type != "comment"):
            if b"\n" in source[word.end_byte : following.start_byte].replace(b"\\\n", b""):
                yield word.end_byte
