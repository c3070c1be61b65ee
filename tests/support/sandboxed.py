"""Running a shell command in a sandbox as a worker does, with no gate around it."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

from field_test.config.files import load
from field_test.sandbox import descendants, environment, isolation
from field_test.sandbox.process import Captured, Command, ProcessResult
from field_test.sandbox.workspace import Workspace, new_workspace, scratch_folder

CONFIG = 'prompt = "Go."\n[package]\nname = "widget"\necosystem = "npm"\ndocs = "GUIDE.md"\n[sandbox]\n'


@dataclass
class Ran:
    result: ProcessResult
    out: str
    err: str
    workspace: Workspace


class Machine:
    """A user's HOME and a folder with a config. The process's own environment is made to point at them."""

    def __init__(self, root, path, monkeypatch):
        self.home, self.folder = root / "home", root / "my package"
        self.home.mkdir()
        self.folder.mkdir()
        monkeypatch.setenv("HOME", str(self.home))
        monkeypatch.setenv("PATH", path)
        monkeypatch.delenv("PYENV_ROOT", raising=False)

    def choose(self, mode, settings=""):
        (self.folder / "field-test.toml").write_text(CONFIG + settings)
        return isolation.choose(load(self.folder), mode, [])

    def run(self, script, mode, settings="", timeout=60, **options):
        """It runs in a process of its own, because a keeper ends every child that it has."""
        chosen = self.choose(mode, settings)
        forking = multiprocessing.get_context("fork")
        with scratch_folder() as scratch, ProcessPoolExecutor(1, forking, descendants.become_keeper) as pool:
            return pool.submit(_run, chosen, new_workspace(scratch), script, timeout, options).result()


def _run(chosen, workspace, script, timeout, options):
    env = environment.inherited([]) | environment.private(workspace)
    output = Captured()
    result = chosen.run(
        Command(["/bin/sh", "-c", script], workspace.project, env, timeout, **options), workspace, output
    )
    return Ran(result, output.out, output.err, workspace)
