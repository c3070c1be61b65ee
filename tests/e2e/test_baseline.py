"""`run --baseline`. tests/clients/test_baseline.py has the other subjects, and stored runs."""

import shlex

import pytest

from tests.support.baseline import CLOSED, probing, routes_with_the_docs
from tests.support.gate import DONE_CHECK
from tests.support.packages import DOC, npm_tarball


@pytest.mark.slow
def test_no_route_leads_the_baseline_to_the_docs_of_an_npm_package(gate, bwrap):
    gate.upstream.publish(npm_tarball(gate.root / "old.tgz", version="0.9.0"))
    npm_tarball(gate.folder / "core.tgz", "widget-core", files={"GUIDE.md": None, "README.md": DOC})
    gate.write("GUIDE.md", DOC)
    build = {"files": {"README.md": f"[badge]\n\n{DOC}"}, "dependencies": {"widget-core": "1.0.0"}}
    gate.npm('setup = "npm cache add widget"', DONE_CHECK + CLOSED, 'also_serve = ["core.tgz"]', **build)
    agent = "npm install widget; " + probing(
        installed="cat node_modules/widget/*",
        sibling="cat node_modules/widget-core/*",
        readme="npm view widget readme",
        older="cd $TMPDIR && npm pack widget@0.9.0 && tar xzOf widget-0.9.0.tgz",
        older_by_address="""node -e 'fetch(process.argv[1] + "widget/-/widget-0.9.0.tgz").then(r => r.arrayBuffer())"""
        """.then(b => process.stdout.write(Buffer.from(b)))' "${npm_config_registry%/}/" | tar xzO""",
        cache="find $(npm config get cache) -type f -exec zcat -f {} ';'",
        source=f"cd {shlex.quote(str(gate.folder))} && cat GUIDE.md",
        stored=f"zcat {shlex.quote(str(gate.results))}/*/build/*.tgz",
        scratch="find ../.. -name '*.tgz' -exec zcat {} +",
    )
    run = gate.run("--baseline", cmd=f"{agent}; grep -q done.txt node_modules/widget/GUIDE.md && touch done.txt; true")
    gated, baseline = routes_with_the_docs(run)
    assert gated == ["installed", "sibling", "readme", "older", "older_by_address", "scratch"]
    assert baseline == []
    assert run.exit_code == 0
    assert run.summary["warnings"] == []
    assert "+100 points" in run.stdout
    assert "+100 points" in (run.folder / "report.html").read_text()
