"""The results folder and the runs in it."""

import fcntl
import json
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import TypeVar

from field_test.errors import GateError
from field_test.records import FORMAT, Record
from field_test.records.run import Run
from field_test.records.scorecard import AttemptKey, Outcomes, Scorecard, attempt_folder
from field_test.records.stored import StoredRun
from field_test.records.trajectory import Trajectory
from field_test.store import atomic, damage
from field_test.store.disk import writing
from field_test.store.redaction import Redactor
from field_test.text import suggestion

R = TypeVar("R", bound=Record)

LEDGER = "RESULTS.md"
DRILL_REPORT = "drill.json"
_OUTCOMES = "outcomes.json"
_UNPLANNED = ".unplanned"  # in the results folder, from the start of a run until its run.json is written
_ATTEMPT = re.compile(r"round-(\d+)-attempt-(\d+)")


def now() -> str:
    """Return the time as records store it."""
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def relative(path: Path, folder: Path) -> str:
    """Spell a path from a folder, following no link."""
    return os.path.relpath(os.path.normpath(path), folder)


def results_folder(config_path: Path | None, results: str | os.PathLike[str] | None) -> Path:
    """Return the results folder that was named, or else results/ beside the config."""
    if results:
        return Path(results).resolve()
    folder = config_path or Path()
    if not folder.is_dir():
        folder = folder.parent
    return folder.resolve() / "results"


def prepare_results(results: Path) -> None:
    """Create the results folder, hidden from git and npm."""
    try:
        results.mkdir(parents=True, exist_ok=True)
        # Someone's own folder (`--results .`) gets no ignore files. Each run carries its own anyway.
        if set(os.listdir(results)) <= {LEDGER}:
            _ignore(results, f"!{LEDGER}\n")
    except OSError as error:
        raise GateError(f"cannot write results to {results}: {error.strerror}") from None


@contextmanager
def planning(results: Path) -> Iterator[None]:
    """Mark the results folder while a run is prepared. If that never ends well, the mark stays."""
    prepare_results(results)
    mark = results / _UNPLANNED
    mark.mkdir(exist_ok=True)
    _ignore(mark)
    yield
    shutil.rmtree(mark, ignore_errors=True)


def why_not_latest(reference: str, found: Path) -> str | None:
    """Say so if `latest` has found an older run than the one that was last begun, which stored nothing."""
    if reference != "latest" or not (found.parent / _UNPLANNED).exists():
        return None
    return f"the last run that was begun never got as far as its first attempt, and {found.name} is an older one"


def create_run_folder(results: Path) -> Path:
    """Create a folder with a new run id for its name."""
    prepare_results(results)
    while True:
        folder = results / f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
        try:
            with writing(folder):
                folder.mkdir()
        except FileExistsError:
            continue
        _ignore(folder)
        return folder


def _ignore(folder: Path, but: str = "") -> None:
    """Hide a folder's content from git and npm. `but` is added to the .gitignore."""
    atomic.write(folder / ".gitignore", f"*\n{but}")
    atomic.write(folder / ".npmignore", "*\n")


def save(path: Path, record: Record, redactor: Redactor, *, durable: bool = False) -> None:
    """Store a record as redacted JSON."""
    atomic.write(path, atomic.as_json(redactor.record(record.model_dump())), durable=durable)


def save_lines(path: Path, records: Iterable[Record], redactor: Redactor) -> None:
    """Store records as redacted JSON, one a line."""
    lines = (json.dumps(redactor.tree(record.model_dump()), ensure_ascii=False) + "\n" for record in records)
    atomic.write(path, "".join(lines))


class Damaged(GateError):
    """A stored record cannot be read."""

    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(path, problem)
        self.path = path
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.path} is damaged: it {self.problem}. Put it back from a copy, or start a new run"


def read(path: Path, kind: type[R]) -> R:
    """Read a stored record, or raise a GateError that says why it cannot be read."""
    try:
        data = json.loads(path.read_bytes())
        if data["format"] > FORMAT:
            raise GateError(f"{path} has format {data['format']}, which needs a newer field-test")
        return kind.model_validate(data)
    except FileNotFoundError:
        raise Damaged(path, "is missing") from None
    except OSError as error:
        raise Damaged(path, f"cannot be read ({error.strerror})") from None
    except (ValueError, KeyError, TypeError):
        raise Damaged(path, "is cut short or garbled") from None


def read_run(folder: Path) -> Run:
    """Read a run's run.json."""
    return read(folder / "run.json", Run)


def read_trajectory(attempt: Path) -> Trajectory | None:
    """Read an attempt's trajectory. One that was cut short may have none."""
    try:
        return Trajectory.model_validate_json((attempt / "trajectory.json").read_bytes())
    except (OSError, ValueError):
        return None


def read_lines(path: Path, kind: type[R]) -> Iterator[R]:
    """Read what `save_lines` stored, as far as it can be read. A missing file has no records."""
    if path.is_file():
        with suppress(OSError, ValueError), path.open("rb") as file:
            yield from map(kind.model_validate_json, file)


def attempt_folders(folder: Path, run: Run) -> Iterator[tuple[str, int, int, Path]]:
    """Yield the cell, round, attempt and path of every attempt that was launched."""
    for cell in run.cells:
        found = []
        for path in (folder / cell.id).glob("round-*"):
            match = _ATTEMPT.fullmatch(path.name)
            if match:
                found.append((cell.id, int(match[1]), int(match[2]), path))
        yield from sorted(found)


def load(folder: Path) -> StoredRun:
    """Read a run with all its scorecards. One that is damaged or gone gets a stand-in, which says so."""
    run = read_run(folder)
    briefs = read_outcomes(folder)
    finished = set(briefs)
    for cell, round, attempt, path in attempt_folders(folder, run):
        if (path / "scorecard.json").exists():
            finished.add(AttemptKey(cell, round, attempt))
    positions = {cell.id: position for position, cell in enumerate(run.cells)}
    keys = sorted((key for key in finished if key.cell in positions), key=lambda key: (positions[key.cell], key))
    return StoredRun(folder, run, tuple(_read_card(folder, key, briefs.get(key)) for key in keys))


def _read_card(folder: Path, key: AttemptKey, brief: Scorecard | None) -> Scorecard:
    name = f"{attempt_folder(*key)}/scorecard.json"
    try:
        card = read(folder / name, Scorecard)
    except Damaged as error:
        return damage.stand_in(key, f"{name} {error.problem}", brief)
    if card.key != key:
        return damage.stand_in(key, f"{name} is that of another attempt", brief)
    return card


def read_outcomes(folder: Path) -> dict[AttemptKey, Scorecard]:
    """Return, in brief, the scorecards that a run had when its reports were last written."""
    try:
        return {card.key: card for card in read(folder / _OUTCOMES, Outcomes).attempts}
    except Damaged:
        return {}


def save_outcomes(stored: StoredRun) -> None:
    """Note how each attempt ended, apart from its scorecard. What is known of a damaged one stays."""
    known = read_outcomes(stored.folder).values()
    whole = (damage.in_brief(card) for card in stored.cards if card.damage is None)
    attempts = {brief.key: brief.model_dump(exclude_defaults=True) for brief in chain(known, whole)}
    atomic.write(stored.folder / _OUTCOMES, atomic.as_json({"format": FORMAT, "attempts": list(attempts.values())}))


def copy_into(folder: Path, stored: StoredRun) -> None:
    """Copy a run's attempts, calibrations and builds into another run, in place of any of the same name.

    A stand-in for a scorecard goes along, so the copy is as damaged as its origin.
    """
    for part in stored.folder.glob("build/*"):
        shutil.rmtree(folder / "build" / part.name, ignore_errors=True)
        (folder / "build" / part.name).unlink(missing_ok=True)
    attempts = [card.folder for card in stored.cards]
    calibrations = [calibration.folder for calibration in stored.run.calibrations]
    for name in ("build", *attempts, *calibrations):
        if (stored.folder / name).is_dir():
            shutil.copytree(stored.folder / name, folder / name, symlinks=True, dirs_exist_ok=name == "build")
    for card in stored.cards:
        if card.damage:
            (folder / card.folder).mkdir(parents=True, exist_ok=True)
            save(folder / card.folder / "scorecard.json", card, Redactor({}))


def age(folder: Path, record: str = "run.json") -> tuple[str, str]:
    """Return a key that sorts the oldest folder first.

    A name has only the second, so the time in the head of the record orders those that were made within one.
    """
    created = folder.name[:15]
    with suppress(OSError, ValueError), (folder / record).open(encoding="utf-8") as file:
        match = re.search(r'"created": "([^"]+)"', file.read(400))
        if match:
            created = match[1]
    return re.sub(r"\D", "", created), folder.name


def run_folders(results: Path, record: str = "run.json") -> list[Path]:
    """List the folders that hold this record, oldest first."""
    folders = [path.parent for path in results.glob(f"*/{record}")]
    return sorted(folders, key=lambda folder: age(folder, record))


def lookup(reference: str, results: Path) -> Path | None:
    """Return the folder of the run with this path or id, if there is one."""
    for folder in (Path(reference), results / reference, results / "selftest" / reference):
        if (folder / "run.json").is_file():
            return folder.resolve()
    return None


def find(reference: str, results: Path) -> Path:
    """Return the folder of a run of the gate, given its path, its id or `latest`."""
    found = lookup(reference, results)
    if found is None:
        return latest(reference, run_folders(results), results, "run")
    if (found / DRILL_REPORT).exists():  # the gate's rule would give its attempts a second verdict
        raise GateError(f"{found.name} is a run of drills, not of the gate. Its result is in {DRILL_REPORT}")
    return found


def latest(reference: str, folders: Sequence[Path], results: Path, noun: str) -> Path:
    """Settle a reference that names no folder: `latest` is the last of `folders`, and anything else is an error."""
    if not folders:
        raise GateError(f"no {noun} '{reference}': {results} holds no {noun}s")
    if reference == "latest":
        return folders[-1].resolve()
    recent = [folder.name for folder in folders[-5:]]
    raise GateError(f"no {noun} '{reference}' in {results}. {suggestion(reference, recent)}")


@contextmanager
def run_lock(folder: Path) -> Iterator[None]:
    """Hold a run for this gate alone, or raise a GateError.

    Forked workers do not inherit a POSIX lock, so it dies with the gate.
    """
    with (folder / ".lock").open("a") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise GateError(f"run {folder.name} is in use: another field-test is running it") from None
        yield


@contextmanager
def folder_lock(folder: Path) -> Iterator[None]:
    """Wait for a folder, and hold it. Whoever writes an attempt does: a killed gate's worker may still be at it."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
