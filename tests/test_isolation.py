"""What an attempt can see, write and reach. Every server here is the test's own, on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support.gate import DONE_CHECK, SUCCEED, UNPACK
from tests.support.packages import npm_tarball
from tests.support.tools import ROOT, need
from tests.support.upstream import Loopback

SECRET = 'sk-"very"-secret/0123456789'


def without_bwrap(gate):
    gate.write("bin/bwrap", "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1", 0o755)
    gate.env["PATH"] = f"{gate.folder}/bin:{gate.env['PATH']}"
    return gate


def test_only_the_project_home_and_temp_are_writable_and_the_rest_is_hidden(gate, bwrap):
    (gate.home / "notes").write_text("HIDDEN")
    gate.configure("rounds = 2 # HIDDEN")
    targets = f"$PWD $HOME $TMPDIR $PWD/.. /usr /etc {gate.home} '{gate.folder}' '{gate.results}' {ROOT}"
    command = f"""{SUCCEED}; echo HIDDEN > mine; sleep 0.5
        for place in {targets}; do touch "$place/probe" 2>/dev/null && echo wrote; done
        cat {gate.home}/* '{gate.folder}'/*.toml '{gate.results}'/*/run.json; cat ../../*/app/mine | wc -l
        grep CapEff /proc/self/status; touch /tmp/{gate.root.name}-probe"""
    run = gate.run("-j", 2, cmd=command).expect(0, None, None)
    assert run.read("stdout.log").split() == ["wrote"] * 3 + ["1", "CapEff:", "0" * 16]
    assert run.cards[0]["isolation"] == "bwrap" and not Path(f"/tmp/{gate.root.name}-probe").exists()


def test_a_socket_in_a_shared_folder_is_out_of_sight(gate, bwrap):
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"{folder}/s")
        gate.configure().run(cmd=f"test -S {folder}/s || {{ {SUCCEED}; }}").expect(0, None)


def test_read_and_write_add_paths(gate, bwrap):
    for name in ("in", "out"):
        (gate.home / name).mkdir()
    (gate.home / "in/a").write_text("shown")
    gate.configure(tables=f'{DONE_CHECK}[sandbox]\nread = "~/in"\nwrite = "~/out"')
    gate.run(cmd=f"{SUCCEED}; cd {gate.home}; touch in/b; cp in/* out/").expect(0, None)
    assert os.listdir(gate.home / "out") == ["a"]


def test_a_toolchain_under_home_keeps_working_and_its_neighbours_stay_hidden(gate, sandbox):
    files = {
        ".pyenv/shims/tool": '#!/bin/sh\nexec "$PYENV_ROOT/versions/1/tool"',
        ".pyenv/versions/1/tool": "#!/bin/sh\necho shim",
        ".local/lib/node_modules/linked/cli": '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/data"',
        ".local/lib/node_modules/linked/data": "link\n",
        ".local/share/token": "HIDDEN",
    }
    for path, text in files.items():
        gate.write(gate.home / path, text, 0o755)
    (gate.home / ".local/bin").mkdir()
    (gate.home / ".local/bin/linked").symlink_to("../lib/node_modules/linked/cli")
    gate.env["PATH"] = f"{gate.home}/.pyenv/shims:{gate.home}/.local/bin:{gate.env['PATH']}"
    said = (
        gate.configure()
        .run("--sandbox", sandbox, cmd=f"tool; linked; cat {gate.home}/.local/share/*")
        .read("stdout.log")
    )
    assert said.split() == ["shim", "link", *(["HIDDEN"] if sandbox == "process" else [])]


@pytest.mark.parametrize("tool", ["node", "python3"])
def test_a_toolchain_that_the_sandbox_breaks_is_found_before_the_run(gate, bwrap, tool):
    need(tool)
    gate.write(gate.home / "private/version", "")
    gate.write(
        gate.home / "bin" / tool,
        f'#!/bin/sh\ncat {gate.home}/private/version && exec {shutil.which(tool, path=gate.env["PATH"]) or sys.executable} "$@"',
        0o755,
    )
    gate.env["PATH"] = f"{gate.home}/bin:{gate.env['PATH']}"
    gate.configure().run(cmd="true").refused(f"{tool} does not run", "[sandbox] read")


def test_install_scripts_and_command_checks_are_confined_too(gate, bwrap):
    escape = f"touch {gate.home}/escaped; true"
    gate.npm(tables=f'[[checks]]\nname = "c"\ntype = "command"\nrun = "{escape}"', scripts={"postinstall": escape})
    gate.run(cmd="npm install widget").expect(0, None)
    assert not (gate.home / "escaped").exists()


def test_it_works_as_an_ordinary_user(gate, bwrap):
    if os.geteuid() == 0:  # the same files, but seen as another user's, with no privilege at all
        need("unshare")
        gate.prefix = ["unshare", "--user", "--map-user=1000", "--map-group=1000"]
    run = (
        gate.configure()
        .run(cmd=f"{SUCCEED}; id -u; mkdir -p shut/in; chmod 0 shut/in shut; echo $HOME")
        .expect(0, None)
    )
    user, home = run.read("stdout.log").split()
    assert user != "0" and run.card["isolation"] == "bwrap" and not Path(home).parents[1].exists()


def test_auto_falls_back_with_a_warning_but_not_for_an_unattended_agent(gate):
    run = without_bwrap(gate.configure()).run(cmd=SUCCEED).expect(0, None)
    assert run.card["isolation"] == "process" and "confines no file access" in run.stderr
    shutil.rmtree(gate.results)
    gate.write("bin/claude", "#!/bin/sh\necho 1.0", 0o755)
    gate.run(agent="claude").refused("approval prompts off", "--sandbox process")
    gate.run("--sandbox", "bwrap", cmd="true").refused("No permissions")


def test_a_wrapper_counts_as_a_sandbox(gate):
    gate.write("confine", '#!/bin/sh\nexport CONFINED="$1"; shift; exec "$@"', 0o755)
    check = '[[checks]]\nname = "c"\ntype = "command"\nrun = "test $CONFINED = $PWD"\n[sandbox]\nwrapper = "./confine {{project_dir}}"'
    run = without_bwrap(gate.configure(tables=check)).run(cmd=f"test $CONFINED = $PWD && {UNPACK}").expect(0, None)
    assert run.card["isolation"] == "wrapper" and "confines no" not in run.stderr


def test_nothing_of_linux_is_needed_on_other_systems(gate):
    """The gate is told that it is on macOS, and its interpreter has the calls of Linux alone taken away."""
    program = (
        "import os, sys, psutil, urllib.request, sysconfig; sysconfig.get_config_vars(); sys.platform = 'darwin'; sys.modules['ctypes'] = None\n"
        "del os.pidfd_open, os.waitid, os.O_NOATIME, os.copy_file_range\n"
        "from field_test.cli import main; main()"
    )
    arguments = ["run", "--json", "--agent-cmd", f"{SUCCEED}; sleep 77 &"]
    run = subprocess.run(
        [sys.executable, "-c", program, *arguments],
        cwd=gate.configure().folder,
        env=gate.env,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0 and "only on Linux" in run.stderr and "had to end: sleep 77" in run.stderr, run.stderr


def test_the_environment_is_an_allowlist(gate, sandbox):
    gate.env |= {
        "AWS_SECRET_ACCESS_KEY": "x",
        "ANTHROPIC_API_KEY": "x",
        "WANTED": "1",
        "https_proxy": "http://127.0.0.1:1",
        "CI": "1",
    }
    run = gate.configure('pass_env = "WANTED"').run("--sandbox", sandbox, cmd="env")
    env = dict(line.split("=", 1) for line in run.read("stdout.log").splitlines())
    assert not {"AWS_SECRET_ACCESS_KEY", "ANTHROPIC_API_KEY", "CI", "GIT_AUTHOR_NAME"} & set(env)
    assert (env["WANTED"], env["https_proxy"], env["no_proxy"]) == ("1", "http://127.0.0.1:1", "127.0.0.1")
    assert env["PWD"] == run.card["variables"]["project_dir"] and env["HOME"] != str(gate.home)
    assert env["npm_config_registry"] == gate.env["npm_config_registry"]


def test_allow_hosts_leaves_only_the_gates_servers_and_those_hosts(gate, bwrap):
    gate.upstream.publish(npm_tarball(gate.root / "helper.tgz", "helper"))
    with Loopback() as allowed, Loopback() as production:
        tables = f'{DONE_CHECK}[api]\nenv = "URL"\n[sandbox]\nallow_hosts = "127.0.0.1:{allowed.port}"'
        get = "curl -s -o /dev/null -w '%{http_code} '"
        command = f"""npm install -s widget && touch done.txt
            {get} $URL; {get} --noproxy '*' $URL; {get} {allowed.url}; {get} -p {allowed.url}; {get} --noproxy '*' {allowed.url}
            {get} {production.url}; {get} -p {production.url}; {get} --noproxy '*' {production.url}; true"""
        run = gate.npm(tables=tables, dependencies={"helper": "1"}).run(cmd=command).expect(0, None)
    assert run.read("stdout.log").split() == ["404", "404", "200", "200", "200", "403", "000", "000"]
    assert production.paths == []
    hosts = {host["host"]: (host["allowed"], host["count"]) for host in run.card["hosts"]}
    assert hosts == {f"127.0.0.1:{allowed.port}": (True, 3), f"127.0.0.1:{production.port}": (False, 2)}


def test_allow_hosts_is_refused_where_it_cannot_be_enforced(gate):
    gate.configure(tables=f"{DONE_CHECK}[sandbox]\nallow_hosts = []").run("--sandbox", "process", cmd="true").refused(
        "needs bwrap"
    )


def test_secrets_are_redacted_from_everything_stored_or_printed(gate):
    gate.env |= {"MY_KEY": SECRET, "SHORT": "1"}
    checks = f"""{DONE_CHECK}contains = "nothing"
[[checks]]\nname = "judged on the real text"\ntype = "reply"\ncontains = {json.dumps(SECRET)}
[[checks]]\nname = "leaky"\ntype = "command"\nrun = "echo $MY_KEY; false"\n[api]\nenv = "URL"\n"""
    command = f"""{UNPACK}; printf 'sk-"very"-se'; sleep 0.2; echo 'cret/0123456789' 1; echo "$MY_KEY" >&2
        (head -c 90 /dev/zero | tr '\\0' x; echo "$MY_KEY"; seq 200) > done.txt; touch "$(echo "$MY_KEY" | tr / _)"
        (head -c 1048570 /dev/zero; echo "$MY_KEY") > big.bin; curl -s -H "X-Key: $MY_KEY" -d "$MY_KEY" $URL; rm sk-*; exit 3"""
    run = gate.configure('pass_env = ["MY_KEY", "SHORT"]', checks).run(cmd=command).expect(1, "agent-exit")
    assert (
        run.read("stdout.log").startswith("[redacted:MY_KEY] 1\n") and run.checks["judged on the real text"]["passed"]
    )
    flags = run.record["flags"]["agent_cmd"]  # holds the two halves, as typed
    stored = [
        file.read_text(errors="replace") for file in run.folder.rglob("*") if file.is_file() and file.name != "run.json"
    ]
    assert SECRET not in flags and not [
        text for text in (*stored, run.output) if "-secret" in text or "0123456789" in text
    ]


@pytest.mark.parametrize("ecosystem", ["npm", "pypi"])
def test_a_private_upstreams_credentials_are_used_and_never_shown(gate, ecosystem):
    from tests.support.packages import small_wheel

    if ecosystem == "npm":
        gate.upstream.authorization = "Bearer private-token-123"
        gate.upstream.publish(npm_tarball(gate.root / "helper.tgz", "@corp/helper"))
        address = gate.upstream.url.removeprefix("http:")
        (gate.home / ".npmrc").write_text(f"@corp:registry={gate.upstream.url}/\n{address}/:_authToken=${{TOKEN}}\n")
        gate.env |= {"TOKEN": "private-token-123", "npm_config_registry": "http://127.0.0.1:1/"}
        gate.npm(dependencies={"@corp/helper": "1"})
    else:
        gate.upstream.authorization = "Basic bWU6cHJpdmF0ZS10b2tlbi0xMjM="
        gate.upstream.publish(small_wheel(gate.root, "helper"))
        gate.env["PIP_INDEX_URL"] = gate.env["PIP_INDEX_URL"].replace("//", "//me:private-token-123@")
        gate.pypi(metadata="Requires-Dist: helper\n")
    install = "npm install widget" if ecosystem == "npm" else "pip install widget"
    gate.run(cmd=f"{install} && ! (env; cat ~/.npmrc) | grep -e private-token -e bWU6 && touch done.txt").expect(
        0, None
    )


def test_a_secret_of_several_lines_stays_out_of_the_patch(gate):
    gate.env["MY_KEY"] = "-----BEGIN DUMMY KEY-----\nZHVtbXkgZHVtbXkgZHVtbXkgZHVtbXk\n-----END DUMMY KEY-----"
    run = gate.configure('pass_env = "MY_KEY"').run(cmd='echo "$MY_KEY" > key.pem')
    assert "+[redacted:MY_KEY]" in run.read("changes.patch") and "ZHVt" not in run.read("changes.patch")
