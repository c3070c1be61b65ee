"""The releases that the user's npm registry has."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from field_test.config.package import Package
from field_test.ecosystems.manifests import table
from field_test.ecosystems.npm.archive import checksums
from field_test.ecosystems.protocol import RunCommand
from field_test.net.fetch import Fetcher, UpstreamFault
from field_test.net.upstream import Upstream


def packument_url(upstream: Upstream, name: str) -> str:
    """The address of a package's document, at the registry of its scope."""
    if not upstream.indexes:
        raise UpstreamFault("npm is not on PATH, so no registry is known")
    base = upstream.scopes.get(name.partition("/")[0], upstream.indexes[0])
    return f"{base.rstrip('/')}/{name.replace('/', '%2f')}"


def packument(fetcher: Fetcher, name: str, *, patient: bool = True) -> dict[str, Any] | None:
    """The document that lists a package's versions, or None if the registry has no such package."""
    url = packument_url(fetcher.upstream, name)
    page = fetcher.page(url, "application/json", patient=patient)
    if page is None:
        return None
    with suppress(ValueError):
        document = page.json()
        if isinstance(document, dict):
            return document
    raise UpstreamFault(f"{url} did not answer with a package document")


def versions(name: str, upstream: Upstream) -> tuple[list[str], str | None]:
    """Every published version, and the one that is tagged latest."""
    document = packument(Fetcher(upstream), name)
    return list(table(document, "versions")), table(document, "dist-tags").get("latest")


def download(package: Package, version: str, upstream: Upstream, out_dir: Path, run: RunCommand) -> Path:
    """Fetch one release, and hold it against the checksum that the registry lists."""
    fetcher = Fetcher(upstream)
    dist = table(packument(fetcher, package.name), "versions", version, "dist")
    archive = out_dir / f"{package.name.lstrip('@').replace('/', '-')}-{version}.tgz"
    with archive.open("wb") as file:
        file.writelines(fetcher.file(dist.get("tarball", "")))
    if "shasum" in dist and dist["shasum"] != checksums(archive)["shasum"]:
        raise UpstreamFault(f"{archive.name} does not match the checksum that the registry lists")
    return archive
