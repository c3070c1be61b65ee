"""What the loopback registries of both ecosystems share."""

from collections.abc import Sequence
from pathlib import Path

from werkzeug import Request, Response
from werkzeug.wsgi import FileWrapper

from field_test.services.fetch import Fetcher, UpstreamFault
from field_test.services.upstream import Release, Upstream
from field_test.services.web import WebServer


class Registry(WebServer):
    """Serves unreleased builds under their real names, and relays the rest. It only ever reads upstream."""

    def __init__(self, upstream: Upstream, releases: Sequence[Release]) -> None:
        super().__init__()
        self.upstream = upstream
        self.releases = releases
        self.fetcher = Fetcher(upstream)
        self.downloads: set[tuple[str, str]] = set()  # the name and version of each archive that was fetched
        self.partial: list[str] = []  # indexes that failed while another one answered

    def route(self, request: Request) -> Response | None:
        raise NotImplementedError

    def respond(self, request: Request) -> Response:
        try:
            return self.route(request) or Response('{"error": "Not found"}', 404, mimetype="application/json")
        except UpstreamFault as fault:
            # Not a 5xx: this request has been retried already, and clients would retry that for minutes.
            return Response(f"the upstream registry failed: {fault}\n", "424 Upstream Registry Failed")

    def local_file(self, release: tuple[str, str], path: Path) -> Response:
        self.downloads.add(release)
        headers = {"Content-Length": str(path.stat().st_size)}
        return Response(FileWrapper(path.open("rb"), 1 << 16), headers=headers, mimetype="application/octet-stream")

    def relayed_file(self, release: tuple[str, str], url: str) -> Response:
        chunks = self.fetcher.file(url)
        self.downloads.add(release)
        return Response(chunks, mimetype="application/octet-stream")
