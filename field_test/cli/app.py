"""The table of commands. A command's file imports what it needs only once it runs, so that --help is quick."""

import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import field_test
from field_test.cli import (
    check,
    clean,
    compare,
    demo,
    doctor,
    drill,
    init,
    lint,
    merge,
    report,
    rerun,
    rescore,
    run,
    schema,
    selftest,
    show,
    suggest,
)

_GROUPS: dict[str, list[Any]] = {
    "Gate a release": [check.check, init.init, selftest.selftest, run.run, rerun.rerun],
    "Read stored runs": [show.show, report.report, compare.compare, rescore.rescore, merge.merge, clean.clean],
    "Find what to fix": [suggest.suggest, drill.drill, lint.lint],
    "Get set up": [demo.demo, doctor.doctor, schema.schema],
}


class _Grouped(TyperGroup):
    """Lists the commands in --help under the titles of their groups."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, commands in _GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{command.__name__:8}", command.__doc__ or "") for command in commands])


app = typer.Typer(
    cls=_Grouped, add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
)
_exit_codes: list[int] = []


def _version(wanted: bool) -> None:
    if wanted:
        print(f"field-test {field_test.__version__}")
        raise typer.Exit


@app.callback(result_callback=lambda code, **options: _exit_codes.append(code))
def root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Can a coding agent set your package up from the docs it ships?

    Exit codes: 0 pass, 1 fail, 2 inconclusive. 2 never means that the docs are fine.
    """


def dispatch() -> int:
    """Parse the arguments, run their command and return its exit code.

    Any other way out but --help or --version is 2: the parser's own 1 would read as a verdict.
    """
    arguments = sys.argv[1:]
    for command in _commands_needed(arguments):
        app.command()(command)
    try:
        typer.main.get_command(app).main(arguments, prog_name="field-test")
    except SystemExit as leaving:
        if leaving.code or not arguments:
            return 2
    if not _exit_codes:
        return 0
    return _exit_codes[-1]


def _commands_needed(arguments: list[str]) -> list[Any]:
    """The commands whose parsers these arguments need. Building them all takes longer than most commands do."""
    if arguments in (["--help"], ["--version"]):
        return []
    commands = [command for group in _GROUPS.values() for command in group]
    for command in commands:
        if arguments[:1] == [command.__name__]:
            return [command]
    return commands  # so that a mistyped name gets a suggestion
