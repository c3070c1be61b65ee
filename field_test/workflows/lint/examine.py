"""The lint with no model. It runs in a worker, and the package's own code runs only under the sandbox."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass

from field_test import limits
from field_test.errors import GateError
from field_test.gate.prepare import TIMEOUT
from field_test.gate.stage import Site, Stage
from field_test.packages.build import Build
from field_test.packages.evidence import Inspector
from field_test.records.lint import Finding
from field_test.sandbox.process import Captured
from field_test.sandbox.template import Template
from field_test.sandbox.workspace import new_workspace
from field_test.text import last_lines, plural, suggestion
from field_test.workflows.lint.commands import check_commands
from field_test.workflows.lint.docs import read_docs
from field_test.workflows.lint.help_tree import HELP_SECONDS, HelpTree
from field_test.workflows.lint.hosts import check_hosts
from field_test.workflows.lint.scripts import check_scripts
from field_test.workflows.lint.shipped import Program, Shipped, language, read_shipped

# Wide and plain, so that no flag is wrapped, cut short, coloured or paged.
_PLAIN = {"COLUMNS": "200", "NO_COLOR": "1", "TERM": "dumb", "PAGER": "cat", "NO_UPDATE_NOTIFIER": "1"}


@dataclass(frozen=True)
class Examined:
    shipped: Shipped
    findings: tuple[Finding, ...]
    pages: Mapping[str, str]  # each help page, by its path in the lint's folder
    unchecked: tuple[str, ...]
    warnings: tuple[str, ...]


def examine(site: Site, project: Template, build: Build) -> Examined:
    with Stage(site, new_workspace(site.scratch), build.releases, site.file.config.env) as stage:
        stage.fill_from(project)
        shipped = _install(stage, build)
        docs = read_docs(shipped.docs)

        def ask(program: Program, words: tuple[str, ...]) -> Captured:
            command = shlex.join([str(stage.workspace.project / program.path), *words])
            return stage.shell(command, HELP_SECONDS, env=_PLAIN)

        tree = HelpTree(ask)
        findings = check_commands(shipped, docs, _chosen(site, shipped), tree)
    findings += [*check_scripts(shipped, docs), *check_hosts(shipped, docs)]
    too_large = [path for path in shipped.too_large if language(path)]
    unchecked = [f"{path} is over the limit of {limits.size(limits.CHECKED_FILE)}" for path in too_large]
    unread = [*shipped.compiled, *(path for path in shipped.too_large if path not in too_large)]
    warnings = [
        f"no hosts were looked for in {plural(len(unread), 'binary file')}, such as {one}" for one in unread[:1]
    ]
    findings.sort(key=lambda finding: (finding.file, finding.line, finding.subject))
    return Examined(shipped, tuple(findings), tree.pages, (*tree.unchecked, *unchecked), tuple(warnings))


def _install(stage: Stage, build: Build) -> Shipped:
    file, what = stage.site.file, f"{build.release.name} {build.release.version}"
    output = stage.shell(stage.ecosystem.trial_command(build.release), TIMEOUT)
    if output.exit_code != 0:
        raise GateError(f"{what} could not be installed, so it cannot be linted:\n{last_lines(output.both, 15)}")
    look = Inspector(file.config.package, build, stage.workspace.tree).look()
    if not look.install or not look.install.files or look.install.version != build.release.version:
        raise GateError(f"after an install of {what}, the package is {look.evidence.detail}")
    return read_shipped(file, build, look.install.files, stage.workspace.tree)


def _chosen(site: Site, shipped: Shipped) -> list[Program]:
    wanted, known = site.file.config.lint.programs, [program.name for program in shipped.programs]
    for name in wanted or ():
        if name not in known:
            raise site.file.error(f"lint.programs: the package installs no '{name}'. {suggestion(name, known)}")
    return [program for program in shipped.programs if wanted is None or program.name in wanted]
