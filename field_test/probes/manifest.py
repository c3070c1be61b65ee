"""The probe of the manifest: does each file that it names ship?"""

import posixpath
from collections.abc import Sequence

from field_test.probes.bench import Bench
from field_test.probes.guide import Guide
from field_test.probes.outcome import WORKED, ProbeOutcome, Target, failed, not_run
from field_test.probes.package import Installed


def targets(package: Installed, guide: Guide) -> list[Target]:
    found = []
    for program in package.programs:
        name = f"bin {program.name}"
        found.append(Target(program.file, program.line, program.name, name, is_used=guide.runs(program.name)))
    return [*found, *package.field_targets(guide.samples)]


def run(targets: Sequence[Target], bench: Bench) -> list[ProbeOutcome]:
    named = bench.package.named_files()
    outcomes = []
    for target in targets:
        path = named.get(target.name)
        if path is None:
            outcomes.append(not_run("the manifest has no such field"))
        elif bench.package.ships(target.name, path) or _was_made_by_the_install(bench, path):
            outcomes.append(WORKED)
        else:
            outcomes.append(failed("fault", "not-shipped", f"the manifest names {path}, which the build does not ship"))
    return outcomes


def _was_made_by_the_install(bench: Bench, path: str) -> bool:
    workspace = bench.environment.workspace
    return workspace.tree.is_file(posixpath.relpath(f"{bench.package.folder}/{path}", workspace.project))
