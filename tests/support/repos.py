"""A repository at a GitHub address, gated in a network namespace that has only loopback.

There `main` stands in for the real host, where a test needs one.
"""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.support import only_loopback
from tests.support.gate import DONE_CHECK
from tests.support.parent_proxy import Authority, ParentProxy
from tests.support.tools import ROOT, need

URL = "https://github.com/acme/widget"
RAW = "https://raw.githubusercontent.com/acme/widget"
API = "https://api.github.com/repos/acme/widget"
DOC = "# Install Widget\n\nWidget wants one file in the root of the project.\n\n```sh\ntouch done.txt\n```\n"
READ = f"curl -fsS {RAW}/main/INSTALL.md"


def commit(gate, files, then=""):
    """Commit these files, in a repository that is made if there is none yet."""
    for path, text in files.items():
        gate.write(path, text, 0o755 if path.endswith(".sh") else 0o644)
    origin = f"git init -qb main && git remote add origin {URL}.git"
    gate.sh(f"test -d .git || ({origin}); git add -A && git commit -qm change {then and '&& ' + then}")
    return gate


def configure_repo(gate, top="", tables=DONE_CHECK, source=".", docs=("INSTALL.md",), keys=""):
    repo = f'[repo]\nurl = "{URL}"\nsource = "{source}"\ndocs = {list(docs)}\n{keys}'
    gate.write("field-test.toml", f'prompt = "Read {RAW}/main/INSTALL.md."\nretries = 0\n{top}\n{repo}\n{tables}')
    return offline(gate)


def offline(gate, host=""):
    """`host` is a folder of bare repositories such as acme/widget, which then answers for github.com."""
    need("unshare", "git", "curl")
    unshare = ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    script = f"import sys; sys.path.insert(0, {str(ROOT)!r}); from tests.support.repos import main; main(*sys.argv[1:])"
    gate.prefix = [*unshare, sys.executable, "-IS", only_loopback.__file__]
    if host:
        gate.prefix += [sys.executable, "-Ic", script, str(host)]
    return gate


def push(gate, name="acme/widget"):
    """Push to the stand-in for the real host, and return its folder."""
    host = gate.root / "host"
    gate.sh(f"git init -q --bare -b main '{host}/{name}' && git push -q '{host}/{name}' HEAD:main")
    offline(gate, host)
    return host


def asked_of(host):
    """The headers of each request that the stand-in got."""
    return [json.loads(line) for line in (host / "log").read_text().splitlines()]


class _Host(BaseHTTPRequestHandler):
    def do_GET(self):
        root = self.server.root
        with (root / "log").open("a") as log:
            print(json.dumps({"path": self.path, **self.headers}), file=log)
        path, _, query = self.path.partition("?")
        env = {"GIT_PROJECT_ROOT": str(root), "GIT_HTTP_EXPORT_ALL": "1", "PATH": os.environ["PATH"]}
        env |= {"REQUEST_METHOD": self.command, "PATH_INFO": path.replace(".git/", "/"), "QUERY_STRING": query}
        env |= {"CONTENT_TYPE": self.headers["Content-Type"] or "", "GIT_PROTOCOL": self.headers["Git-Protocol"] or ""}
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        answer = subprocess.run(["git", "http-backend"], env=env, input=body, capture_output=True, check=False).stdout
        self.wfile.write(b"HTTP/1.0 404 No\r\n" if answer.startswith(b"Status") else b"HTTP/1.0 200 OK\r\n")
        head, _, body = answer.partition(b"\r\n\r\n")
        self.wfile.write(b"Content-Length: %d\r\n%b\r\n\r\n%b" % (len(body), head, body))

    do_POST = do_GET


def main(host, *command):
    authority = Authority(Path(host))
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Host)
    server.root, server.socket = Path(host), authority.server("github.com").wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with ParentProxy(server.server_address[1]) as proxy:
        env = {**os.environ, "HTTPS_PROXY": proxy.url, "SSL_CERT_FILE": authority.file}
        sys.exit(subprocess.run(command, env=env, check=False).returncode)
