"""Holding a published version against the one that was gated."""

import difflib
from collections.abc import Mapping

from field_test.errors import BuildFault, GateError
from field_test.text import clip, decode

_LONGEST_DIFF = 20_000


class NotPublished(GateError):
    """The version is not published, or cannot be had yet."""


class NotDeployed(BuildFault):
    """The published docs are not the gated ones. Where there are no versions, that may only be a matter of time."""


def require_same_docs(gated: Mapping[str, bytes], published: Mapping[str, bytes]) -> None:
    """Raise `BuildFault`, with a diff, unless the published docs are the gated ones byte for byte."""
    lines: list[str] = []
    for path in sorted(gated.keys() | published.keys()):
        if path not in published:
            lines.append(f"{path} is missing from the published release")
        if gated.get(path) != published.get(path):
            lines += _diff(path, gated.get(path, b""), published.get(path, b""))
    if lines:
        diff = clip("\n".join(lines), _LONGEST_DIFF)
        raise BuildFault("docs-differ", f"the published docs are not those that were gated\n{diff}")


def _diff(path: str, gated: bytes, published: bytes) -> list[str]:
    old = decode(gated).splitlines()
    new = decode(published).splitlines()
    if old == new:
        return [f"{path} differs in its line endings or its encoding alone"]
    return list(difflib.unified_diff(old, new, f"gated/{path}", f"published/{path}", lineterm=""))
