"""What the user's Python indexes hold of one project."""

import html.parser
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from packaging.utils import canonicalize_name, parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from field_test.services.fetch import Fetcher, UpstreamFault

SIMPLE_JSON = "application/vnd.pypi.simple.v1+json"


@dataclass(frozen=True)
class Link:
    url: str
    filename: str
    sha256: str | None = None
    requires_python: str | None = None
    yanked: bool = False
    has_metadata: bool = False
    uploaded: str | None = None

    @property
    def release(self) -> tuple[str, Version] | None:
        with suppress(ValueError):
            parse = parse_wheel_filename if self.filename.endswith(".whl") else parse_sdist_filename
            name, version, *_ = parse(self.filename)
            return name, version
        return None


def local_path(url: str) -> Path | None:
    return Path(unquote(urlsplit(url).path)) if url.startswith("file:") else None


class _Anchors(html.parser.HTMLParser):
    def __init__(self, base: str, page: str) -> None:
        super().__init__()
        self._base = base
        self.links: list[Link] = []
        self.feed(page)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        found = dict(attrs)
        if tag == "a" and (href := found.get("href")):
            url, fragment = urldefrag(urljoin(self._base, href))
            self.links.append(
                Link(
                    url,
                    unquote(urlsplit(url).path.rpartition("/")[2]),
                    fragment.removeprefix("sha256=") if fragment.startswith("sha256=") else None,
                    found.get("data-requires-python"),
                    "data-yanked" in found,
                    "data-core-metadata" in found,
                    found.get("data-upload-time"),
                )
            )


def _links(fetcher: Fetcher, url: str, patient: bool) -> list[Link]:
    if path := local_path(url):
        page_file = path / "index.html" if path.is_dir() else path
        if page_file.suffix == ".html" and page_file.is_file():
            return _Anchors(page_file.as_uri(), page_file.read_text(errors="replace")).links
        return [Link((path / name).as_uri(), name) for name in os.listdir(path)] if path.is_dir() else []
    if (page := fetcher.page(url, f"{SIMPLE_JSON}, text/html;q=0.1", patient=patient)) is None:
        return []
    base = str(page.url)
    if "json" not in page.headers.get("Content-Type", ""):
        links = _Anchors(base, page.text).links
    else:
        links = [
            Link(
                urldefrag(urljoin(base, file["url"])).url,
                file["filename"],
                file.get("hashes", {}).get("sha256"),
                file.get("requires-python"),
                bool(file.get("yanked")),
                bool(file.get("core-metadata")),
                file.get("upload-time"),
            )
            for file in page.json()["files"]
        ]
    return [link for link in links if not local_path(link.url)]  # a remote page cannot name this machine's files


def listing(fetcher: Fetcher, project: str, partial: list[str], *, patient: bool = True) -> list[Link]:
    """Every index and find-links place together, as pip has them. One that fails while another answers is `partial`."""
    name = canonicalize_name(project)
    upstream = fetcher.upstream
    found: dict[str, Link] = {}
    failed: dict[str, UpstreamFault] = {}
    for url in (*(f"{index.rstrip('/')}/{name}/" for index in upstream.indexes), *upstream.links):
        try:
            for link in _links(fetcher, url, patient):
                if (release := link.release) and release[0] == name:
                    found.setdefault(link.filename, link)
        except UpstreamFault as fault:
            failed[url] = fault
    for url, problem in failed.items():
        if not found:
            raise problem
        fetcher.forget(url)
        partial.append(str(problem))
    return list(found.values())
