"""Reading how a program's output ends. The traces are as Node 20 and Python 3.11 print them."""

import pytest

from field_test.reading.crashes import crash_in, leaves_a_question

CLI = "/app/node_modules/tide/cli.js"
MODULE = "/app/.venv/lib/python3.11/site-packages/tide/cli.py"
NODE_END = "\n\nNode.js v20.20.2\n"
DEFECT = f"{CLI}:3\na.b;\n  ^\n\nTypeError: a is undefined\n    at main ({CLI}:3:3){NODE_END}"
NO_MODULE = f"""node:internal/modules/cjs/loader:1210
  throw err;
  ^

Error: Cannot find module './lib/core.js'
Require stack:
- {CLI}
    at Module._resolveFilename (node:internal/modules/cjs/loader:1207:15)
    at Object.<anonymous> ({CLI}:3:1) {{
}}{NODE_END}"""
NO_PACKAGE = f"""Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'left' imported from {CLI}
    at packageResolve (node:internal/modules/esm/resolve:873:9){NODE_END}"""


def traceback(code, error):
    return f"""Traceback (most recent call last):
  File "/app/.venv/bin/tide", line 8, in <module>
    sys.exit(main())
  File "{MODULE}", line 3, in main
    {code}
  File "<frozen os>", line 679, in __getitem__
{error}
"""


@pytest.mark.parametrize(
    ("output", "file"),
    [(DEFECT, CLI), (NO_MODULE, CLI), (NO_PACKAGE, CLI), (traceback("up()", "ValueError: no"), MODULE)],
)
def test_a_crash_is_placed_in_the_innermost_file_that_is_not_the_runtimes(output, file):
    assert crash_in(output).file == file


@pytest.mark.parametrize("output", [DEFECT, traceback("up()", "ValueError: no")])
def test_a_crash_has_the_line_in_that_file(output):
    assert crash_in(output).line == 3


@pytest.mark.parametrize(
    ("code", "error", "may"),
    [
        ("key.strip()", "AttributeError: 'NoneType' object has no attribute 'strip'", True),
        ('raise TypeError("Pass a folder")', "TypeError: Pass a folder", True),
        ("key.strp()", "AttributeError: 'str' object has no attribute 'strp'", False),
        ("if optz: raise ValueError()", "NameError: name 'optz' is not defined", False),
        ("use(key)", "UnboundLocalError: cannot access local variable 'key'", True),
    ],
)
def test_a_crash_may_be_for_lack_of_a_value(code, error, may):
    assert crash_in(traceback(code, error)).may_lack_a_value is may


@pytest.mark.parametrize(
    ("output", "field", "wanted"),
    [
        (NO_MODULE, "missing_module", "./lib/core.js"),
        (NO_PACKAGE, "missing_module", "left"),
        (traceback("import left", "ModuleNotFoundError: No module named 'left'"), "missing_module", "left"),
        (traceback("open(a)", "FileNotFoundError: [Errno 2] No such file or directory: 'a'"), "missing_file", "a"),
        (traceback("os.environ[name]", "KeyError: 'SITE'"), "variables", ("SITE",)),
    ],
)
def test_what_it_lacked_is_named(output, field, wanted):
    assert getattr(crash_in(output), field) == wanted


@pytest.mark.parametrize("output", ["Error: no site here", f"Error: no site here\n    at main ({CLI}:3:3)\n"])
def test_an_error_that_the_program_caught_and_printed_is_no_crash(output):
    assert crash_in(output) is None


@pytest.mark.parametrize(
    ("output", "asks"),
    [("Name: ", True), ("Overwrite? [y/N]", True), ("? Name\nOperation cancelled\n", True), ("Done? Yes.\n", False)],
)
def test_a_last_word_may_be_a_question(output, asks):
    assert leaves_a_question(output) is asks


def test_a_script_that_python_cannot_compile_has_crashed_with_no_traceback():
    crash = crash_in('  File "/app/bot.py", line 2\n    def up(:\n           ^\nSyntaxError: invalid syntax\n')
    assert (crash.file, crash.line, crash.is_a_defect) == ("/app/bot.py", 2, True)
