"""What the stubs share. They use only the standard library, and report what they do as one JSON event a line."""

import glob
import itertools
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

TASK = json.loads(sys.argv[1])
NAME: str = TASK["name"]
IS_NPM: bool = TASK["ecosystem"] == "npm"

# The file that gives a project's package manager away, with its commands to add and to remove.
_CLIENTS = {
    "npm": [
        ("pnpm-workspace.yaml", "pnpm add -w", "pnpm remove -w"),
        ("pnpm-lock.yaml", "pnpm add", "pnpm remove"),
        ("yarn.lock", "yarn add", "yarn remove"),
        ("bun.lock", "bun add", "bun remove"),
        (".", "npm install", "npm uninstall"),
    ],
    "pypi": [
        ("uv.lock", "uv add", "uv remove"),
        ("poetry.lock", "poetry add", "poetry remove"),
        (".", "pip install", "pip uninstall -y"),
    ],
}
_, _ADD, _REMOVE = next(client for client in _CLIENTS[TASK["ecosystem"]] if os.path.exists(client[0]))
_PNP_READ = (
    "const [name, doc] = process.argv.slice(1), folder = require('pnpapi').resolveToUnqualified(name, "
    "process.cwd() + '/');"
    "process.stdout.write(require('fs').readFileSync(folder + '/' + doc))"
)
_ids = itertools.count(1)


def _emit(**event: object) -> None:
    print(json.dumps(event), flush=True)


def say(text: str) -> None:
    _emit(type="message", text=text)


def shell(command: str) -> tuple[bool, str]:
    """Whether it succeeded, and its output."""
    id = str(next(_ids))
    _emit(type="call", id=id, tool="shell", arguments={"command": command})
    # Through a file, so that a server which the command leaves running holds nothing up.
    with open(
        Path(os.environ["TMPDIR"], f"output-{os.getpid()}-{id}"), "w+", encoding="utf-8", errors="replace"
    ) as log:
        argv = [shutil.which("bash") or "/bin/sh", "-ec", command]
        code = subprocess.run(argv, stdin=subprocess.DEVNULL, stdout=log, stderr=log, check=False).returncode
        log.seek(0)
        output = log.read()
    _emit(type="result", id=id, output=output[-1_000_000:], exit_code=code)
    return code == 0, output.strip()


def package_folder() -> Path:
    """The folder that the docs' paths start from."""
    return Path("node_modules", NAME) if IS_NPM else next(Path(".venv/lib").glob("*/site-packages"))


def declare() -> None:
    if IS_NPM:
        manifest = Path("package.json")
        content = json.loads(manifest.read_text("utf-8-sig")) if manifest.exists() else {}
        content.setdefault("dependencies", {})[NAME] = f"^{TASK['version']}"
        manifest.write_text(json.dumps(content, indent=2) + "\n")
    else:
        with open("requirements.txt", "a") as requirements:
            requirements.write(f"\n{NAME}\n")


def install() -> bool:
    # Without these, a project that has an older version would keep it.
    if IS_NPM:
        wanted = f"{NAME}@latest" if package_folder().exists() else NAME
    else:
        has_older = any(package_folder().glob(f"{re.sub(r'[-_.]+', '_', NAME).lower()}-*.dist-info"))
        wanted = f"--upgrade {NAME}" if has_older and not _ADD.startswith("poetry") else NAME
    worked, output = shell(f"{_ADD} {wanted}")
    if not worked:
        say(f"I could not install {NAME}:\n{output}")
    elif TASK["must_declare"] and _ADD.startswith("pip"):
        declare()
    return worked


def uninstall() -> None:
    shell(f"{_REMOVE} {NAME}")


def read_docs() -> list[str]:
    texts = []
    for doc in TASK["docs"]:
        if os.path.exists(".pnp.cjs"):
            texts.append(shell(f"yarn node -e {shlex.quote(_PNP_READ)} {NAME} {shlex.quote(doc)}")[1])
            continue
        folder = package_folder()
        for name in [doc] if (folder / doc).exists() else sorted(glob.glob(doc, root_dir=folder, recursive=True)):
            id = str(next(_ids))
            _emit(type="call", id=id, tool="read", arguments={"file_path": str(folder / name)})
            texts.append((folder / name).read_text("utf-8-sig", "replace"))
            _emit(type="result", id=id, output=texts[-1], exit_code=0)
    return texts
