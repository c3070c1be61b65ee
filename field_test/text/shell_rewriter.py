"""Finding the quoting in force at each placeholder of a shell script, and writing a reference that suits it.

No value that holds shell syntax is ever written into the script. So if this reader misjudges some rare construct, the
command gets a wrong argument, but nothing in a value is run.
"""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from field_test.text.placeholders import PLACEHOLDER, fill

_HARMLESS = re.compile(r"[\w@%+=:,./ -]*")  # at worst, this is split at its spaces
_SHELL = r"(?:^|[ /])(?:ba|da|z|k|a)?sh(?: [-+]\S+| pipefail)*"
# These are matched against the words of a command so far.
_TAKES_A_SCRIPT = re.compile(rf"(?:{_SHELL} -[a-z]*c[a-z]*(?: --)?|^trap|^eval)$")
_READS_A_SCRIPT = re.compile(rf"{_SHELL}$")
_PIPED_TO_A_SHELL = re.compile(rf"[^\n|;&]*\|\s*\S*?{_SHELL}[ \t]*(?:$|[;&|)])", re.MULTILINE)
_BEFORE_A_COMMAND = ("if", "then", "elif", "else", "while", "until", "do", "!", "{")
_PRIVATE_USE = 0xF0000  # characters from here on stand for an outer shell's expansions while an inner script is read


@dataclass(frozen=True)
class _Piece:
    """Part of a word or of a here-document."""

    written: str  # as it goes into the filled script
    meaning: str | None  # without its quotes, and with its placeholders. None for an expansion, such as $HOME


@dataclass(frozen=True)
class _Document:
    """A here-document whose body is still to come."""

    place: int  # of its delimiter, among the parts of the output
    delimiter: str
    is_quoted: bool
    strips_tabs: bool
    is_script: bool


def _written(pieces: Sequence[_Piece]) -> str:
    return "".join(piece.written for piece in pieces)


def _meaning(pieces: Sequence[_Piece]) -> str:
    return "".join(piece.written if piece.meaning is None else piece.meaning for piece in pieces)


def _assignment(variable: str, value: str) -> str:
    """Spell an assignment. `{{` is broken up, so that a later filling finds no placeholder in the value."""
    quoted = re.sub(r"\{(?=\{)", "{''", value.replace("\0", "").replace("'", r"'\''"))
    return f"{variable}='{quoted}'; "


def _escaped(text: str) -> str:
    """Escape text for a here-document that expands variables."""
    return re.sub(r"[\\$`]", r"\\\g<0>", text)


class Rewriter:
    """Reads shell text from left to right, and gives it back with references in place of its placeholders."""

    def __init__(self, text: str, values: Mapping[str, str], assigned: dict[str, str]) -> None:
        self._text = text
        self._values = values
        self._assigned = assigned  # the variables that the output refers to
        self._position = 0
        self._token = ""

    @classmethod
    def script(cls, text: str, values: Mapping[str, str]) -> tuple[str, str]:
        """Return the assignments to put in front of a script, and the script that refers to them."""
        assigned: dict[str, str] = {}
        rewriter = cls(text, values, assigned)
        if not rewriter._has_placeholder(text):
            return "", text
        body = rewriter._commands()
        return "".join(_assignment(*pair) for pair in assigned.items() if f"${{{pair[0]}}}" in body), body

    def _accept(self, pattern: str) -> bool:
        """If the pattern comes next, move past it and keep it as the token."""
        match = re.compile(pattern, re.DOTALL).match(self._text, self._position)
        if match is None:
            return False
        self._token, self._position = match[0], match.end()
        return True

    def _is_done(self) -> bool:
        return self._position >= len(self._text)

    def _has_placeholder(self, text: str) -> bool:
        return any(name in self._values for name in PLACEHOLDER.findall(text))

    def _fill(self, text: str, around_reference: str = "{}", around_value: str = "{}") -> str:
        """Fill text that is all under one kind of quoting. Each format adds the quotes that this kind needs."""
        replacements = {}
        for name in PLACEHOLDER.findall(text):
            if name not in self._values:
                continue
            if _HARMLESS.fullmatch(self._values[name]):
                replacements[name] = around_value.format(self._values[name])
            else:
                self._assigned[f"arg_{name}"] = self._values[name]
                replacements[name] = around_reference.format(f"${{arg_{name}}}")
        return fill(text, replacements)

    def _commands(self, *, until_parenthesis: bool = False) -> str:
        """Read commands, to the end of the text or of a `$(`."""
        parts: list[str] = []
        words: list[str] = []  # of the current command
        opened: list[str] = []  # each `(` and `case`, since the `)` of a case's pattern closes nothing
        documents: list[_Document] = []
        while not self._is_done():
            if self._accept(r"[ \t]+|\\\n|#[^\n]*|<<<|>>|(?!<<)[<>]&?"):
                parts.append(self._token)
            elif self._accept(r"<<-?[ \t]*"):
                parts.append(self._token)
                documents.append(self._delimiter(parts, words))
            elif self._accept(r"[\n;&|()]"):
                operator = self._token
                parts.append(operator)
                words = []
                if operator == "\n":
                    while documents:
                        self._document(documents.pop(0), parts)
                elif operator == "(":
                    opened.append("(")
                elif operator == ")" and opened[-1:] == ["("]:
                    opened.pop()
                elif operator == ")" and until_parenthesis and not opened:
                    break
            else:
                pieces = self._word()
                parts.append(self._argument(pieces, words))
                word = _meaning(pieces)
                if not words and word == "case":
                    opened.append("case")
                if not words and word == "esac" and opened[-1:] == ["case"]:
                    opened.pop()
                if words or word not in _BEFORE_A_COMMAND:
                    words.append(word)
        return "".join(parts)

    def _word(self) -> list[_Piece]:
        """Read one word that is outside any quotes."""
        pieces = []
        while True:
            if self._accept(r"\$?'[^']*'?"):
                opener, _, rest = self._token.partition("'")  # bash's $'…' must be opened again as that
                pieces.append(_Piece(self._fill(self._token, f"'\"{{}}\"{opener}'"), rest.removesuffix("'")))
            elif self._accept('"'):
                pieces += [_Piece('"', ""), *self._quoted('"'), _Piece(self._token, "")]
            elif self._accept(r"\\\n|\\(?=\{\{)"):
                pieces.append(_Piece(self._token, ""))
            elif self._accept(r"\\."):
                pieces.append(_Piece(self._token, self._token[1]))
            elif self._accept(r"(?=[$`])"):
                pieces.append(self._expansion(is_quoted=False))
            elif self._accept(r"[^ \t\n;&|()<>'\"\\$`]+|\\"):
                pieces.append(_Piece(self._fill(self._token, '"{}"', "'{}'"), self._token))
            else:
                return pieces

    def _quoted(self, closer: str) -> list[_Piece]:
        """Read the inside of double quotes, or with no closer a here-document. The closer is left as the token."""
        pieces = []
        while not self._accept(closer or r"\Z") and not self._accept(r"\Z"):
            if self._accept(r"\\\n"):
                pieces.append(_Piece(self._token, ""))
            elif self._accept(rf"\\[\\$`{closer}]"):
                pieces.append(_Piece(self._token, self._token[1]))
            elif self._accept(r"\\(?=\{\{)"):
                pieces.append(_Piece("\\\\", "\\"))
            elif self._accept(r"(?=[$`])"):
                pieces.append(self._expansion(is_quoted=bool(closer)))
            elif self._accept(rf".[^\\$`{closer}]*"):
                pieces.append(_Piece(self._fill(self._token), self._token))
        return pieces

    def _expansion(self, *, is_quoted: bool) -> _Piece:
        """Read what begins with a dollar sign or a backtick."""
        if self._accept(r"\$(?=\{\{)"):
            return _Piece("\\$", "$")
        if self._accept(r"\$\(\((?:[^()]|\([^()]*\))*\)\)|\$\{[^{}]*\}|\$[A-Za-z_]\w*|\$[\d@*#?$!-]"):
            return _Piece(self._token, None)
        if self._accept(r"\$\("):
            return _Piece("$(" + self._commands(until_parenthesis=True), None)
        if self._accept(r"`(?:\\.|[^`\\])*`"):
            return _Piece(self._backticks(self._token, is_quoted), None)
        self._accept(".")
        return _Piece(self._token, self._token)

    def _backticks(self, source: str, is_quoted: bool) -> str:
        """Rewrite backticks as `$(…)`, inside which quotes mean the same in every shell."""
        if not self._has_placeholder(source):
            return source
        escape = r'\\([\\$`"])' if is_quoted else r"\\([\\$`])"
        inside = re.sub(escape, r"\1", source[1:-1])
        return f"$( {Rewriter(inside, self._values, self._assigned)._commands()}\n)"

    def _argument(self, pieces: Sequence[_Piece], words_before: Sequence[str]) -> str:
        """Write a word out. The script of an inner `sh -c` is filled as a script, unless a value is the whole of it."""
        meaning = _meaning(pieces)
        is_script = _TAKES_A_SCRIPT.search(" ".join(words_before)) and not PLACEHOLDER.fullmatch(meaning)
        if not is_script or not self._has_placeholder(meaning):
            return _written(pieces)
        reference, script, expansions = self._inner_script(pieces)
        word = shlex.quote(script)
        for stand_in, expansion in expansions.items():
            word = word.replace(stand_in, f"'\"{expansion}\"'")
        if reference:
            return f'"{reference}"{word}'
        return word

    def _inner_script(self, pieces: Sequence[_Piece]) -> tuple[str, str, dict[str, str]]:
        """Fill a script for another shell, which may inherit no variable and so gets assignments of its own.

        Return a reference to those, the script, and the outer shell's expansions by their stand-ins in it.
        """
        text, expansions = "", {}
        free = (chr(code) for code in range(_PRIVATE_USE, 0x110000) if chr(code) not in self._text)
        for piece in pieces:
            if piece.meaning is None:
                stand_in = next(free)
                expansions[stand_in] = piece.written
                text += stand_in
            else:
                text += piece.meaning
        assignments, script = Rewriter.script(text, self._values)
        if not assignments:
            return "", script, expansions
        variable = "_".join(["args", *re.findall(r"\$\{(args?_\w+)\}", script)])
        self._assigned[variable] = assignments
        return f"${{{variable}}}", f" {script}", expansions

    def _delimiter(self, parts: list[str], words: Sequence[str]) -> _Document:
        """Read the word after `<<`, and add it to the output."""
        strips_tabs = "-" in self._token
        pieces = self._word()
        parts.append(_written(pieces))
        is_script = _READS_A_SCRIPT.search(" ".join(words)) or _PIPED_TO_A_SHELL.match(self._text, self._position)
        return _Document(len(parts) - 1, _meaning(pieces), parts[-1] != _meaning(pieces), strips_tabs, bool(is_script))

    def _document(self, document: _Document, parts: list[str]) -> None:
        """Read a here-document's body, and add it to the output. A quoted one is escaped and unquoted, to expand."""
        indent = r"\t*" if document.strips_tabs else ""
        last_line = rf"(?<=\n){indent}{re.escape(document.delimiter)}(?:\n|\Z)"
        self._accept(rf".*?(?={last_line}|\Z)")
        body = self._token
        if not self._has_placeholder(body):
            self._accept(rf"{last_line}|\Z")
            parts += [body, self._token]
            return
        if document.is_quoted:
            pieces = [_Piece(self._fill(_escaped(body)), body)]
        else:
            pieces = Rewriter(body, self._values, self._assigned)._quoted("")
        filled = _written(pieces)
        if document.is_script:
            reference, script, expansions = self._inner_script(pieces)
            filled = reference + _escaped(script).translate(str.maketrans(expansions))
        self._accept(rf"{last_line}|\Z")
        parts[document.place] = "END_OF_DOCUMENT"
        parts.append(filled.removesuffix("\n") + "\nEND_OF_DOCUMENT\n")
