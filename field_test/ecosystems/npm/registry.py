"""The npm registry protocol, as far as installing and inspecting a package needs it."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from werkzeug import Request, Response

from field_test import limits
from field_test.ecosystems.manifests import parsed, table
from field_test.ecosystems.npm.archive import checksums
from field_test.ecosystems.npm.dependencies import required_by
from field_test.ecosystems.npm.metadata import own_tags
from field_test.ecosystems.npm.published import packument, packument_url
from field_test.ecosystems.registry import Registry
from field_test.net.fetch import Fetcher, UpstreamFault
from field_test.net.upstream import RELEASE_TIME, Release, Upstream

_PATH = re.compile(r"/(?P<name>(?:@\w[\w.~-]*/)?\w[\w.~-]*)(?:/-/(?:@[^/]+/)?(?P<file>[^/]+)|/(?P<version>\w[^/]*))?/?")
_TARBALL = re.compile(rb'("tarball"\s*:\s*)("(?:[^"\\]|\\.)*")')
_ONLY_LOOKS = ("view", "outdated", "audit", "docs", "repo", "bugs", "owner", "dist-tag", "doctor", "diff")
_JSON = "application/json"
_ABBREVIATED = "application/vnd.npm.install-v1+json, */*"
_histories: dict[Path, dict[str, Any]] = {}  # by build, so that a worker asks upstream once in a run


class NpmRegistry(Registry):
    """A loopback npm registry. It relays tarballs too, since most clients would ask upstream without credentials."""

    def __init__(self, upstream: Upstream, releases: Sequence[Release]) -> None:
        super().__init__(upstream, releases)
        self._tarballs: dict[tuple[str, str], str] = {}  # upstream's address, by package and file name
        self._was_installed = False  # the subject's tarball went to an install, and not only to `npm pack`

    def canonical(self, name: str) -> str:
        return name

    def get_ready(self) -> None:
        super().get_ready()
        for release in self.releases.values():
            self._history(release)

    def has_given(self, release: Release) -> bool:
        return self._was_installed and super().has_given(release)

    def requirements(self, name: str) -> Iterable[str]:
        """Name what the downloaded versions depend on, or all versions if an install did not get that far."""
        if name in self.releases:
            return required_by(self.releases[name].metadata)
        page = Fetcher(self.upstream).page(packument_url(self.upstream, name), _ABBREVIATED)
        versions = table(parsed(page.text if page else ""), "versions")
        downloaded = [version for version in versions if (name, version) in self.downloads]
        required: set[str] = set()
        for version in downloaded or versions:
            required |= required_by(table(versions, version))
        return required

    def route(self, request: Request) -> Response | None:
        if request.path.startswith("/-/"):
            return self._service(request)
        if request.method not in ("GET", "HEAD"):
            return Response('{"error": "This registry is read-only"}', 405, mimetype=_JSON)
        match = _PATH.fullmatch(request.path)
        if not match:
            return None
        name, version = match["name"], match["version"]
        if match["file"]:
            return self._tarball(request, name, match["file"])
        if name not in self.releases:
            return self._relayed_document(request, name, version)
        document = self._own_packument(self.releases[name])
        if version:
            document = document["versions"].get(document["dist-tags"].get(version, version))
        return Response(json.dumps(document), mimetype=_JSON) if document else None

    def _service(self, request: Request) -> Response | None:
        """Relay a request for an audit, a search or signing keys, without credentials. No install depends on it."""
        is_allowed = request.method == "GET" or request.path.startswith("/-/npm/v1/security/")
        if any(release.stands_alone for release in self.releases.values()):  # a search may answer with a readme
            is_allowed = re.fullmatch(r"/-/npm/v1/(keys|security/[\w/-]+)", request.path) is not None
        if not is_allowed or not self.upstream.indexes:
            return None
        request.max_content_length = limits.REQUEST_BODY
        headers = {name: value for name, value in request.headers if name in ("Content-Type", "Content-Encoding")}
        url = self.upstream.indexes[0].rstrip("/") + request.full_path.rstrip("?")
        content = Fetcher(self.upstream).forward(request.method, url, headers, request.get_data() or None)
        return None if content is None else Response(content, mimetype=_JSON)

    def _relayed_document(self, request: Request, name: str, version: str | None) -> Response | None:
        # A look that fails is no failed install, so it is not recorded.
        only_looks = request.headers.get("npm-command") in _ONLY_LOOKS
        fetcher = Fetcher(self.upstream) if only_looks else self.fetcher(name)
        url = packument_url(self.upstream, name)
        page = fetcher.page(f"{url}/{version}" if version else url, request.headers.get("Accept", _JSON))
        if page is None:
            return None
        document = self._relinked(name, page.content)
        if self._is_released_with_subject(name):
            document = _backdated(document)
        return Response(document, mimetype=_JSON)

    def _is_released_with_subject(self, name: str) -> bool:
        """Whether a package is the subject or in its scope. Only those are backdated."""
        return name.partition("/")[0] == self.subject.partition("/")[0]

    def _relinked(self, name: str, document: bytes) -> bytes:
        def relink(match: re.Match[bytes]) -> bytes:
            url = json.loads(match[2])
            file = url.partition("?")[0].rpartition("/")[2]
            self._tarballs[name, file] = url
            return match[1] + json.dumps(f"{self.url}/{name}/-/{file}").encode()

        return _TARBALL.sub(relink, document)

    def _tarball(self, request: Request, name: str, file: str) -> Response | None:
        if name == self.subject and request.headers.get("npm-command") not in ("pack", *_ONLY_LOOKS):
            self._was_installed = True
        release = self.releases.get(name)
        for own in _own_versions(release) if release else ():
            if file == _file_name(own):
                return self.local_file(request, (name, own.version), own.archive)
        if release and release.stands_alone:
            return None
        if (name, file) not in self._tarballs:  # an install from a lock file asks for no package document first
            page = self.fetcher(name).page(packument_url(self.upstream, name), _ABBREVIATED)
            self._relinked(name, page.content if page else b"")
        url = self._tarballs.get((name, file))
        if url is None:
            return None
        version = file.removeprefix(f"{name.rpartition('/')[2]}-").removesuffix(".tgz")
        return self.relayed_file(request, (name, version), url)

    def _history(self, release: Release) -> dict[str, Any]:
        """Return what is published under a build's name. It is a nicety, so a failure to get it is nobody's fault."""
        if release.stands_alone:
            return {}
        if release.archive not in _histories:
            with suppress(UpstreamFault):
                _histories[release.archive] = packument(Fetcher(self.upstream), release.name, patient=False) or {}
        return _histories.get(release.archive, {})

    def _own_packument(self, release: Release) -> dict[str, Any]:
        """The release as the latest, after whatever older versions are published."""
        published = self._history(release)
        older = {
            version: manifest
            for version, manifest in table(published, "versions").items()
            if precedence(version) < precedence(release.version)
        }
        versions = json.loads(self._relinked(release.name, json.dumps(older).encode()))
        for own in _own_versions(release):
            dist = {"tarball": f"{self.url}/{own.name}/-/{_file_name(own)}", **checksums(own.archive)}
            versions[own.version] = {**own.metadata, "_id": f"{own.name}@{own.version}", "dist": dist}
        shown = ("description", "license", "homepage", "repository", "readme")
        return {
            **{key: release.metadata[key] for key in shown if key in release.metadata},
            "_id": release.name,
            "name": release.name,
            "dist-tags": dict.fromkeys(
                (*table(published, "dist-tags"), "latest", *own_tags(release.metadata)), release.version
            ),
            "versions": versions,
            "time": dict.fromkeys(("created", "modified", *versions), RELEASE_TIME),
        }


def _backdated(document: bytes) -> bytes:
    """Return a package document with old dates, since pnpm and Yarn skip a release that is under a day old."""
    content = parsed(document.decode("utf-8", "replace"))
    if "versions" not in content:
        return document
    content["modified"] = RELEASE_TIME
    content["time"] = dict.fromkeys(("created", "modified", *table(content, "versions")), RELEASE_TIME)
    return json.dumps(content).encode()


def _own_versions(release: Release) -> list[Release]:
    return [release.earlier, release] if release.earlier else [release]


def precedence(version: str) -> tuple[list[int], bool, list[tuple[bool, int, str]]]:
    """Return the key by which semantic versions sort: 2.0.0-rc.9, then 2.0.0-rc.10, then 2.0.0."""
    core, _, prerelease = version.partition("+")[0].partition("-")
    parts = [(False, int(part), "") if part.isdecimal() else (True, 0, part) for part in prerelease.split(".")]
    return [int(number) for number in re.findall(r"\d+", core)], not prerelease, parts


def _file_name(release: Release) -> str:
    return f"{release.name.rpartition('/')[2]}-{release.version}.tgz"
