"""`[[services]]` and the `http` check, with real servers. The agents are shell commands."""

import json
import os
import socket
from datetime import datetime
from pathlib import Path

import pytest

from tests.support.gate import DONE_CHECK, SUCCEED, UNPACK
from tests.support.upstream import Loopback

# PostgreSQL will not run as root, and in a user namespace it is nobody.
AS_A_USER = "unshare --user " if os.getuid() == 0 else ""


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def table(kind, **keys):
    return "\n".join([f"[[{kind}]]", *(f"{key} = {json.dumps(value)}" for key, value in keys.items()), ""])


def serve(port, folder="."):
    return f"python3 -m http.server {port} --bind 127.0.0.1 --directory {folder}"


def page_check(port, **keys):
    keys = {"start": "sh start.sh", "url": f"http://localhost:{port}/page.txt", "contains": "{{token}}", **keys}
    return table("checks", name="page", type="http", **keys)


def test_two_attempts_at_once_each_have_their_own_postgresql(gate, bwrap):
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    if programs is None:
        pytest.skip("needs PostgreSQL")
    run = (
        f"{AS_A_USER}{programs}/initdb --no-sync -A trust -U shop $TMPDIR/pg && "
        f"exec {AS_A_USER}{programs}/postgres -D $TMPDIR/pg -p 5433 -k '' -F"
    )
    sql = f"{programs}/psql -h 127.0.0.1 -p 5433 -U shop postgres -At -c"
    own_rows = table("checks", name="own rows", type="command", run=f'test "$({sql} "table orders")" = {{{{token}}}}')
    gate.configure('rounds = 2\nenv = {ID = "{{token}}"}', table("services", name="db", run=run, ready=5433) + own_rows)
    insert = f"""{sql} "create table orders (id text); insert into orders values ('$ID')" """
    ran = gate.run("-j", 2, cmd=f"{insert} && sleep 2 && {UNPACK}").expect(0, None, None)
    first, second = (datetime.fromisoformat(card["started"]) for card in ran.cards)
    assert abs((second - first).total_seconds()) < 2
    assert "ready to accept connections" in ran.read("service-db.log")
    assert "services held" in gate.command("rescore", "latest").expect(0, None, None).output


def test_attempts_that_share_the_machines_ports_take_turns(gate, port):
    service = table("services", name="files", run=serve(port, "$TMPDIR"), ready=f"http://localhost:{port}/")
    check = table("checks", name="own", type="http", url=f"http://localhost:{port}/id", contains="{{token}}")
    gate.configure('rounds = 2\nenv = {ID = "{{token}}"}', service + check)
    gate.run("-j", 2, "--sandbox", "process", cmd=f"echo $ID > $TMPDIR/id; {UNPACK}").expect(0, None, None)


@pytest.mark.parametrize(
    ("run", "words"),
    [
        ("echo no config; exit 3", "exited 3\nno config"),
        pytest.param("echo no config; sleep 60", "was not ready", marks=pytest.mark.slow),
    ],
)
def test_a_service_that_does_not_get_ready_is_no_fault_of_the_docs(gate, port, run, words):
    gate.configure(tables=table("services", name="db", run=run, ready=port, timeout=2) + DONE_CHECK)
    ran = gate.run(cmd=SUCCEED).expect(2, "setup")
    assert words in ran.card["detail"]
    assert ran.read("service-db.log") == "no config\n"


@pytest.mark.slow
def test_a_service_that_dies_voids_the_attempt(gate, port):
    run = f"{serve(port)} & until test -e done.txt; do sleep 0.1; done; exit 9"
    gate.configure(tables=table("services", name="db", run=run, ready=port) + DONE_CHECK)
    assert "exited 9" in gate.run(cmd=f"{SUCCEED}; sleep 1").expect(2, "setup").card["detail"]


@pytest.mark.slow
def test_only_the_app_that_the_check_starts_can_answer(gate, port, sandbox):
    gate.configure('env = {ID = "{{token}}"}', page_check(port))
    works = f"{UNPACK}; echo $ID > page.txt; echo '{serve(port)}' > start.sh"
    agents = {
        "works": works,
        "wrong": f"{works}; echo other > page.txt",
        "leaves": f"{works}; (setsid {serve(port)} >/dev/null 2>&1 &); sleep 0.5; echo 'echo oops; exit 1' > start.sh",
    }
    run = gate.run_each(agents, "--sandbox", sandbox)
    assert [run.of(name).card["reason"] for name in agents] == [None, "checks", "checks"]
    assert "found 200 'other'" in run.of("wrong").checks["page"]["detail"]
    assert "exited 1\noops" in run.of("leaves").checks["page"]["detail"]


@pytest.mark.slow
def test_another_programs_answer_judges_nothing(gate):
    with Loopback() as other:
        gate.configure(tables=page_check(other.port, contains="hello"))
        gate.run("--sandbox", "process", cmd=UNPACK).expect(2, "broken-check")


@pytest.mark.slow
def test_check_and_a_second_service_reach_a_service(gate, port, bwrap):
    first = table("services", name="files", run=serve(port), ready=port)
    second = table("services", name="copy", run=f"curl -sf localhost:{port} > $TMPDIR/a && {serve(8123)}", ready=8123)
    check = table("checks", name="served", type="http", url=f"http://localhost:{port}/done.txt", contains="ready")
    checked = gate.npm(tables=first + second + check).command("check", "--json")
    assert [check["status"] for check in json.loads(checked.stdout)["projects"][0]["checks"]] == ["passed"], checked


@pytest.mark.slow
def test_a_service_whose_command_outlives_its_server_voids_a_failure(gate, port, sandbox):
    run = f"{serve(port)} & until test -e stop; do sleep 0.1; done; kill $!; wait; rm stop; sleep 60"
    gate.configure(tables=table("services", name="db", run=run, ready=port) + DONE_CHECK)
    ran = gate.run("--sandbox", sandbox, cmd=f"{UNPACK}; touch stop; while test -e stop; do sleep 0.1; done")
    assert "no longer listens" in ran.expect(2, "setup").card["detail"]


APP = """
import http.server, sys
statuses = [int(word) for word in sys.argv[2:]]
class Page(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(statuses.pop(0))
http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Page).serve_forever()
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("start", "keys", "exit_code"),
    [
        ("python3 {{config_dir}}/app.py PORT 503 503 200", {"contains": []}, 0),
        ("python3 {{config_dir}}/app.py PORT 500", {"negate": True}, 1),
        ("kill -9 $$", {}, 2),
    ],
    ids=["warms-up", "an-error-page-passes-no-negation", "killed"],
)
def test_only_an_app_that_is_up_is_judged_by_its_answer(gate, port, start, keys, exit_code):
    gate.write("app.py", APP)
    ran = gate.configure(tables=page_check(port, start=start.replace("PORT", str(port)), **keys)).run(cmd=UNPACK)
    assert ran.exit_code == exit_code, ran
