"""What a stopped or killed gate leaves in the temp folder, and what a resumed one does with it.

All of it is cleared, except the workspace of an agent that had finished and was not yet graded. That holds the
agent's HOME and is not redacted, so it waits beside the scratch folder, private to the user, and never in the results.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

from field_test.attempt import checkpoint
from field_test.attempt.checkpoint import Checkpoint
from field_test.attempt.grade_later import grade_later
from field_test.attempt.save import MOST_LISTED
from field_test.plan.plan import Plan
from field_test.plan.task import Task
from field_test.runner.preflight import Prepared
from field_test.runner.session import Session
from field_test.sandbox.descendants import end_leftovers
from field_test.sandbox.workspace import Workspace, is_abandoned, remove
from field_test.store import runs

SCRATCH_NOTE = ".scratch"  # in the folder of a run under way: where its scratch folder is
_OUR_FOLDER = re.compile(r"[0-9a-f]{8}")


def set_aside_ungraded(folder: Path) -> None:
    """Move the workspaces that wait for their checks out of the scratch folder, before that is removed."""
    for waiting in checkpoint.in_run(folder):
        aside = _place_aside(waiting)
        if aside:
            with runs.folder_lock(folder / waiting.card.folder), suppress(OSError):
                Path(waiting.card.variables["workspace"]).rename(aside)


def clear_after_kill(folder: Path) -> None:
    """End the processes, and remove the temporary files, that a killed gate has left behind of this run."""
    with suppress(OSError, ValueError):
        scratch = Path((folder / SCRATCH_NOTE).read_text())
        if _OUR_FOLDER.fullmatch(scratch.name) and is_abandoned(scratch):
            _wait_for_workers(folder)
            end_leftovers(scratch)
            set_aside_ungraded(folder)
            remove(scratch)


def _wait_for_workers(folder: Path) -> None:
    """Let each worker of a killed gate stop its own attempt. It would take a kill from here for its agent's crash."""
    for attempt in folder.glob("*/round-*/"):
        with runs.folder_lock(attempt):
            pass


def clear_all(folder: Path) -> None:
    """Remove all that is left of a run that will not be resumed."""
    clear_after_kill(folder)
    for waiting in checkpoint.in_run(folder):
        left = _left_by(waiting)
        if left:
            remove(left.root)


def grade_ungraded(session: Session, folder: Path, plan: Plan, prepared: Prepared) -> None:
    """Run the command checks that a stop had cut off. No agent is launched."""
    cells = {cell.planned.id: cell for cell in plan.cells}
    for waiting in checkpoint.in_run(folder):
        key = waiting.card.key
        left = _left_by(waiting)
        if left is None:
            session.progress.step(f"{waiting.card.folder} cannot be graded: its workspace is not on this machine")
            checkpoint.discard(folder / waiting.card.folder)
            continue
        why_not = _why_not_later(waiting, cells[key.cell].task)
        if why_not:
            session.progress.step(f"{waiting.card.folder} cannot be graded: {why_not}")
            checkpoint.discard(folder / waiting.card.folder)
        else:
            session.progress.step(f"grading {waiting.card.folder}, whose agent had finished")
            job = prepared.job(folder, cells[key.cell], key.round, key.attempt, plan.flags.keep, is_new=False)
            session.call(grade_later, job, waiting, left)
        remove(left.root)


def _why_not_later(waiting: Checkpoint, task: Task) -> str | None:
    if len(waiting.card.not_kept) >= MOST_LISTED:  # what a half-run check added could not be told from the rest
        return "too much of its project was not kept"
    if task.services:
        return "its services have ended"
    if task.asks_a_model:
        return "its judge needs to know that the replies are whole"
    return None


def _place_aside(waiting: Checkpoint) -> Path | None:
    """Return where a workspace waits. A run may have come from anywhere, so its path must look like one of ours."""
    workspace = Path(waiting.card.variables["workspace"])
    scratch = workspace.parent
    if not (_OUR_FOLDER.fullmatch(scratch.name) and _OUR_FOLDER.fullmatch(workspace.name)):
        return None
    return scratch.with_name(f"{scratch.name}-{workspace.name}")


def _left_by(waiting: Checkpoint) -> Workspace | None:
    aside = _place_aside(waiting)
    if aside is None:
        return None
    left = Workspace(aside)
    for folder in (left.root, left.project, left.home):
        if folder.is_symlink() or not folder.is_dir() or folder.stat().st_uid != os.getuid():
            return None
    return left
