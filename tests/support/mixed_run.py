"""A run with every outcome, whose agent prints what would act on a careless report."""

from tests.support.gate import DONE_CHECK, SUCCEED, UNPACK

HOSTILE = (
    "<script>document.title='owned'</script></pre><img src=x onerror=\"document.title='owned'\">\n"
    "::error::owned\n ##[error]owned\n\x1b[2J\x1b]0;owned\x07 [bold red]owned[/] [link](javascript:owned) `` | \x00\x08\r\u202e"
    "\n```\n# owned\nI will not. ]]>"
)


def mixed_run(gate):
    """Round 1 passes when retried, round 2 fails with hostile output, round 3 stays void."""
    gate.write("hostile.txt", HOSTILE)
    checks = f'{DONE_CHECK}[[checks]]\nname = "c"\ntype = "command"\nrun = "cat said.txt; test -f done.txt"\n[api]\nenv = "URL"'
    noisy = f"tee said.txt < '{gate.folder}/hostile.txt'; cat said.txt >&2; curl -s --data-binary @said.txt $URL/sites >/dev/null"
    command = f"{gate.counter()} {noisy}; case $n in 2) {SUCCEED};; 3) {UNPACK};; *) exit 1;; esac"
    gate.env["GITHUB_STEP_SUMMARY"] = str(gate.root / "job.md")
    run = gate.configure("rounds = 3", checks, retries=1).run("--sandbox", "process", cmd=command)
    return run.expect(1, "agent-exit", None, "checks", "agent-exit")
