"""`field-test check`, with no config, on published packages: as they are, and with one word of a step broken.

    make real-docs                    all of them
    make real-docs ARGS="svgo rich"   some

It downloads each archive from this machine's registries, and needs bubblewrap: no package runs with a network.
"""

import io
import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FIELD_TEST = Path(sys.executable).with_name("field-test")
PACKAGES = [line.partition("#")[0].split() for line in (ROOT / "benchmarks/real_docs.txt").read_text().splitlines()]
# Docs may choose uv, pipx or pnpm. `make tools` has put them here.
TOOLS = [ROOT / ".tools" / folder for folder in ("uv/bin", "pipx/bin", "pnpm-10/node_modules/.bin")]
FAULTY = {"ts-node"}  # its README gives `ts-node -c`, and the program has no such flag
FLAG = re.compile(r"(?<= )--[a-z][a-z-]+")
SUBCOMMAND = re.compile(r"\b(?:npm|pnpm|pip3?|pipx|uv(?: tool)?) ([a-z]+)\b")


@dataclass(frozen=True)
class Outcome:
    """What came of one package."""

    name: str
    exit_code: int
    steps: int  # of the docs' own, that ran and worked
    broken: str | None  # the broken step, if there was one to break
    is_caught: bool  # exit 1, with that step's file and line first


def download(ecosystem: str, name: str, version: str, folder: Path) -> Path:
    """Fetch the published archive. Beside a wheel, put the README that its METADATA holds, as a source tree would."""
    if ecosystem == "npm":
        command = ["npm", "pack", "--silent", f"{name}@{version}"]
    else:
        command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:", f"{name}=={version}"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    [archive] = folder.iterdir()
    write_readme(archive)
    return archive


def write_readme(archive: Path) -> None:
    if archive.suffix == ".whl":
        with zipfile.ZipFile(archive) as wheel:
            [metadata] = [name for name in wheel.namelist() if re.fullmatch(r"[^/]+\.dist-info/METADATA", name)]
            headers, _, body = wheel.read(metadata).replace(b"\r\n", b"\n").partition(b"\n\n")
        archive.with_name("README.md" if b"text/markdown" in headers else "README.rst").write_bytes(body)


def check(archive: Path) -> dict:
    path = os.pathsep.join([*map(str, TOOLS), os.environ["PATH"]])
    done = subprocess.run(
        [FIELD_TEST, "check", "--source", archive.name, "--sandbox", "bwrap", "--timeout", "90s", "--json"],
        cwd=archive.parent,
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
    )
    if not done.stdout:
        return {"exit_code": done.returncode, "projects": [], "problems": [{"reason": "error", "message": done.stderr}]}
    return json.loads(done.stdout)


def steps_run(report: dict) -> list[dict]:
    """The docs' own steps that were run. The install that `check` adds has a `why`."""
    steps = [step for project in report["projects"] for step in project["steps"]]
    return [step for step in steps if step["status"] in ("passed", "served", "failed") and not step["why"]]


def word_to_break(steps: list[dict]) -> tuple[dict, str] | None:
    """Take the last long flag of any step, or else the last subcommand of a package manager."""
    for pattern in (FLAG, SUBCOMMAND):
        for step in reversed(steps):
            found = pattern.search(step["text"].partition(" #")[0])
            if found:
                return step, found[found.lastindex or 0]
    return None


def broken_copy(archive: Path, step: dict, word: str, folder: Path) -> Path:
    """Copy an archive with a letter added to one word of one line."""

    def edit(data: bytes, line: int) -> bytes:
        lines = data.split(b"\n")
        lines[line - 1], count = re.subn(rf"(?<=[ `]){word}\b".encode(), f"{word}q".encode(), lines[line - 1], count=1)
        assert count, f"{word} is not on line {line}"
        return b"\n".join(lines)

    copy = folder / archive.name
    if archive.suffix == ".whl":
        with zipfile.ZipFile(archive) as old, zipfile.ZipFile(copy, "w") as new:
            for entry in old.infolist():
                data = old.read(entry)
                if step["file"].startswith("README") and re.fullmatch(r"[^/]+\.dist-info/METADATA", entry.filename):
                    headers = data.replace(b"\r\n", b"\n").partition(b"\n\n")[0]
                    data = edit(data, step["line"] + headers.count(b"\n") + 2)
                elif entry.filename == step["file"]:
                    data = edit(data, step["line"])
                new.writestr(entry, data)
        write_readme(copy)
        return copy
    with tarfile.open(archive) as old, tarfile.open(copy, "w:gz", compresslevel=1) as new:
        for member in filter(tarfile.TarInfo.isfile, old):
            data = old.extractfile(member).read()
            if member.name.partition("/")[2] == step["file"]:
                data = edit(data, step["line"])
            member.size = len(data)
            new.addfile(member, io.BytesIO(data))
    return copy


def first_problem(report: dict) -> str:
    if report["exit_code"] == 0:
        return ""
    problem = report["problems"][0]
    return f"{problem.get('file', '')}:{problem.get('line', '')} {problem['reason']}: {problem['message'][:150]}"


def try_package(ecosystem: str, name: str, version: str) -> Outcome:
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        archive = download(ecosystem, name, version, Path(first))
        report = check(archive)
        steps = steps_run(report)
        worked = sum(step["status"] != "failed" for step in steps)
        print(f"{name} {version}: exit {report['exit_code']}, {worked} ran  {first_problem(report)}", flush=True)
        chosen = word_to_break(steps)
        if chosen is None:
            return Outcome(name, report["exit_code"], worked, None, False)
        step, word = chosen
        broken = check(broken_copy(archive, step, word, Path(second)))
    is_caught = broken["exit_code"] == 1 and first_problem(broken).startswith(f"{step['file']}:{step['line']} ")
    told = "caught" if is_caught else f"MISSED, exit {broken['exit_code']}  {first_problem(broken)}"
    print(f"    {word}q at {step['file']}:{step['line']}: {told}", flush=True)
    return Outcome(name, report["exit_code"], worked, word, is_caught)


def main() -> int:
    names = sys.argv[1:]
    outcomes = [try_package(*package) for package in PACKAGES if package and (not names or package[1] in names)]
    exits = [outcome.exit_code for outcome in outcomes]
    broken = [outcome for outcome in outcomes if outcome.broken]
    print(f"\n{len(exits)} packages: {exits.count(0)} exit 0, {exits.count(1)} exit 1, {exits.count(2)} exit 2")
    print(f"{sum(outcome.is_caught for outcome in broken)} of {len(broken)} broken copies caught at the right line")
    is_false_red = any(outcome.exit_code == 1 and outcome.name not in FAULTY for outcome in outcomes)
    return int(is_false_red or not all(outcome.is_caught for outcome in broken))


if __name__ == "__main__":
    sys.exit(main())
