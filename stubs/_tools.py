"""How a stub gets a package that is installed globally, or only run."""

import shutil
from pathlib import Path
from typing import Any, NamedTuple


class Tool(NamedTuple):
    """One client's commands, and where it unpacks: a glob, from HOME."""

    add: str
    remove: str
    unpacked_in: str

    def folder(self) -> Path:
        """The folder that the docs' paths start from or, before any install, one where they could."""
        home = Path.home()
        return next(home.glob(self.unpacked_in), home / self.unpacked_in.replace("*", "0"))


_SITE = "lib/*/site-packages"
_TOOLS = {
    ("npm", "global"): Tool("npm install -g NAME", "npm uninstall -g NAME", ".local/lib/node_modules/NAME"),
    ("npm", "run"): Tool("npx --yes --package NAME --call true", "rm -r ~/.npm/_npx", ".npm/_npx/*/node_modules/NAME"),
    ("uv", "global"): Tool("uv tool install NAME", "uv tool uninstall NAME", f".local/share/uv/tools/*/{_SITE}"),
    ("uv", "run"): Tool("uv tool run --from NAME python -V", "uv cache clean", f".cache/uv/archive-v*/*/{_SITE}"),
    ("pipx", "global"): Tool("pipx install NAME", "pipx uninstall NAME", f".local/share/pipx/venvs/*/{_SITE}"),
    ("pipx", "run"): Tool(
        "PIPX_DEFAULT_BACKEND=pip pipx run --spec NAME python -V",
        "rm -r ~/.local/share/pipx/.cache",
        f".local/share/pipx/.cache/*/{_SITE}",
    ),
}


def tool_for(task: dict[str, Any]) -> Tool:
    """Choose the client for a task's place. Where Python has neither, pip fetches uv first, as a user would."""
    client = "npm"
    if task["ecosystem"] == "pypi":
        client = "pipx" if shutil.which("pipx") and not shutil.which("uv") else "uv"
    tool = Tool(*(text.replace("NAME", task["name"]) for text in _TOOLS[client, task["place"]]))
    if shutil.which(client):
        return tool
    return tool._replace(add=f"pip install uv\n{tool.add}")
