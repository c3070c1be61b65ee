"""Repeating a gated run against the published release."""

import difflib
import json
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from field_test import packages
from field_test.analysis.assessment import Assessment
from field_test.config.explain import validate
from field_test.config.files import ConfigFile
from field_test.config.flags import parse_flags
from field_test.config.model import Config
from field_test.config.sources import Source
from field_test.errors import BuildFault, GateError, Interrupted
from field_test.gate.plan import make_plan
from field_test.gate.record import StoredBuilds
from field_test.gate.resume import config_of
from field_test.gate.run import execute
from field_test.packages.build import Build, NotPublished, check_docs, fetch_build
from field_test.report.progress import Progress
from field_test.sandbox import process
from field_test.services.upstream import Upstream
from field_test.store import runs
from field_test.store.redaction import restore
from field_test.text import clip, decode

_LONGEST_PAUSE = 15.0


@dataclass(frozen=True)
class _Published:
    """Gets the published build once the registry has it, and holds its docs against those that were gated."""

    gated: Mapping[str, bytes]
    wait: float

    def __call__(self, file: ConfigFile, source: Source, upstream: Upstream, scratch: Path) -> Build:
        deadline, pause = time.monotonic() + self.wait, 0.5
        while True:
            try:
                build, _ = fetch_build(file, source, upstream, scratch)
                break
            except NotPublished as error:
                if time.monotonic() >= deadline:
                    raise GateError(f"{error}. Waited {self.wait:g} s; --wait sets how long") from None
            until, pause = min(deadline, time.monotonic() + pause), min(2 * pause, _LONGEST_PAUSE)
            while time.monotonic() < until:
                if process.should_stop():
                    raise Interrupted
                time.sleep(0.05)
        if difference := _difference(self.gated, build.contents.docs):
            raise BuildFault(
                "docs-differ", f"the published docs are not those that were gated\n{clip(difference, 20_000)}"
            )
        return check_docs(file, build, None)


def _difference(gated: Mapping[str, bytes], published: Mapping[str, bytes]) -> str:
    lines: list[str] = []
    for path in sorted(gated.keys() | published.keys()):
        if gated.get(path) != published.get(path):
            old, new = (decode(docs.get(path, b"")).splitlines() for docs in (gated, published))
            diff = list(difflib.unified_diff(old, new, f"gated/{path}", f"published/{path}", lineterm=""))
            lines += [f"{path} is missing from the published release"] if path not in published else []
            lines += diff or [f"{path} differs in its line endings or its encoding alone"]
    return "\n".join(lines)


def rerun(
    folder: Path,
    config_path: Path | None,
    version: str | None,
    wait: float,
    options: Mapping[str, Any],
    progress: Progress,
) -> Assessment:
    """The config, prompts and personas are the stored ones. Only fixtures and graders come from the config's folder."""
    run = runs.read_run(folder)
    stored = restore({"config": run.config, "flags": run.flags, "texts": run.texts})
    if lost := re.search(r"\[redacted:([\w-]+)\]", json.dumps(stored)):
        raise GateError(
            f"run {run.id} has a secret in its config, flags or prompts, which is not stored. Set {lost[1]}"
        )
    config = validate(Config, stored["config"], f"run {run.id}")
    file = ConfigFile(config_of(folder, run, config_path).resolve(), config, stored["texts"])
    sources = list(dict.fromkeys(cell.source for cell in run.cells if cell.gate))
    builds = [build for build in run.builds if build.source in sources]
    if len(builds) != 1 or len(sources) != 1:
        what = "several builds" if len(sources) > 1 else "no known build"
        raise GateError(f"run {run.id} gated {what}, so there is nothing to hold one published release against")
    gated = StoredBuilds(folder, run)(file, Source(builds[0].source, "archive"), None, None)
    wanted = packages.ecosystem(config.package.ecosystem).plain_version(version or gated.release.version)
    given = {key: value for key, value in options.items() if value}
    results = Path(given.pop("results", folder.parent)).resolve()
    repeated = {key: value for key, value in stored["flags"].items() if key not in ("shard", "scheduler")}
    if given.keys() & {"agent", "agent_cmd"}:
        repeated |= {"agent": (), "agent_cmd": None}
    arms = list(dict.fromkeys(cell.arm for cell in run.cells if cell.gate))
    flags = parse_flags({**repeated, **given, "arm": arms, "source": f"published@{wanted}"}, file.folder, rebase=False)
    plan = make_plan(file, flags, results)
    progress.step(f"waiting up to {wait:g} s for the registry to have {config.package.name} {wanted}")
    return execute(plan, progress, _Published(gated.contents.docs, wait), repeats=run.id)
