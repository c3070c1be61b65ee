"""A large project as an overlay on its template, which copies a file only once it is written to."""

import ctypes
import os
import re
import sys
from functools import cache
from pathlib import Path

_NEW_MOUNT_NAMESPACE = 0x20000
_RECURSIVE_SLAVE = 0x4000 | 0x80000
_DETACH = 2


@cache
def _has_own_mounts(pid: int) -> bool:
    """So that no other process sees these mounts, and none outlasts a killed worker."""
    libc = ctypes.CDLL(None)
    return bool(libc.unshare(_NEW_MOUNT_NAMESPACE) == 0 and libc.mount(None, b"/", None, _RECURSIVE_SLAVE, None) == 0)


def mount(template: Path, project: Path) -> bool:
    """False where it cannot be had. Only a worker may call this.

    It takes root. An overlay without privilege cannot redirect folders, so renaming one of the template's would
    fail, and the package would take the blame.
    """
    if sys.platform != "linux" or os.geteuid() != 0 or re.search(r"[,:\\]", str(project.parent)):
        return False
    if not _has_own_mounts(os.getpid()):
        return False
    changes, work = project.with_name(".changes"), project.with_name(".work")
    changes.mkdir()
    work.mkdir()
    # Volatile, or unmounting would wait for the whole disk to be synced.
    options = f"lowerdir={template},upperdir={changes},workdir={work},redirect_dir=on,volatile"
    return bool(ctypes.CDLL(None).mount(b"overlay", os.fsencode(project), b"overlay", 0, os.fsencode(options)) == 0)


def unmount(project: Path) -> None:
    ctypes.CDLL(None).umount2(os.fsencode(project), _DETACH)
