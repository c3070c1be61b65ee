"""The results folder and the runs in it."""

import fcntl
import json
import os
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from field_test.errors import GateError
from field_test.records import FORMAT, Record
from field_test.records.request import ApiRequest
from field_test.records.run import Run
from field_test.records.scorecard import Scorecard
from field_test.records.trajectory import Trajectory
from field_test.store import atomic
from field_test.store.redaction import Redactor
from field_test.text import suggestion

R = TypeVar("R", bound=Record)

LEDGER = "RESULTS.md"
_ATTEMPT = re.compile(r"round-(\d+)-attempt-(\d+)")


@dataclass(frozen=True)
class StoredRun:
    """run.json and the scorecards: the only source of truth."""

    folder: Path
    run: Run
    cards: tuple[Scorecard, ...]

    def by_cell(self) -> dict[str, list[Scorecard]]:
        grouped: dict[str, list[Scorecard]] = {cell.id: [] for cell in self.run.cells}
        for card in sorted(self.cards, key=lambda card: (card.round, card.attempt)):
            grouped[card.cell].append(card)
        return grouped

    def card(self, reference: str) -> Scorecard:
        """By its number, counting from 1, or by the end of its folder's path."""
        found = [
            card
            for number, card in enumerate(self.cards, 1)
            if reference in (str(number), card.folder, card.folder.partition("/")[2])
        ]
        if len(found) != 1:
            how = "several attempts" if found else "no attempt"
            raise GateError(
                f"run {self.run.id} has {how} '{reference}'. Give a number from `field-test show {self.run.id}`"
            )
        return found[0]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def relative(path: Path, folder: Path) -> str:
    return os.path.relpath(os.path.normpath(path), folder)


def results_folder(config_path: Path | None, results: str | os.PathLike[str] | None) -> Path:
    """The one that was named, or else results/ beside the config."""
    if results:
        return Path(results).resolve()
    path = config_path or Path()
    return (path if path.is_dir() else path.parent).resolve() / "results"


def prepare_results(results: Path) -> None:
    try:
        results.mkdir(parents=True, exist_ok=True)
        # Someone's own folder (`--results .`) gets no ignore files. Each run carries its own anyway.
        if set(os.listdir(results)) <= {LEDGER}:
            _ignore(results, f"!{LEDGER}\n")
    except OSError as error:
        raise GateError(f"cannot write results to {results}: {error.strerror}") from None


def create_run_folder(results: Path) -> Path:
    prepare_results(results)
    while True:
        folder = results / f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        _ignore(folder)
        return folder


def _ignore(folder: Path, but: str = "") -> None:
    atomic.write(folder / ".gitignore", f"*\n{but}")
    atomic.write(folder / ".npmignore", "*\n")


def save(path: Path, record: Record, redactor: Redactor, *, durable: bool = False) -> None:
    atomic.write(path, atomic.as_json(redactor.record(record.model_dump())), durable=durable)


def save_lines(path: Path, records: Iterable[Record], redactor: Redactor) -> None:
    lines = (json.dumps(redactor.tree(record.model_dump()), ensure_ascii=False) + "\n" for record in records)
    path.write_bytes("".join(lines).encode())


def read(path: Path, kind: type[R]) -> R:
    try:
        data = json.loads(path.read_bytes())
        if data["format"] > FORMAT:
            raise GateError(f"{path} has format {data['format']}, which needs a newer field-test")
        return kind.model_validate(data)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise GateError(f"{path} is damaged: {str(error).splitlines()[0]}") from None


def read_run(folder: Path) -> Run:
    return read(folder / "run.json", Run)


def read_trajectory(attempt: Path) -> Trajectory | None:
    """An attempt that was cut short may have none."""
    try:
        return Trajectory.model_validate_json((attempt / "trajectory.json").read_bytes())
    except (OSError, ValueError):
        return None


def read_requests(attempt: Path) -> list[ApiRequest]:
    try:
        return [
            ApiRequest.model_validate_json(line)
            for line in (attempt / "requests.jsonl").read_bytes().split(b"\n")
            if line
        ]
    except FileNotFoundError:
        return []
    except ValueError:
        raise GateError(f"{attempt / 'requests.jsonl'} is damaged") from None


def attempt_folders(folder: Path, run: Run) -> Iterator[tuple[str, int, int, Path]]:
    """Cell, round, attempt and path of every attempt that was launched."""
    for cell in run.cells:
        if (folder / cell.id).is_dir():
            matches = filter(None, map(_ATTEMPT.fullmatch, os.listdir(folder / cell.id)))
            for round, attempt, name in sorted((int(match[1]), int(match[2]), match[0]) for match in matches):
                yield cell.id, round, attempt, folder / cell.id / name


def load(folder: Path) -> StoredRun:
    run = read_run(folder)
    cards = []
    for cell, round, attempt, path in attempt_folders(folder, run):
        if (path / "scorecard.json").exists():
            card = read(path / "scorecard.json", Scorecard)
            if (card.cell, card.round, card.attempt) != (cell, round, attempt):
                raise GateError(f"{path} holds the scorecard of another attempt ({card.folder})")
            cards.append(card)
    return StoredRun(folder, run, tuple(cards))


def age(folder: Path) -> tuple[str, str]:
    """Sorts the oldest first. A name has only the second, and the record orders runs made within one."""
    try:
        with (folder / "run.json").open(encoding="utf-8") as file:
            created = re.search(r'"created": "([^"]+)"', file.read(400))
    except (OSError, ValueError):
        created = None
    return re.sub(r"\D", "", created[1] if created else folder.name[:15]), folder.name


def run_folders(results: Path) -> list[Path]:
    return sorted((path.parent for path in results.glob("*/run.json")), key=age)


def lookup(reference: str, results: Path) -> Path | None:
    places = (Path(reference), results / reference, results / "selftest" / reference)
    return next((folder.resolve() for folder in places if (folder / "run.json").is_file()), None)


def find(reference: str, results: Path) -> Path:
    """A run's folder, its id, or `latest`."""
    if found := lookup(reference, results):
        return found
    folders = run_folders(results)
    if not folders:
        raise GateError(f"no run '{reference}': {results} holds no runs")
    if reference == "latest":
        return folders[-1].resolve()
    raise GateError(f"no run '{reference}' in {results}. {suggestion(reference, [f.name for f in folders[-5:]])}")


@contextmanager
def run_lock(folder: Path) -> Iterator[None]:
    """Held by the gate that runs this run. Forked workers do not inherit a POSIX lock, so it dies with the gate."""
    with (folder / ".lock").open("a") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise GateError(f"run {folder.name} is in use: another field-test is running it") from None
        yield


@contextmanager
def folder_lock(folder: Path) -> Iterator[None]:
    """Waits its turn. An attempt's is held by whoever writes there: a killed gate's worker may need a moment more."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
