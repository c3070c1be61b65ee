"""The simple repository API, in HTML and in JSON."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from html import escape
from urllib.parse import quote

from packaging.utils import canonicalize_name
from packaging.version import Version
from werkzeug import Request, Response

from field_test.sandbox.tree import file_digest
from field_test.services.fetch import Fetcher, UpstreamFault
from field_test.services.pypi_listing import SIMPLE_JSON, Link, listing, local_path
from field_test.services.registry import Registry
from field_test.services.upstream import RELEASE_TIME, Release, Upstream

_PATH = re.compile(r"/simple/(?P<project>\w[\w.-]*)/?|/files/(?P<owner>\w[\w.-]*)/(?P<file>[^/]+)")


class PypiRegistry(Registry):
    def __init__(self, upstream: Upstream, releases: Sequence[Release]) -> None:
        super().__init__(upstream, releases)
        self._listings: dict[str, list[Link]] = {}

    def route(self, request: Request) -> Response | None:
        if request.method not in ("GET", "HEAD") or not (match := _PATH.fullmatch(request.path)):
            return None
        name = canonicalize_name(match["project"] or match["owner"])
        if name not in self._listings:
            self._listings[name] = self._listing(name)
        links = self._listings[name]
        if match["file"]:
            return self._file(name, match["file"], links)
        if not links:
            return None
        return self._json(name, links) if SIMPLE_JSON in request.headers.get("Accept", "") else self._html(name, links)

    def _listing(self, name: str) -> list[Link]:
        """A release stands after the older published versions only, since installers take the highest."""
        release = next((one for one in self.releases if canonicalize_name(one.name) == name), None)
        if release is None:
            return listing(self.fetcher, name, self.partial)
        version, older = Version(release.version), []
        if not version.is_prerelease:  # given the choice, installers pass a pre-release over
            with suppress(UpstreamFault):  # the history is a nicety, so its failure is nobody's fault
                published = listing(Fetcher(self.upstream), name, [], patient=False)
                older = [link for link in published if link.release and link.release[1] < version]
        archive, python = release.archive, release.metadata.get("requires_python")
        return [*older, Link(archive.as_uri(), archive.name, file_digest(archive), python, uploaded=RELEASE_TIME)]

    def _file(self, name: str, file: str, links: list[Link]) -> Response | None:
        for link in links:
            if file == link.filename:
                path, release = local_path(link.url), (name, str(link.release[1]) if link.release else "")
                return self.local_file(release, path) if path else self.relayed_file(release, link.url)
            if file == f"{link.filename}.metadata" and _offers_metadata(link):
                return Response(self.fetcher.file(f"{link.url}.metadata"))
        return None

    def _address(self, name: str, link: Link) -> str:
        return f"{self.url}/files/{name}/{quote(link.filename)}"

    def _json(self, name: str, links: list[Link]) -> Response:
        files = [
            {
                "filename": link.filename,
                "url": self._address(name, link),
                "hashes": {"sha256": link.sha256} if link.sha256 else {},
                "requires-python": link.requires_python,
                "yanked": link.yanked,
                "core-metadata": _offers_metadata(link),
                **({"upload-time": link.uploaded} if link.uploaded else {}),
            }
            for link in links
        ]
        return Response(
            json.dumps({"meta": {"api-version": "1.0"}, "name": name, "files": files}), mimetype=SIMPLE_JSON
        )

    def _html(self, name: str, links: list[Link]) -> Response:
        def anchor(link: Link) -> str:
            address = self._address(name, link) + (f"#sha256={link.sha256}" if link.sha256 else "")
            python = f' data-requires-python="{escape(link.requires_python)}"' if link.requires_python else ""
            yanked = ' data-yanked=""' if link.yanked else ""
            return f'<a href="{escape(address)}"{python}{yanked}>{escape(link.filename)}</a><br>'

        return Response("\n".join(["<!DOCTYPE html>", *map(anchor, links)]), mimetype="text/html")


def _offers_metadata(link: Link) -> bool:
    return link.has_metadata and not local_path(link.url) and "?" not in link.url
