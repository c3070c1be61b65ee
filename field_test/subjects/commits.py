"""`source = "git:REF"`: a folder as it was in a commit."""

import tempfile
from pathlib import Path

from field_test.config.sources import Source
from field_test.errors import GateError
from field_test.sandbox.process import run_on_host
from field_test.text import last_lines

# Inside a git hook, variables such as GIT_INDEX_FILE would make the checkout write to the user's own repository.
_GIT = 'unset $(git rev-parse --local-env-vars); exec git "$@"'


def check_out(folder: Path, source: Source, scratch: Path) -> Path:
    """Return a folder's place in a clean checkout of a commit. It is a clone, as versions may come from tags."""

    def git(cwd: Path, *arguments: str) -> str:
        answer = run_on_host(["sh", "-c", _GIT, "git", *arguments], cwd)
        if answer.exit_code != 0:
            raise GateError(f"source '{source.text}': {last_lines(answer.err, 2) or 'there is no such commit'}")
        return answer.out.strip()

    existing = next(path for path in (folder, *folder.parents) if path.is_dir())
    top = git(existing, "rev-parse", "--show-toplevel")
    inside = git(existing, "rev-parse", "--show-prefix") / folder.relative_to(existing)
    commit = git(existing, "rev-parse", "--verify", "--quiet", f"{source.ref}^{{commit}}")
    checkout = Path(tempfile.mkdtemp(prefix="build-", dir=scratch))
    git(checkout, "clone", "--quiet", "--shared", "--no-checkout", top, ".")
    git(checkout, "-c", "core.hooksPath=/dev/null", "checkout", "--quiet", "--detach", commit)
    if not (checkout / inside).is_dir():
        raise GateError(f"source '{source.text}': that commit has no folder {inside}")
    return checkout / inside
