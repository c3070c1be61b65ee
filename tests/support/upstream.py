"""A registry of the tests' own on loopback, for npm and for Python, that can be published to and can fail."""

import base64
import hashlib
import json
import re
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


class Loopback(ThreadingHTTPServer):
    """Answers each request with `answer(path, headers)`: a status and a body."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.port = self.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.paths = []
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def answer(self, path, headers):
        return 200, b"hello"

    def handle_error(self, request, client_address):
        pass

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(path := unquote(self.path))
        status, body = self.server.answer(path, self.headers)
        self.send_response(status)
        self.send_header("Content-Type", "application/json" if body.startswith(b"{") else "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_HEAD(self):
        self.send_response(self.server.answer(unquote(self.path), self.headers)[0])
        self.end_headers()

    def log_message(self, *arguments):
        pass


class Upstream(Loopback):
    def __init__(self):
        super().__init__()
        self.files, self.packuments, self.wheels = {}, {}, {}
        self.authorization = None
        self.fails = lambda path: False

    def publish(self, archive):
        data = archive.read_bytes()
        if archive.suffix == ".whl":
            self.files[f"/files/{archive.name}"] = data
            self.wheels.setdefault(re.sub(r"[-_.]+", "-", archive.name.split("-")[0]).lower(), []).append(archive.name)
            return
        with tarfile.open(archive) as tar:
            manifest = json.load(tar.extractfile("package/package.json"))
        name, version = manifest["name"], manifest["version"]
        self.files[path := f"/{name}/-/{name.rpartition('/')[2]}-{version}.tgz"] = data
        dist = {
            "tarball": self.url + path,
            "shasum": hashlib.sha1(data).hexdigest(),
            "integrity": "sha512-" + base64.b64encode(hashlib.sha512(data).digest()).decode(),
        }
        packument = self.packuments.setdefault(name, {"name": name, "versions": {}, "time": {}})
        packument["versions"][version] = {**manifest, "dist": dist}
        packument["time"][version] = "2021-01-01T00:00:00.000Z"
        packument["dist-tags"] = {"latest": version}

    def answer(self, path, headers):
        if self.authorization and headers.get("Authorization") != self.authorization:
            return 401, b"{}"
        if self.fails(path):
            return 503, b"{}"
        if path in self.files:
            return 200, self.files[path]
        if path[1:] in self.packuments:
            return 200, json.dumps(self.packuments[path[1:]]).encode()
        if names := self.wheels.get(path.removeprefix("/simple/").rstrip("/")):
            return 200, "".join(f'<a href="/files/{name}">{name}</a>' for name in names).encode()
        return 404, b"{}"
