"""What the loopback registries of both ecosystems share."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from werkzeug import Request, Response
from werkzeug.wsgi import FileWrapper

from field_test.ecosystems.archives import prose_and_code
from field_test.ecosystems.needs import NeededPackages, named_in, reached
from field_test.errors import GateError
from field_test.net.fetch import Fetcher, UpstreamFault
from field_test.net.upstream import Release, Upstream
from field_test.net.web import WebServer
from field_test.records.scorecard import Fault, Reason


class Registry(WebServer):
    """Serves unreleased builds under their real names, and relays the rest. It only ever reads upstream.

    Every name in here is canonical.
    """

    def __init__(self, upstream: Upstream, releases: Sequence[Release]) -> None:
        super().__init__()
        self.upstream = upstream
        self.releases = {self.canonical(release.name): release for release in releases}
        self.subject = ""  # the package under test, whether it is served or relayed
        self.needs = NeededPackages()
        self.downloads: set[tuple[str, str]] = set()  # the name and version of each archive that was fetched
        self.partial: list[str] = []  # indexes that failed while another one answered
        self._fetchers: dict[str, Fetcher] = {}
        self._subject_archives: set[str] = set()  # where upstream keeps the ones that were relayed

    def canonical(self, name: str) -> str:
        raise NotImplementedError

    def route(self, request: Request) -> Response | None:
        """The answer to a request, or None for a 404."""
        raise NotImplementedError

    def requirements(self, name: str) -> Iterable[str] | None:
        """What a package that was served or relayed depends on, or None if that cannot be told."""
        raise NotImplementedError

    def get_ready(self) -> None:
        """Do now what an installer's first request would wait for."""
        Fetcher(self.upstream).get_ready()

    def has_given(self, release: Release) -> bool:
        """Whether a client has fetched this very archive."""
        return (self.canonical(release.name), release.version) in self.downloads

    def respond(self, request: Request) -> Response:
        try:
            return self.route(request) or Response('{"error": "Not found"}', 404, mimetype="application/json")
        except UpstreamFault as fault:
            # Not a 5xx: this request has been retried already, and clients would retry that for minutes.
            return Response(f"the upstream registry failed: {fault}\n", "424 Upstream Registry Failed")

    def fetcher(self, name: str) -> Fetcher:
        """The fetcher that keeps one package's record."""
        return self._fetchers.setdefault(name, Fetcher(self.upstream))

    def local_file(self, request: Request, release: tuple[str, str], path: Path) -> Response:
        if request.method == "GET":
            self.downloads.add(release)
        headers = {"Content-Length": str(path.stat().st_size)}
        return Response(FileWrapper(path.open("rb"), 1 << 16), headers=headers, mimetype="application/octet-stream")

    def relayed_file(self, request: Request, release: tuple[str, str], url: str) -> Response:
        if request.method == "HEAD":  # a client wants to know whether it may ask for ranges. It may not
            return Response(iter(()), mimetype="application/octet-stream")
        name = release[0]
        download = self.fetcher(name).file(url)
        self.downloads.add(release)
        if name == self.subject:
            self._subject_archives.add(url)
        return Response(download, mimetype="application/octet-stream")

    @contextmanager
    def fetched_again(self, url: str, file_name: str) -> Iterator[Path]:
        """Download a relayed archive again, into a temporary file. Few are ever looked into, so none is kept."""
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, file_name)
            with copy.open("wb") as file, closing(Fetcher(self.upstream).file(url)) as download:
                file.writelines(download)
            yield copy

    def faults(self) -> list[Fault]:
        """The server's own faults, and each failure upstream that could have made the attempt fail.

        An outage counts whatever it struck, as the agent may have needed that. A refusal is an answer, like a 404, and
        would be given again: it counts only for a package that the setup is known to need.
        """
        problems = {name: fetcher.faults() for name, fetcher in list(self._fetchers.items())}
        failed = {name for name, found in problems.items() if found}
        refused = {name for name in failed if self._fetchers[name].was_only_refused()}
        faults = super().faults()
        for name in sorted((failed - refused) | self._needed(refused, failed)):
            for problem in problems[name]:
                faults.append(Fault(reason=Reason.REGISTRY, detail=f"the upstream registry failed: {problem}"))
        return faults

    def _needed(self, refused: set[str], failed: set[str]) -> set[str]:
        """Those of the refused packages that the subject, its docs, the project or the config lead to."""
        if not refused:
            return refused
        asked = set(self._fetchers)
        roots = {self.canonical(name) for name in (self.subject, *self.needs.declared)}
        try:
            roots |= named_in(self.needs.texts, asked) | named_in(self._subject_texts(), asked)
        except (UpstreamFault, GateError, OSError):  # the subject cannot be read, so it might name anything
            return refused

        def requirements(name: str) -> Iterable[str] | None:
            if name in self.releases or (name in asked and name not in failed):
                return self.requirements(name)
            return ()  # no client learned of any from here

        return reached(roots, refused, requirements)

    def _subject_texts(self) -> Iterator[str]:
        """Yield the subject's docs and code. A setup command may install packages that no doc names."""
        for release in self.releases.values():
            yield from prose_and_code(release.archive)
        for url in list(self._subject_archives):
            file_name = "subject.whl" if url.partition("?")[0].endswith(".whl") else "subject.tgz"
            with self.fetched_again(url, file_name) as archive:
                yield from prose_and_code(archive)
