"""What an attempt leaves behind, made by hand: real folders, and checks to judge them with."""

import tomllib
from dataclasses import replace

from field_test import checks
from field_test.checks.check import CheckContext
from field_test.config.files import ConfigFile
from field_test.config.model import CheckTable, Config
from field_test.records.request import ApiRequest
from field_test.records.trace import TraceRules
from field_test.records.trajectory import Trajectory
from field_test.sandbox.contents import contents_of, untouched_in
from field_test.sandbox.template import Baseline
from field_test.sandbox.tree import Tree
from field_test.store.redaction import Redactor

TOKEN = "7c9e6679-7425-40de-944b-e07fc1f90ae7"
API_URL = "http://127.0.0.1:4000"


def parse_check(keys, folder, **config):
    """Read a check, given as the inside of a TOML inline table, as the gate reads it from a config."""
    table = CheckTable.model_validate(tomllib.loads(f'check = {{name = "c", {keys}}}')["check"])
    package = {"name": "widget", "ecosystem": "npm", "docs": "GUIDE.md"}
    whole = Config.model_validate({"package": package, "api": {"env": "URL"}, **config})
    return checks.parse([table], ConfigFile(folder / "field-test.toml", whole))[0]


def write_files(folder, files):
    folder.mkdir(exist_ok=True)
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)


def request(method="POST", path="/sites", query="", headers=None, body=""):
    return ApiRequest(time="", method=method, path=path, query=query, headers=headers or {}, body=body, status=200)


def trajectory(calls=(), reply=""):
    """Each call is a shell line that worked, or a line and the error with which it failed."""
    steps = []
    for number, call in enumerate(calls, start=1):
        command, error = (call, "") if isinstance(call, str) else call
        tool_call = {"tool_call_id": "c", "function_name": "Bash", "arguments": {"command": command}}
        result = {"source_call_id": "c", "content": error, "extra": {"failed": bool(error)}}
        steps.append(
            {"step_id": number, "source": "agent", "tool_calls": [tool_call], "observation": {"results": [result]}}
        )
    steps.append({"step_id": len(steps) + 1, "source": "agent", "message": reply})
    return Trajectory.model_validate({"agent": {"name": "by hand", "version": "1"}, "steps": steps})


class Evidence:
    """A project before and after an agent's work."""

    def __init__(self, folder, after=None, before=None, *, requests=(), reply="", calls=(), shell=None):
        self.folder = folder.resolve()
        self.project = self.folder / "project"
        self.fixture = self.folder / "fixture"
        write_files(self.project, after or {})
        write_files(self.fixture, before or {})
        variables = {"token": TOKEN, "api_url": API_URL, "project_dir": str(self.project)}
        self.context = CheckContext(
            project=Tree(self.project),
            baseline=Baseline(Tree(self.fixture), variables, variables, frozenset()),
            variables={**variables, "config_dir": str(self.folder)},
            requests=requests,
            replies=lambda: [reply],
            replies_are_whole=True,
            trajectory=trajectory(calls, reply),
            trace_rules=TraceRules(),
            shell=shell,
            redactor=Redactor({}),
        )

    def judge(self, keys):
        """Judge the folders as they are now: a test may have changed them since they were written."""
        untouched = untouched_in(Tree(self.project), contents_of(Tree(self.fixture)))
        baseline = replace(self.context.baseline, untouched=untouched)
        return parse_check(keys, self.folder).run(replace(self.context, baseline=baseline))

    def verdicts(self, keys):
        """The check's verdict and its negation's, such as "pass fail"."""
        return f"{_verdict(self.judge(keys))} {_verdict(self.judge(f'{keys}, negate = true'))}"


def _verdict(result):
    if result.broken:
        return "broken"
    return "pass" if result.passed else "fail"
