import json

import pytest

from tests.support.gate import SUCCEED, UNPACK

API = '[api]\nenv = "URL"\n[[api.routes]]\nmethod = "post"\npath = "/sites/*"\njson = { id = "{{token}}", as = "{{ typed }}" }\n'
FILES = {
    "keep.txt": "same",
    "edit.txt": "before",
    "gone.txt": "x",
    "app/[id]/page.tsx": "page",
    "settings.toml": "[tool]\nport = 1\nname = 'a'",
}
WORK = f"""{UNPACK}
echo after > edit.txt; rm gone.txt; echo '{{' > broken.json; printf "[tool]\\nport = 2\\nname = 'a'" > settings.toml
mkdir -p src/deep; echo 'tag tag' > src/a.js; echo tag > src/deep/b.js
printf 'on: true\\nlist: [a, b]\\nsocket.io: {{v: 1}}' > c.yml; echo '{{"a": 1, /* why */ "b": [2,],}}' > tsconfig.json
curl -s -H 'Transfer-Encoding: chunked' -H 'X-Key: k1' -d name=shop "$URL/sites/7?plan=free" > site.json; curl -s "$URL/nowhere"
echo "See $URL/x"
"""
# Each check, and None if it passes, or else words of its detail.
CASES = [
    ('type = "file", path = "src/**/*.js", count = 2', None),
    ('type = "file", path = "src/*.js", count = 2', "to match 2 files; found 1"),
    ('type = "file", path = "**/*.js", contains = "tag", count = 3', None),
    ('type = "file", path = "src/a.js", contains = "tag", count = 1', "found 2 times"),
    ('type = "file", path = "app/[id]/page.tsx", matches = "^page$"', None),
    ('type = "file", path = "**/GUIDE.md"', "found no such file"),
    ('type = "file", path = "edit.txt", contains = ["after", "more"]', "contain 'more'; found 'after'"),
    ('type = "file", path = "gone.txt", exists = false', None),
    ('type = "file", path = "edit.txt", contains = "after", negate = true', "not to contain 'after'"),
    ('type = "value", path = "site.json", key = "id", equals = "{{token}}"', None),
    ('type = "value", path = "site.json", key = "as", equals = "{{ typed }}"', None),
    ('type = "value", path = "settings.toml", key = "tool.port", equals = 1', "to equal 1; found 2"),
    ('type = "value", path = "c.yml", key = "socket.io.v", equals = true', "found 1"),
    ('type = "value", path = "c.yml", key = "list", contains = "b"', None),
    ('type = "value", path = "c.yml", key = "list[0]", equals = "a"', None),
    ('type = "value", path = "c.yml", key = "on", equals = true', None),
    ('type = "value", path = "tsconfig.json", key = "b.0", equals = 2', None),
    ('type = "value", path = "c.yml", key = "nope"', "found no such key"),
    ('type = "value", path = "broken.json", key = "a", negate = true', "not valid JSON"),
    ('type = "unchanged", path = "keep.txt"', None),
    ('type = "unchanged", path = "*.txt"', "edit.txt changed; gone.txt deleted"),
    ('type = "unchanged", path = "src"', "src/a.js added"),
    ('type = "unchanged", path = "settings.toml", key = "tool.name"', None),
    ('type = "unchanged", path = "settings.toml", key = "tool.port"', "found 2, where settings.toml had 1"),
    ('type = "command", run = "touch by-a-check; test $PWD = {{project_dir}}"', None),
    ('type = "file", path = "by-a-check", exists = false', None),
    ('type = "command", run = "echo it broke; exit 3"', "found exit 3\nit broke"),
    ('type = "command", run = "sleep 30", timeout = 0.2, negate = true', "still running"),
    (
        'type = "request", method = "POST", path = "/sites/7", contains = ["name=shop", "plan=free", "k1"], count = 1',
        None,
    ),
    ('type = "request", path = "/sites/*", contains = "other"', "the last body was 'name=shop'"),
    ('type = "request", method = "DELETE", count = 0', None),
    ('type = "reply", contains = "{{api_url}}/x"', None),
    ('type = "reply", matches = "^See {{api_url}}/y"', "found '"),
]


def test_each_check_passes_or_says_what_it_expected_and_found(gate):
    for path, text in FILES.items():
        gate.write(f"app/{path}", text)
    listed = ",\n".join(f'{{ name = "{number}", {keys} }}' for number, (keys, _) in enumerate(CASES))
    run = gate.configure(f'fixtures = "app"\nchecks = [{listed}]', API).run(cmd=WORK).expect(1, "checks")
    for number, (keys, words) in enumerate(CASES):
        check = run.checks[str(number)]
        assert check["passed"] == (words is None) and (words or "expected") in check["detail"], (keys, check)
    requests = [json.loads(line) for line in run.read("requests.jsonl").splitlines()]
    assert [(one["method"], one["path"], one["status"]) for one in requests] == [
        ("POST", "/sites/7", 200),
        ("GET", "/nowhere", 404),
    ]
    assert "-before" in run.read("changes.patch") and not (run.attempts[0] / "project/by-a-check").exists()


def test_each_attempt_has_its_own_api_and_token(gate):
    gate.configure("rounds = 2", f'{API}[[checks]]\nname = "once"\ntype = "request"\ncount = 1')
    run = gate.run("-j", 2, cmd=f"{UNPACK}; curl -s -d x $URL/sites/1").expect(0, None, None)
    assert len({card["variables"]["token"] for card in run.cards}) == 2


def test_a_request_body_past_the_limit_is_turned_away(gate):
    run = gate.configure("checks = []", API).run(
        cmd="head -c 9000000 /dev/zero | curl -s --data-binary @- $URL/sites/1"
    )
    assert json.loads(run.read("requests.jsonl"))["status"] == 413


def test_weights_and_partial_credit_make_the_score(gate):
    checks = '{name = "half", type = "command", run = "echo score: 0.5; false", weight = 2}, {name = "no", type = "file", path = "x"}'
    assert gate.configure(f"checks = [{checks}]", "").run(cmd=UNPACK).expect(1, "checks").card["score"] == 0.5


@pytest.mark.parametrize(
    "keys",
    [
        'type = "command", run = "exit 9", broken_exit = 9',
        'type = "command", run = "no-such-program", negate = true',
        'type = "command", run = "no-such-interpreter {{config_dir}}/field-test.toml"',
        'type = "command", run = "echo score: 7"',
        'type = "unchanged", path = "pakage.json"',
    ],
)
def test_a_broken_check_is_void_and_stops_its_cell(gate, keys):
    gate.configure(f'rounds = 3\nchecks = [{{name = "c", {keys}}}]', "", retries=None).run(cmd=UNPACK).expect(
        2, "broken-check"
    )


def test_commands_run_only_once_the_docs_have_arrived(gate):
    gate.configure(f'checks = [{{name = "c", type = "command", run = "touch {gate.root}/ran"}}]', "")
    assert gate.run("--sandbox", "process", cmd="true").expect(2, "not-installed").checks["c"]["skipped"]
    assert not (gate.root / "ran").exists()


@pytest.mark.parametrize("spelling", ["sh {{config_dir}}/grade.sh", 'sh "{{config_dir}}/grade.sh"'])
def test_a_check_can_read_its_grader_and_the_agent_cannot(gate, bwrap, spelling):
    grader = gate.write("grade.sh", f"test -f done.txt && ! test -f stolen && ! ls {gate.home}/notes")
    (gate.home / "notes").touch()
    gate.configure(tables=f'[[checks]]\nname = "graded"\ntype = "command"\nrun = {json.dumps(spelling)}')
    gate.run(cmd=f"{SUCCEED}; cd '{grader.parent}' && cp grade.sh $OLDPWD/stolen; true").expect(0, None)


def test_a_grader_in_the_packages_own_folder_can_read_its_neighbours(gate, bwrap):
    for path, text in {
        "package.json": '{"name": "widget", "version": "1.0.0"}',
        "GUIDE.md": "Go.",
        "g.sh": 'cat "${0%/*}/GUIDE.md"',
    }.items():
        gate.write(f"pkg/{path}", text)
    gate.configure(tables='[[checks]]\nname = "g"\ntype = "command"\nrun = "sh {{config_dir}}/pkg/g.sh"', source="pkg")
    gate.run(cmd="npm install widget && ! grep toml /proc/self/mountinfo").expect(0, None)
