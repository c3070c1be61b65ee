"""All three verdicts on the embedded Python example, with real installs, no key and no network."""

import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from field_test import assets
from field_test.errors import GateError
from field_test.gate.plan import Plan
from field_test.gate.run import plan_from
from field_test.records.summary import Verdict
from field_test.sandbox.process import run_on_host
from field_test.text import last_lines

_DOC = "src/lantern_demo/AGENT-INSTALL.md"


@dataclass(frozen=True)
class Act:
    title: str
    expected: Verdict
    plan: Plan


def acts(folder: Path, results: Path, sandbox: str | None) -> Iterator[Act]:
    """Builds the example in `folder`: as it is, and with one wrong command in its docs."""
    package = folder / "lantern"
    shutil.copytree(
        assets.folder("examples") / "lantern",
        package,
        ignore=shutil.ignore_patterns("results", "__pycache__"),
        copy_function=shutil.copyfile,
    )
    good = _wheel(package, folder / "good")
    doc = package / _DOC
    doc.write_text(doc.read_text("utf-8").replace("lantern setup --site", "lantern setup --name"), "utf-8")
    wrong = _wheel(package, folder / "wrong")
    for title, expected, wheel, stub in (
        ("Good docs, and a stub that follows them", Verdict.PASS, good, "compliant"),
        ("The same stub, and docs with one wrong flag", Verdict.FAIL, wrong, "compliant"),
        ("Good docs, and a stub that refuses to install", Verdict.INCONCLUSIVE, good, "refusing"),
    ):
        options = {"source": wheel, "agent": f"stub:{stub}", "results": results, "sandbox": sandbox}
        yield Act(title, expected, plan_from(package, options))


def _wheel(package: Path, out_dir: Path) -> Path:
    out_dir.mkdir()
    building = run_on_host([sys.executable, "-m", "flit_core.wheel", "--outdir", str(out_dir), "."], package)
    if building.exit_code != 0:
        raise GateError(f"the example did not build:\n{last_lines(building.both)}")
    return next(out_dir.glob("*.whl"))
