"""The repository as one attempt gets it."""

import base64
import html
import json
import posixpath
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from functools import cached_property
from urllib.parse import quote

from werkzeug import Request, Response
from werkzeug.exceptions import BadRequest, HTTPException, NotFound
from werkzeug.utils import redirect

from field_test import limits
from field_test.config.addresses import Address
from field_test.config.repo import Repo, Wanted
from field_test.docs import is_readme
from field_test.errors import GateError
from field_test.net.front import host_of
from field_test.net.web import read_body
from field_test.records.scorecard import Fault, Reason
from field_test.subjects.repo.bare import Bare
from field_test.subjects.repo.build import ASSETS, RepoBuild
from field_test.subjects.site.archive import Page
from field_test.subjects.site.links import PageLink, links_in
from field_test.subjects.site.serving import READING, DocServer

_OF_A_RELEASE = ("asset", "latest", "api-release", "api-releases")
_UPLOAD = ("-c", "uploadpack.allowAnySHA1InWant=true", "upload-pack", "--stateless-rpc")
_GZIP = 16 + zlib.MAX_WBITS
_ADVERTISING = b"001e# service=git-upload-pack\n0000"
_TEXT, _HTML, _BYTES = "text/plain; charset=utf-8", "text/html; charset=utf-8", "application/octet-stream"


class RepoServer(DocServer):
    """Answers a repository's addresses as its host would, to a stranger. All else on that host follows allow_hosts."""

    noun, key = "repository", "repo.docs"

    def __init__(self, repo: Repo, build: RepoBuild, bare: Bare) -> None:
        super().__init__(repo.address)
        self._repo, self._build, self._manifest, self._bare = repo, build, build.manifest, bare
        self._docs = [Page(path, data) for path, data in build.docs.items()]

    @property
    def addresses(self) -> list[Address]:
        return self._repo.addresses

    def env(self) -> Mapping[str, str]:
        """Set GOPRIVATE, or Go would ask its module proxy, which has the published code."""
        return {"GOPRIVATE": self.address.host + self.address.path}

    def claims(self, request: Request) -> bool:
        return self._wanted(host_of(request), request.path) is not None

    def links_on(self, page: Page) -> Iterator[PageLink]:
        base = self._url(self._repo.forge.page, f"{self._manifest.branches[0]}/{page.file}")
        return links_in(page, base, self._repo.forge.forms)

    def lacks(self, host: str, path: str) -> bool:
        wanted = self._wanted(host, path)
        if wanted is None or not self._is_served(wanted):
            return False
        if wanted.kind == "asset":
            return wanted.path not in self._manifest.assets
        if wanted.kind not in ("raw", "page"):
            return False
        commit, inner = self._place(wanted)
        is_in_a_submodule = any(f"{inner}/".startswith(f"{folder}/") for folder in self._manifest.submodules)
        is_hidden = inner in self._manifest.left_out[:1]  # the config, which the real repository may have
        return not (is_in_a_submodule or is_hidden or self._bare.read(commit, inner, follow=True)[0])

    def has_no(self, host: str, path: str) -> str:
        wanted = self._wanted(host, path)
        assert wanted
        return f"the repository has no {wanted.path or self._place(wanted)[1]}"

    def faults(self) -> list[Fault]:
        """Add a fault for what was not served, such as a submodule, once the repository has been asked for."""
        unserved = [*self._manifest.submodules, *self._manifest.pointers] if self.requests else []
        if self.requests:
            lost = (ref.split("/", 2)[2] for ref in self._manifest.others if ref not in self._bare.refs)
            unserved += [name for name in lost if any(name.encode() in doc.data for doc in self._docs)]
        detail = f"the repository was served without {', '.join(unserved[:3])}"
        return super().faults() + ([Fault(reason=Reason.SETUP, detail=detail, outlived=True)] if unserved else [])

    def response_to(self, request: Request) -> Response:
        anyones = self._repo.wanted_by(host_of(request), request.path)
        kind = anyones.kind if anyones else None
        is_a_push = kind == "refs" and request.args.get("service") != "git-upload-pack"
        if is_a_push or (request.method not in READING and kind != "fetch"):
            return Response("Permission denied: you can only read this repository\n", 403, content_type=_TEXT)
        try:
            body = read_body(request, limits.REQUEST_BODY)
            wanted = self._wanted(host_of(request), request.path)
            if wanted and self._is_served(wanted):
                return self._own(request, wanted, body)
            return self._elsewhere(request, wanted, body)
        except HTTPException as error:
            return Response(f"{error.code}: {error.name}\n", error.code, content_type=_TEXT)

    def _wanted(self, host: str, path: str) -> Wanted | None:
        wanted = self._repo.wanted_by(host, path)
        return wanted if wanted and wanted.repo.lower() == self._repo.full_name.lower() else None

    def _is_served(self, wanted: Wanted) -> bool:
        """Whether the build can answer. An earlier release, a commit's hash or an unknown branch is the real host's."""
        if wanted.kind in _OF_A_RELEASE:
            earlier = [ref.removeprefix("refs/tags/") for ref in self._manifest.others][:-1]
            return bool(self._manifest.assets) and wanted.at not in earlier
        return self._bare.locate(wanted.at) is not None

    def _elsewhere(self, request: Request, wanted: Wanted | None, body: bytes) -> Response:
        is_published = wanted is not None and self._build.is_published
        if is_published or self.may_pass_on(request):
            return self.passed_on(request, Address.of(f"https://{host_of(request)}"), body, follow=is_published)
        if wanted and wanted.kind in _OF_A_RELEASE and wanted.kind != "asset" and not self._manifest.assets:
            return self._own(request, wanted, body)  # an installer may want no more than its tag
        return Response(f"{host_of(request)} is not allowed on this network\n", 403, content_type=_TEXT)

    def _own(self, request: Request, wanted: Wanted, body: bytes) -> Response:
        match wanted.kind:
            case "refs" | "fetch":
                return self._upload(request, body, is_advertising=wanted.kind == "refs")
            case "raw":
                return self._file(*self._place(wanted))
            case "page":
                return self._page(*self._place(wanted))
            case "archive":
                return self._archive(wanted)
            case "asset" if wanted.path in self._manifest.assets:
                return self.whole(self._packed.read(f"{ASSETS}{wanted.path}"), _BYTES)
            case "asset":
                raise NotFound
            case "latest" if not wanted.at:
                return redirect(f"{self._repo.url}/releases/tag/{quote(self._manifest.tags[-1])}")
            case "latest":
                links = [_anchor(self._asset_url(wanted.at, name), name) for name in self._manifest.assets]
                return Response("\n".join([f"<h1>{html.escape(wanted.at)}</h1>", *links]), content_type=_HTML)
            case "api-file":
                return self._contents(request, wanted)
            case "api-commit" if "sha" in request.headers.get("Accept", ""):
                return Response(self._place(wanted)[0], content_type=_TEXT)
        return self._json(self._described(request, wanted))

    def _place(self, wanted: Wanted) -> tuple[str, str]:
        place = self._bare.locate(wanted.at)
        if place is None:
            raise NotFound
        return place

    def _upload(self, request: Request, body: bytes, is_advertising: bool) -> Response:
        """Answer git. It has the docs once it gets a pack for the commit under test."""
        env = {"GIT_PROTOCOL": "version=2" if "version=2" in request.headers.get("Git-Protocol", "") else ""}
        if is_advertising:
            refs = self._bare.git(*_UPLOAD, "--advertise-refs", ".", env=env)
            return self.whole(_ADVERTISING + refs, "application/x-git-upload-pack-advertisement")
        try:
            if request.content_encoding == "gzip":
                body = zlib.decompressobj(_GZIP).decompress(body, limits.REQUEST_BODY)
            answer = self._bare.git(*_UPLOAD, ".", given=body, env=env)
        except (GateError, zlib.error):  # such as a commit that it does not have
            raise BadRequest from None
        has_docs = f"want {self._bare.commit}".encode() in body and b"PACK" in answer
        return self.whole(answer, "application/x-git-upload-pack-result", self._docs if has_docs else ())

    def _read(self, commit: str, path: str, *, follow: bool = False) -> tuple[bytes, list[Page]]:
        """Return a file, and the doc that it is. An earlier release's counts only where it is the same."""
        kind, data = self._bare.read(commit, path, follow=follow)
        if kind != "blob":
            raise NotFound
        return data, [doc for doc in self._docs if doc.data == data]

    def _file(self, commit: str, path: str) -> Response:
        data, docs = self._read(commit, path)
        return self.whole(data, _BYTES if b"\0" in data[:8000] else _TEXT, docs)

    def _page(self, commit: str, path: str) -> Response:
        """Show a file, or else a folder's entries and its README."""
        lines = [f"<!doctype html><title>{html.escape(posixpath.join(self._repo.full_name, path))}</title>"]
        data, docs = b"", list[Page]()
        shown = [path]
        if self._bare.read(commit, path)[0] == "tree":
            ref = self._manifest.branches[0] if commit == self._bare.commit else commit
            inside = [posixpath.join(path, entry["path"]) for entry in self._bare.listing(commit, path)]
            for file in inside:
                lines.append(_anchor(self._url(self._repo.forge.page, f"{ref}/{file}"), file))
            shown = sorted(filter(is_readme, inside), key=len)[:1]
        for file in shown:
            data, docs = self._read(commit, file, follow=True)
        lines.append(f"<pre>\n{html.escape(data.decode(errors='replace'), quote=False)}</pre>")
        return self.whole("\n".join(lines).encode(), _HTML, docs)

    def _archive(self, wanted: Wanted) -> Response:
        """Answer with a zip or a tarball. Its top folder is named as on the host: tide-main, or tide-1.2.0."""
        commit, _ = self._place(wanted)
        ref = wanted.at.removeprefix("refs/heads/").removeprefix("refs/tags/") or self._manifest.branches[0]
        version = ref[1:] if ref[0] == "v" and ref[1:2].isdecimal() else ref
        folder = f"{posixpath.basename(self._repo.full_name)}-{version.replace('/', '-')}/"
        kind = "zip" if wanted.format == "zip" else "tar.gz"
        data = self._bare.git("archive", f"--format={kind}", "-1", f"--prefix={folder}", commit)
        return self.whole(data, _BYTES, self._exported_docs if commit == self._bare.commit else ())

    @cached_property
    def _exported_docs(self) -> list[Page]:
        """List the docs that an archive has. `export-ignore` keeps a file out."""
        tar = self._bare.git("--literal-pathspecs", "archive", self._bare.commit, *self._build.docs)
        return [doc for doc in self._docs if doc.data in tar or f"{doc.file}\0".encode() in tar]

    @cached_property
    def _packed(self) -> zipfile.ZipFile:
        return zipfile.ZipFile(self._build.archive)

    def _contents(self, request: Request, wanted: Wanted) -> Response:
        commit, _ = self._place(Wanted("raw", wanted.repo, request.args.get("ref", "")))
        path = wanted.path or ""
        if request.path.endswith("/readme") and wanted.path is None:
            path = min(filter(is_readme, self._manifest.top), key=len, default="README.md")
        if self._bare.read(commit, path)[0] == "tree":
            entries = self._bare.listing(commit, path)
            return self._json([self._entry(commit, posixpath.join(path, it["path"]), it["type"]) for it in entries])
        if "raw" in request.headers.get("Accept", ""):
            return self._file(commit, path)
        data, docs = self._read(commit, path, follow=True)
        content = {"encoding": "base64", "content": base64.b64encode(data).decode()}
        return self._json(self._entry(commit, path, "blob") | content, docs)

    def _entry(self, commit: str, path: str, kind: str) -> dict[str, str]:
        entry = {"name": posixpath.basename(path), "path": path, "type": "file" if kind == "blob" else "dir"}
        return entry | {"download_url": self._url(self._repo.forge.raw, f"{commit}/{path}")}

    def _described(self, request: Request, wanted: Wanted) -> object:
        """Return what the host's API says, as far as installers read it."""
        url, name = self._repo.url, self._repo.full_name
        tag = wanted.at or "".join(self._manifest.tags[-1:])
        assets = [{"name": it, "browser_download_url": self._asset_url(tag, it)} for it in self._manifest.assets]
        release = {"tag_name": tag, "name": tag, "draft": False, "prerelease": False, "assets": assets}
        release |= {"tarball_url": f"{url}/archive/{tag}.tar.gz", "zipball_url": f"{url}/archive/{tag}.zip"}
        match wanted.kind:
            case "api-release":
                return release
            case "api-releases":
                return [release]
            case "api-commit":
                return {"sha": self._place(wanted)[0]}
            case "api-tree":
                commit, _ = self._place(wanted)
                options = ("-r", "-t") if "recursive" in request.args else ()
                return {"sha": commit, "tree": self._bare.listing(commit, "", *options), "truncated": False}
            case "api-tags":
                tags = {ref.removeprefix("refs/tags/"): sha for ref, sha in self._bare.refs.items() if "/tags/" in ref}
                return [{"name": tag, "commit": {"sha": sha}} for tag, sha in tags.items()]
        about = {"name": posixpath.basename(name), "full_name": name, "private": False, "html_url": url}
        return about | {"clone_url": f"{url}.git", "default_branch": self._manifest.branches[0]}

    def _json(self, value: object, holding: list[Page] | None = None) -> Response:
        """Answer with JSON that has a key to a line, as scripts that grep it expect."""
        return self.whole(f"{json.dumps(value, indent=2)}\n".encode(), "application/json", holding or ())

    def _url(self, form: str, at: str) -> str:
        return form.format(repo=self._repo.full_name, at=quote(at))

    def _asset_url(self, tag: str, name: str) -> str:
        return f"{self._repo.url}/releases/download/{quote(tag)}/{quote(name)}"


def _anchor(url: str, text: str) -> str:
    return f'<li><a href="{url}">{html.escape(text)}</a></li>'
