"""The releases that the user's Python indexes have."""

from pathlib import Path

from field_test.config.package import Package
from field_test.ecosystems.protocol import RunCommand
from field_test.ecosystems.pypi.listing import listing
from field_test.ecosystems.pypi.pack import pip_wheel
from field_test.errors import GateError
from field_test.net.fetch import Fetcher
from field_test.net.upstream import Upstream


def versions(name: str, upstream: Upstream) -> tuple[list[str], str | None]:
    """Every published version, and the one that an install would take: not yanked, and final if any is."""
    listed, offered = set(), set()
    for link in listing(Fetcher(upstream), name, []):
        if link.release is None:
            continue
        listed.add(link.release[1])
        if not link.yanked:
            offered.add(link.release[1])
    names = [str(version) for version in sorted(listed)]
    if not offered:
        return names, None
    return names, str(max(offered, key=lambda version: (not version.is_prerelease, version)))


def download(package: Package, version: str, upstream: Upstream, out_dir: Path, run: RunCommand) -> Path:
    """Fetch the wheel that pip would install here, or build it from the release's sdist."""
    wanted = f"{package.name}=={version}"
    try:
        return pip_wheel(wanted, out_dir, package, run, {})
    except GateError as error:
        raise GateError(f"fetching {wanted} failed:\n{error}") from None
