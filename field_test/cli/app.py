"""The table of commands. A command's file imports what it needs only once it runs, so that --help is quick."""

import sys
from typing import Annotated

import typer

import field_test
from field_test.cli import demo, doctor, lint, run, selftest

app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
_exit_codes: list[int] = []

for command in (selftest.selftest, run.run, demo.demo, doctor.doctor, lint.lint):
    app.command()(command)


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
    """A command returns its exit code. Any other way out but --help is 2: the parser's 1 would read as a verdict."""
    try:
        typer.main.get_command(app).main(sys.argv[1:], prog_name="field-test")
    except SystemExit as leaving:
        if leaving.code or not sys.argv[1:]:
            return 2
    return _exit_codes[-1] if _exit_codes else 0
