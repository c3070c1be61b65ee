"""How each Python client is told where to install from."""

import os
from collections.abc import Sequence

from field_test.net.upstream import Upstream
from field_test.sandbox.workspace import Workspace


def point(workspace: Workspace, upstream: Upstream, url: str | None, names: Sequence[str]) -> dict[str, str]:
    """The variables of an attempt, for the loopback registry at `url` or else for upstream."""
    indexes, links = upstream.indexes, upstream.links
    if url:
        indexes, links = (f"{url}/simple/",), ()
    first, others = "".join(indexes[:1]), " ".join(indexes[1:])
    return {
        "VIRTUAL_ENV": str(workspace.project / ".venv"),
        "PIP_CONFIG_FILE": os.devnull,  # turns off the machine-wide files too
        "PIP_INDEX_URL": first,
        "PIP_EXTRA_INDEX_URL": others,
        "PIP_FIND_LINKS": " ".join(links),
        "PIP_NO_INDEX": "" if indexes else "1",
        "PIP_TRUSTED_HOST": " ".join(upstream.unverified),
        "PIP_CERT": upstream.ca_file or "",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "UV_DEFAULT_INDEX": first,
        "UV_INDEX": " ".join(index for index in indexes[1:] if not index.startswith("file:")),
        "UV_FIND_LINKS": ",".join(links),
        "UV_LINK_MODE": "copy",  # the cache and the project are separate mounts, and uv would warn of it
        "POETRY_VIRTUALENVS_IN_PROJECT": "true",
    }
