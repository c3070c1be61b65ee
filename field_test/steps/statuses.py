"""Which command of a line failed, by the shell's own account. The line runs as it was typed.

Bash notes each command before it starts, with the status of the one before. So a failure shows in a pipe, in `$(…)`,
in a subshell, in a function of the docs' and before `&&` too, where the line's own status hides it.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from field_test.reading.shell import Link, links

# Sets the shell up, once `_notes` names a file. A note has eight fields, each ended by a zero byte. A subshell inherits
# `_noted`, and so names the parent's note that it follows. Each call of one of `_functions` has a chain of notes of
# its own, a level deeper. What any other function or a sourced file does is its own affair.
# "$_" comes last so that it keeps its value. With a trap on ERR, a subshell outlives its last command to note it.
# A plain sh has no such traps, and `command` keeps that from ending it. A bare `wait` is made to fail as its first
# job did, unless that was killed. `jobs` forgets some that have ended, so `_jobs` keeps the ids that this line started.
WATCH = r"""
_count=0 _noted= _shell=$$ _functions= _jobs= _newest=
_note() {
  local _level=${#FUNCNAME[@]}
  case $_level:$_functions in 1:* | *" ${FUNCNAME[1]-} "*) ;; *) return 0 ;; esac
  if [ "${BASHPID:-$BASH_SUBSHELL}" != "$_shell" ]; then
    _shell=${BASHPID:-$BASH_SUBSHELL} _jobs= _newest=${!:-}
    [ "$BASH_SUBSHELL" = 0 ] || trap '_note "$?" "${PIPESTATUS[*]}" ""' EXIT
  fi
  [ "${!:-}" = "$_newest" ] || _jobs="$_jobs $!" _newest=$!
  _count=$((_count + 1))
  printf '%s\0' "$_shell.$_count" "${_noted[_level]-}" "$1" "$2" "$3" "$PWD" \
    "${_noted[_level - 1]-}" "${FUNCNAME[1]-}" >>"$_notes"
  _noted[_level]=$_shell.$_count _noted[_level + 1]=
}
command_not_found_handle() {
  printf '%s\0' missing "" 0 0 "$1" "" "" "" >>"$_notes"
  echo "bash: $1: command not found" >&2
  return 127
}
wait() {
  [ $# = 0 ] || { _jobs=; command wait "$@"; return; }
  _first=0 _wanted=$(jobs -p)
  for _job in $_jobs; do
    case $_wanted in *"$_job"*) ;; *) kill -0 "$_job" 2>/dev/null || _wanted="$_job $_wanted" ;; esac
  done
  _jobs=
  for _job in $_wanted; do
    command wait "$_job" || { _ended=$?; [ $_first != 0 ] || [ $_ended -gt 128 ] || _first=$_ended; }
  done
  return $_first
}
command set -TE
command trap '# nothing' ERR
command trap '_note "$?" "${PIPESTATUS[*]}" "$BASH_COMMAND" "$_"' DEBUG
command trap '_note "$?" "${PIPESTATUS[*]}" "" "$_"' RETURN
"""
END = "_status=$?"  # the command that must follow each line
_FIELDS = 8
_SIGPIPE = 141  # as `tide` may end in `tide log | head`
_SEARCHES = ("grep", "egrep", "fgrep", "rg", "pgrep")  # exit 1 when they find nothing
_QUESTIONS = ("test", "[", "[[", "which", "type", "command", "hash")


@dataclass(frozen=True)
class Culprit:
    """One command of a line, with what it takes to run it again."""

    command: str
    folder: str  # where it ran. Empty if that is not known
    fed_by: str = ""  # the start of its pipeline, as in `echo y | `
    status: int = 0


@dataclass(frozen=True)
class _StatusLine:
    id: str
    follows: str
    status: str  # of the command that it follows
    statuses: str  # of that one's whole pipeline
    command: str
    folder: str
    call: str  # within a function, the note of the command that called it
    function: str

    @property
    def is_end(self) -> bool:
        return self.command in ("", END)

    @property
    def starts_a_subshell(self) -> bool:
        return self.id.partition(".")[0] != self.follows.partition(".")[0]


def read_notes(line: str, noted: bytes, functions: Mapping[str, str]) -> "Statuses":
    """Read what the shell noted of a line. `functions` has the body of each that the docs have defined."""
    fields = noted.decode("utf-8", "replace").split("\0")
    by_call = defaultdict(list)
    for start in range(0, len(fields) - _FIELDS, _FIELDS):
        note = _StatusLine(*fields[start : start + _FIELDS])
        if note.call or not note.function:
            by_call[note.call].append(note)
    own = by_call.pop("", [])
    calls: dict[str, Statuses] = {}
    calls |= {call: Statuses(functions[notes[0].function], notes, calls) for call, notes in by_call.items()}
    return Statuses(line, own, calls)


class Statuses:
    """The shell's notes on one line, or on one call of a function."""

    def __init__(self, line: str, notes: Sequence[_StatusLine], calls: Mapping[str, "Statuses"]) -> None:
        self._line = line
        self._calls = calls  # by the note of the command that made each
        self._notes = {note.id: note for note in notes}
        missing = self._notes.pop("missing", None)
        self.missing_program = missing.command if missing else ""
        for end in [note for note in self._notes.values() if not note.command and note.follows in self._notes]:
            # Bash notes the trap on EXIT or RETURN itself, under the name of some earlier command.
            self._notes[end.follows] = replace(self._notes[end.follows], command="")

    def first_failure(self, line_status: int) -> Culprit | None:
        """Return the first command that failed, or None if the line worked."""
        has_a_status = any(note.status != "0" or note.statuses.strip("0 ") for note in self._notes.values())
        if not (line_status or has_a_status or self._calls):
            return None
        endings = list(self._endings())
        for note, culprit in endings:
            if not self._is_harmless(note, culprit.status):
                return culprit
        ended, last = dict(endings), self._last()
        if line_status in (0, _SIGPIPE) or (last in ended and ended[last].status == line_status):
            return None
        return Culprit(self._line, self._first_folder(), status=line_status)

    def running(self) -> Culprit:
        """Return the command that was started last, with the start of its pipeline."""
        last = self._last()
        if last is None:
            return Culprit(self._line, self._first_folder())
        fed_by, earlier = "", self._notes.get(last.follows)
        while earlier and self._is_piped(earlier):
            fed_by, earlier = f"{earlier.command} | {fed_by}", self._notes.get(earlier.follows)
        return Culprit(last.command, last.folder, fed_by)

    def _first_folder(self) -> str:
        return next((note.folder for note in self._notes.values()), "")

    def _last(self) -> _StatusLine | None:
        return next((note for note in reversed(self._notes.values()) if note in self._places), None)

    def _endings(self) -> Iterator[tuple[_StatusLine, Culprit]]:
        """Yield each own command of the line that did not exit 0, by the first note that gives its status."""
        told = set()
        for note in self._notes.values():
            pipeline = self._pipeline_before(note)
            statuses = note.statuses.split()
            if len(statuses) == 1 or len(statuses) != len(pipeline):
                statuses = [*["0"] * (len(pipeline) - 1), note.status] if self._is_whole(pipeline) else statuses
            for index, (member, status) in enumerate(zip(pipeline, statuses, strict=False)):
                if member not in told and status != "0":
                    fed_by = "".join(f"{earlier.command} | " for earlier in pipeline[:index])
                    yield member, Culprit(member.command, member.folder, fed_by, int(status))
                told.add(member)
            within = self._calls[note.id].first_failure(0) if note.id in self._calls and self._link(note) else None
            if within and not within.command.startswith("return"):
                yield note, within

    def _pipeline_before(self, note: _StatusLine) -> list[_StatusLine]:
        """Return the commands whose statuses a note holds: none, if they have only just started."""
        last = self._notes.get(note.follows)
        if last is None or self._link(last) is None:
            return []
        if self._is_piped(last) and not note.is_end:
            return self._ended_by_a_subshell(last, note)
        link = self._link(note)
        if note.starts_a_subshell and (link is None or link.is_substituted):
            return []
        pipeline = [last]
        while len(pipeline) < len(note.statuses.split()):
            lone = [one for one in self._lone_subshells if one.follows == pipeline[0].follows and one not in pipeline]
            lone = list(filter(self._is_piped, lone))
            earlier = lone[-1] if lone else self._notes.get(pipeline[0].follows)
            if earlier is None or not self._is_piped(earlier):
                break
            pipeline.insert(0, earlier)
        return pipeline

    def _ended_by_a_subshell(self, piped: _StatusLine, note: _StatusLine) -> list[_StatusLine]:
        """Return the members of a pipeline such as `echo y | (tide up)`, if `note` holds their two statuses."""
        lone = [one for one in self._lone_subshells if one.follows == piped.id and not self._is_piped(one)]
        return [piped, *lone] if lone and not note.starts_a_subshell and len(note.statuses.split()) == 2 else []

    def _is_whole(self, pipeline: Sequence[_StatusLine]) -> bool:
        """Whether bash noted a pipeline's last member too. It does not note a loop or a subshell."""
        link = self._link(pipeline[-1]) if pipeline else None
        return link is None or link.then != "|" or link.is_substituted

    def _is_piped(self, note: _StatusLine) -> bool:
        link = self._link(note)
        return link is not None and link.then == "|"

    def _is_harmless(self, note: _StatusLine, status: int) -> bool:
        """Whether a status is an answer, or the line provides for it, as with `|| true`."""
        link, *later = self._links[self._places.get(note) :]
        if status == _SIGPIPE or link.is_condition:
            return True
        if status == 1 and link.run.program in _SEARCHES:
            return True
        if link.run.program in _QUESTIONS and link.then == "&&":
            return True
        return next((other.then for other in (link, *later) if other.then not in ("|", "&&")), "") == "||"

    def _link(self, note: _StatusLine) -> Link | None:
        place = self._places.get(note)
        return None if place is None else self._links[place]

    @cached_property
    def _lone_subshells(self) -> list[_StatusLine]:
        """Find piped subshells of one command, as in `(tide up) | cat`. Only the pipeline has their status."""
        followed = {note.follows for note in self._notes.values()}
        lone = [note for note in self._notes.values() if note.starts_a_subshell and note.id not in followed]
        return [note for note in lone if self._link(note)]

    @cached_property
    def _links(self) -> list[Link]:
        return links(self._line)

    @cached_property
    def _places(self) -> dict[_StatusLine, int]:
        """Find each noted command among the line's. What `eval` was given by another program is not there.

        In `tide status || (tide init && tide status)`, the first to be noted is the first.
        """
        ahead = defaultdict(list)
        for place, link in enumerate(self._links):
            ahead[_key(link)].append(place)
        places = {}
        for note in self._notes.values():
            own = [link for link in links(note.command) if not link.is_substituted]
            same = ahead[_key(own[-1])] if own and not note.is_end and not note.command.startswith("eval ") else []
            if same:
                places[note] = same.pop(0) if len(same) > 1 else same[0]
        return places


def _key(link: Link) -> tuple[str, ...]:
    """Return the words that bash notes as they were typed. It drops `time`, and spells out `$(…)` and `$'…'` anew."""
    return tuple(word for word in link.words if word != "time" and set(word).isdisjoint("(`\\\n\t"))
