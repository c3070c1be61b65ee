"""The npm registry protocol, as far as installing and inspecting a package needs it."""

import base64
import hashlib
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from werkzeug import Request, Response

from field_test import limits
from field_test.services.fetch import Fetcher, UpstreamFault
from field_test.services.registry import Registry
from field_test.services.upstream import RELEASE_TIME, Release, Upstream

_PATH = re.compile(r"/(?P<name>(?:@\w[\w.~-]*/)?\w[\w.~-]*)(?:/-/(?:@[^/]+/)?(?P<file>[^/]+)|/(?P<version>\w[^/]*))?/?")
_TARBALL = re.compile(rb'("tarball"\s*:\s*)("(?:[^"\\]|\\.)*")')
_ONLY_LOOKS = ("view", "outdated", "audit", "docs", "repo", "bugs", "owner", "dist-tag", "doctor", "diff")
_JSON = "application/json"


def packument_url(upstream: Upstream, name: str) -> str:
    base = upstream.scopes.get(name.partition("/")[0], upstream.indexes[0])
    return f"{base.rstrip('/')}/{name.replace('/', '%2f')}"


def packument(fetcher: Fetcher, name: str, *, patient: bool = True) -> dict[str, Any] | None:
    url = packument_url(fetcher.upstream, name)
    if (page := fetcher.page(url, _JSON, patient=patient)) is None:
        return None
    with suppress(ValueError):
        if isinstance(document := page.json(), dict):
            return document
    raise UpstreamFault(f"{url} did not answer with a package document")


@cache
def checksums(archive: Path) -> dict[str, str]:
    with archive.open("rb") as file:
        sha512 = hashlib.file_digest(file, "sha512").digest()
        file.seek(0)
        sha1 = hashlib.file_digest(file, "sha1").hexdigest()
    return {"integrity": f"sha512-{base64.b64encode(sha512).decode()}", "shasum": sha1}


def _precedence(version: str) -> tuple[list[int], bool]:
    core, _, prerelease = version.partition("+")[0].partition("-")
    return [int(number) for number in re.findall(r"\d+", core)], not prerelease


class NpmRegistry(Registry):
    def __init__(self, upstream: Upstream, releases: Sequence[Release]) -> None:
        super().__init__(upstream, releases)
        self._tarballs: dict[tuple[str, str], str] = {}

    def route(self, request: Request) -> Response | None:
        if request.path.startswith("/-/"):
            return self._service(request)
        if request.method not in ("GET", "HEAD"):
            return Response('{"error": "This registry is read-only"}', 405, mimetype=_JSON)
        if not (match := _PATH.fullmatch(request.path)):
            return None
        name, version = match["name"], match["version"]
        release = next((release for release in self.releases if release.name == name), None)
        if match["file"]:
            return self._tarball(name, match["file"], release)
        if release is None:
            url = packument_url(self.upstream, name) + (f"/{version}" if version else "")
            # A look that fails is no failed install, and must not excuse an attempt.
            fetcher = Fetcher(self.upstream) if request.headers.get("npm-command") in _ONLY_LOOKS else self.fetcher
            page = fetcher.page(url, request.headers.get("Accept", _JSON))
            return Response(self._relinked(name, page.content), mimetype=_JSON) if page else None
        document = self._own_packument(release)
        if version:
            document = document["versions"].get(document["dist-tags"].get(version, version))
        return Response(json.dumps(document), mimetype=_JSON) if document else None

    def _service(self, request: Request) -> Response | None:
        """Audits, search and signing keys. They go up without credentials, and no install depends on them."""
        import httpx

        if request.method != "GET" and not request.path.startswith("/-/npm/v1/security/"):
            return None
        request.max_content_length = limits.REQUEST_BODY
        headers = {
            name: request.headers[name] for name in ("Content-Type", "Content-Encoding") if name in request.headers
        }
        url = self.upstream.indexes[0].rstrip("/") + request.full_path.rstrip("?")
        with suppress(httpx.HTTPError):
            answer = self.fetcher.send(request.method, url, headers, request.get_data() or None, timeout=10)
            content = answer.read()
            if answer.is_success:
                return Response(content, mimetype=_JSON)
        return None

    def _relinked(self, name: str, document: bytes) -> bytes:
        """Most clients would follow a tarball's address straight upstream, where they have no credentials."""

        def relink(match: re.Match[bytes]) -> bytes:
            url = json.loads(match[2])
            file = url.partition("?")[0].rpartition("/")[2]
            self._tarballs[name, file] = url
            return match[1] + json.dumps(f"{self.url}/{name}/-/{file}").encode()

        return _TARBALL.sub(relink, document)

    def _tarball(self, name: str, file: str, release: Release | None) -> Response | None:
        if release and file == _file_name(release):
            return self.local_file((name, release.version), release.archive)
        if (name, file) not in self._tarballs:  # an install from a lock file asks for no package document first
            page = self.fetcher.page(packument_url(self.upstream, name), "application/vnd.npm.install-v1+json, */*")
            self._relinked(name, page.content if page else b"")
        url = self._tarballs.get((name, file))
        version = file.removeprefix(f"{name.rpartition('/')[2]}-").removesuffix(".tgz")
        return self.relayed_file((name, version), url) if url else None

    def _own_packument(self, release: Release) -> dict[str, Any]:
        """The release as the latest, after whatever older versions are published."""
        published: dict[str, Any] = {}
        with suppress(UpstreamFault):  # the history is a nicety, so its failure is nobody's fault
            published = packument(Fetcher(self.upstream), release.name, patient=False) or {}
        older = {
            version: manifest
            for version, manifest in published.get("versions", {}).items()
            if _precedence(version) < _precedence(release.version)
        }
        versions = json.loads(self._relinked(release.name, json.dumps(older).encode()))
        dist = {"tarball": f"{self.url}/{release.name}/-/{_file_name(release)}", **checksums(release.archive)}
        versions[release.version] = {**release.metadata, "_id": f"{release.name}@{release.version}", "dist": dist}
        times = {version: published.get("time", {}).get(version, RELEASE_TIME) for version in older}
        shown = ("description", "license", "homepage", "repository", "readme")
        return {
            **{key: release.metadata[key] for key in shown if key in release.metadata},
            "_id": release.name,
            "name": release.name,
            "dist-tags": dict.fromkeys((*published.get("dist-tags", ()), "latest"), release.version),
            "versions": versions,
            "time": {**times, **dict.fromkeys(("created", "modified", release.version), RELEASE_TIME)},
        }


def _file_name(release: Release) -> str:
    return f"{release.name.rpartition('/')[2]}-{release.version}.tgz"
