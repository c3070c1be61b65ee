"""The simple repository API, in HTML and in JSON."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from html import escape
from urllib.parse import quote

from packaging.utils import canonicalize_name
from packaging.version import Version
from werkzeug import Request, Response

from field_test.ecosystems.pypi import archive
from field_test.ecosystems.pypi.listing import SIMPLE_JSON, IndexFile, listing, local_path
from field_test.ecosystems.registry import Registry
from field_test.errors import GateError
from field_test.net.fetch import Fetcher, UpstreamFault
from field_test.net.upstream import RELEASE_TIME, Release, Upstream
from field_test.sandbox.tree import file_digest

_PATH = re.compile(r"/simple/(?P<project>\w[\w.-]*)/?|/files/(?P<owner>\w[\w.-]*)/(?P<file>[^/]+)")


class PypiRegistry(Registry):
    """A loopback index that merges all of the user's. Given a second index, pip might take a higher version there."""

    def __init__(self, upstream: Upstream, releases: Sequence[Release]) -> None:
        super().__init__(upstream, releases)
        self._listings: dict[str, list[IndexFile]] = {}
        self._opened: dict[str, set[IndexFile]] = {}  # the files whose content or metadata a client asked for

    def canonical(self, name: str) -> str:
        return canonicalize_name(name)

    def requirements(self, name: str) -> Iterable[str] | None:
        if name in self.releases:
            return archive.requires(self.releases[name])
        required: set[str] = set()
        for link in list(self._opened.get(name, ())):
            if not link.filename.endswith(".whl"):  # only building an sdist tells what that takes
                return None
            try:
                required |= self._required_by(link)
            except (GateError, OSError):
                return None
        return required

    def has_given(self, release: Release) -> bool:
        """Whether this very file was downloaded. A published version may have several wheels, and an sdist."""
        opened = list(self._opened.get(self.canonical(release.name), ()))
        return super().has_given(release) and any(link.filename == release.archive.name for link in opened)

    def route(self, request: Request) -> Response | None:
        match = _PATH.fullmatch(request.path)
        if not match or request.method not in ("GET", "HEAD"):
            return None
        name = canonicalize_name(match["project"] or match["owner"])
        if name not in self._listings:
            self._listings[name] = self._listing(name)
        links = self._listings[name]
        if match["file"]:
            return self._file(request, name, match["file"], links)
        if not links:
            return None
        if SIMPLE_JSON in request.headers.get("Accept", ""):
            return self._json(name, links)
        return self._html(name, links)

    def _required_by(self, wheel: IndexFile) -> set[str]:
        path = local_path(wheel.url)
        if path:
            return archive.requires(archive.read(path, ()).release)
        if _offers_metadata(wheel):
            return archive.required_by(b"".join(Fetcher(self.upstream).file(f"{wheel.url}.metadata")))
        with self.fetched_again(wheel.url, wheel.filename.rpartition("/")[2]) as copy:
            return archive.requires(archive.read(copy, ()).release)

    def _listing(self, name: str) -> list[IndexFile]:
        if name in self.releases:
            return self._own_listing(name, self.releases[name])
        links = listing(self.fetcher(name), name, self.partial)
        if name == self.subject:  # a project that excludes new releases would pass this one over
            return [replace(link, uploaded=RELEASE_TIME) for link in links]
        return links

    def _own_listing(self, name: str, release: Release) -> list[IndexFile]:
        """List the build after the older published versions. Newer ones are left out, or installers would take them."""
        version, older = Version(release.version), []
        if not version.is_prerelease and not release.stands_alone:  # given the choice, installers skip a pre-release
            with suppress(UpstreamFault):  # the history is a nicety, so its failure is nobody's fault
                published = listing(Fetcher(self.upstream), name, [], patient=False)
                older = [link for link in published if link.release and link.release[1] < version]
        if release.earlier:
            earlier = _local_link(release.earlier)
            older = [*(link for link in older if link.release != earlier.release), earlier]
        return [*older, _local_link(release)]

    def _file(self, request: Request, name: str, file: str, links: list[IndexFile]) -> Response | None:
        link = next((link for link in links if link.filename == file.removesuffix(".metadata")), None)
        if link is None or link.release is None:
            return None
        self._opened.setdefault(name, set()).add(link)
        if file != link.filename:
            return self._metadata(name, link)
        release, path = (name, str(link.release[1])), local_path(link.url)
        if path:
            return self.local_file(request, release, path)
        return self.relayed_file(request, release, link.url)

    def _metadata(self, name: str, link: IndexFile) -> Response | None:
        if not _offers_metadata(link):
            return None
        return Response(b"".join(self.fetcher(name).file(f"{link.url}.metadata")))

    def _address(self, name: str, link: IndexFile) -> str:
        return f"{self.url}/files/{name}/{quote(link.filename)}"

    def _json(self, name: str, links: list[IndexFile]) -> Response:
        files = []
        for link in links:
            file = {
                "filename": link.filename,
                "url": self._address(name, link),
                "hashes": {"sha256": link.sha256} if link.sha256 else {},
                "requires-python": link.requires_python,
                "yanked": link.yanked,
                "core-metadata": _offers_metadata(link),
            }
            if link.uploaded:
                file["upload-time"] = link.uploaded
            files.append(file)
        document = {"meta": {"api-version": "1.0"}, "name": name, "files": files}
        return Response(json.dumps(document), mimetype=SIMPLE_JSON)

    def _html(self, name: str, links: list[IndexFile]) -> Response:
        lines = ["<!DOCTYPE html>"]
        for link in links:
            address = self._address(name, link)
            if link.sha256:
                address += f"#sha256={link.sha256}"
            attributes = f'href="{escape(address)}"'
            if link.requires_python:
                attributes += f' data-requires-python="{escape(link.requires_python)}"'
            if link.yanked:
                attributes += ' data-yanked=""'
            lines.append(f"<a {attributes}>{escape(link.filename)}</a><br>")
        return Response("\n".join(lines), mimetype="text/html")


def _local_link(release: Release) -> IndexFile:
    wheel, python = release.archive, release.metadata.get("requires_python")
    return IndexFile(wheel.as_uri(), wheel.name, file_digest(wheel), python, uploaded=RELEASE_TIME)


def _offers_metadata(link: IndexFile) -> bool:
    return link.has_metadata and not local_path(link.url) and "?" not in link.url
