"""Reports, show, clean and rescore."""

import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.support.gate import DONE_CHECK, SUCCEED, UNPACK
from tests.support.tools import need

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


def test_junit_and_inert_text_in_every_report(gate):
    run = mixed_run(gate)
    root = ElementTree.parse(run.folder / "junit.xml").getroot()
    assert [[child.tag for child in case] for case in root.iter("testcase")] == [["system-out"], ["failure"], ["error"]]
    assert [root.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["3", "1", "1", "0"]

    markdown = (run.folder / "SUMMARY.md").read_text()
    rendered = MarkdownIt().enable("table").render(markdown)
    assert "owned" in rendered and not re.search(r"<(script|img|a) ?|<h1>owned", rendered)
    assert (gate.root / "job.md").read_text().startswith(markdown)

    shown = [gate.command("show", "latest", *attempt).stdout for attempt in ([], ["3"])]
    assert "[bold red]owned[/]" in shown[1]
    for text in (run.output, markdown, *shown):
        assert not re.search("[\x00-\x08\x0b-\x1f\u202e]|##\\[|::error::", text)
    assert not re.search("[\x00-\x08\x0b-\x1f\u202e]|<img|<script>d", (run.folder / "report.html").read_text())


@pytest.mark.clients
def test_the_page_works_offline_in_a_browser(gate):
    from playwright.sync_api import sync_playwright

    need("chromium")
    report = (mixed_run(gate).folder / "report.html").rename(gate.root / "alone.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        backgrounds = set()
        for scheme, width in (("light", 1280), ("dark", 360)):
            page = browser.new_context(
                color_scheme=scheme, viewport={"width": width, "height": 800}, offline=True
            ).new_page()
            events = []
            for event in ("request", "pageerror", "console"):
                page.on(event, lambda one, events=events: events.append(one))
            page.goto(report.as_uri())
            assert page.inner_text("h1").startswith("FAIL") and page.title().startswith("FAIL")
            page.click("[data-filter=void]")
            assert page.locator(".attempt:visible").count() == 2
            page.click(".chip.fail")
            opened = page.inner_text(".attempt[open][data-outcome=fail]")
            assert all(
                text in opened for text in ("<script>", "expected done.txt to exist", "POST /sites", "b/said.txt")
            )
            assert page.evaluate("document.documentElement.scrollWidth") <= width and len(events) == 1
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert len(backgrounds) == 2


def test_show_and_report_need_only_the_record_and_the_scorecards(gate):
    run = gate.configure().run(cmd=f"{SUCCEED}; echo Hello.")
    summary = run.summary
    for name in ("summary.json", "SUMMARY.md", "report.html", "junit.xml"):
        (run.folder / name).unlink()
    assert re.search(rf"{run.folder.name} +PASS +1/1", gate.command("show").stdout)
    assert json.loads(gate.command("show", run.folder.name, "--json").stdout) == summary
    assert "│ Hello." in gate.command("show", run.attempts[0]).stdout
    assert "no attempt '9'" in gate.command("show", "latest", "9").stderr
    assert (
        gate.command("report", "latest").exit_code == 0
        and run.summary == summary
        and (run.folder / "report.html").exists()
    )


@pytest.mark.parametrize(("text", "words"), [("{", "is damaged"), ('{"format": 99}', "newer field-test")])
def test_a_scorecard_that_cannot_be_read_is_never_passed_over(gate, text, words):
    run = gate.configure("rounds = 2\nmin_audited = 1").run(cmd=SUCCEED)
    (run.attempts[0] / "scorecard.json").write_text(text)
    answer = gate.command("rescore", "latest")
    assert answer.exit_code == 2 and words in answer.stderr


def test_clean_asks_first_and_deletes_only_runs(gate):
    from tests.support.tools import FIELD_TEST

    newest = [gate.configure().run(cmd="true").folder for _ in range(2)][-1]
    old = shutil.copytree(newest, gate.results / "20200101-000000-abcd")
    (old / "run.json").write_text(re.sub(r'"created": "\d{4}', '"created": "2020', (old / "run.json").read_text()))
    gate.write("results/notes/mine.txt", "")

    def clean(*flags, answer):
        subprocess.run(
            [FIELD_TEST, "clean", *flags], cwd=gate.folder, env=gate.env, input=answer, capture_output=True, text=True
        )
        return len(gate.runs())

    assert [clean("--keep", "0", answer=answer) for answer in ("", "n\n")] == [3, 3] and clean("--yes", answer="") == 3
    assert clean("--older-than", "30 days", answer="y\n") == 2 and not old.exists()
    assert (
        clean("--keep", "1", "--yes", answer="") == 1
        and gate.runs() == {newest}
        and (gate.results / "notes/mine.txt").exists()
    )


def check(name, keys):
    return f'[[checks]]\nname = "{name}"\n' + keys.replace("; ", "\n") + "\n"


def test_rescore_applies_the_current_checks_and_leaves_its_origin_alone(gate):
    api = '[api]\nenv = "URL"\n'
    first = (
        gate.configure(tables=DONE_CHECK + api)
        .run(cmd=f"{UNPACK}; touch other.txt; curl -s $URL/x; echo $URL")
        .expect(1, "checks")
    )
    checks = [
        check("file", 'type = "file"; path = "other.txt"'),
        check("same", 'type = "unchanged"; path = "index.html"'),
        check("said", 'type = "reply"; contains = "{{api_url}}"'),
        check("asked", 'type = "request"; path = "/x"; count = 1'),
    ]
    second = gate.configure(tables="".join(checks) + api).command("rescore", "latest").expect(0, None)
    assert second.record["rescores"] == first.folder.name != second.folder.name and first.reasons == ["checks"]
    assert "package.docs is not" in gate.configure(docs=["OTHER.md"]).command("rescore", "latest").stderr


def test_rescore_says_which_checks_need_keep_and_does_not_guess(gate):
    old = check("old", 'type = "command"; run = "true"')
    origin = gate.configure(tables=old).run(cmd=SUCCEED).folder
    assert "'old' is unchanged" in gate.command("rescore", origin).expect(0, None).stdout
    for keys in ('type = "command"; run = "true"', 'type = "file"; path = "node_modules/widget/x"; exists = false'):
        rescored = gate.configure(tables=old + check("new", keys)).command("rescore", origin).expect(2, "broken-check")
        assert "check 'new' could not be judged: it needs a run made with --keep" in rescored.stdout


def test_rescore_runs_commands_on_a_copy_of_a_kept_project(gate):
    broken = check("c", 'type = "command"; run = "exit 9"; broken_exit = 9')
    gate.pypi(tables=broken).run("--keep", cmd="pip install widget").expect(2, "broken-check")
    mended = check("c", """type = "command"; run = "python -c 'import widget' && pip show widget && touch mark\"""")
    assert not (
        gate.pypi(tables=mended).command("rescore", "latest").expect(0, None).attempts[0] / "project/mark"
    ).exists()


def test_rescore_does_not_take_what_was_left_out_for_absent(gate):
    gate.env["MY_KEY"] = "sk-0123456789"
    origin = gate.configure('pass_env = "MY_KEY"').run(cmd=f"{SUCCEED}; echo $MY_KEY > done.txt").folder
    for keys in ("path = 'done.txt'; matches = 'sk-.+'; negate = true", "path = '*/widget/GUIDE.md'; exists = false"):
        gate.configure(tables=check("new", f'type = "file"; {keys}')).command("rescore", origin).expect(
            2, "broken-check"
        )
