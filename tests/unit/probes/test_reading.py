"""What is read from a sample, and from the words around it."""

import pytest

from field_test.probes import javascript, python
from field_test.probes.guide import read_guide
from field_test.probes.npm import NpmInstall
from field_test.probes.pypi import PypiInstall
from field_test.reading.samples import names_extra


def taken(language, text):
    return [(one.module, one.names, one.is_certain) for one in language.read(text, {}).imports]


@pytest.mark.parametrize(
    ("text", "imports"),
    [
        ('import tide, { count as n } from "tide"; n(tide)', [("tide", ("default", "count"), True)]),
        ('const { count: n } = require("tide")', [("tide", ("count",), True)]),
        ('const { count } = await import("tide")', [("tide", ("count",), True)]),
        ('import type { View } from "tide"', []),
        ('import { View, count } from "tide"; const v: View = count()', [("tide", ("count",), True)]),
        ('import * as t from "tide"; t.count()', [("tide", (), True), ("tide", (".count",), False)]),
        ('import { count } from "tide";\ncount(... , {', [("tide", ("count",), False)]),
        ('// import { count } from "tide"', []),
    ],
)
def test_a_javascript_sample_gives_its_imports(text, imports):
    assert taken(javascript, text) == imports


@pytest.mark.parametrize(
    ("text", "imports"),
    [
        (">>> from tide import count\n>>> count()\n3", [("tide", ("count",), True)]),
        ("import tide as t\nt.count()", [("tide", (), True), ("tide", ("count",), False)]),
        ("try:\n    import tide.fast\nexcept ImportError:\n    pass", [("tide.fast", (), False)]),
        ("from tide import count\ncount(<yours>)", [("tide", ("count",), False)]),
        ("from .tide import count", []),
    ],
)
def test_a_python_sample_gives_its_imports(text, imports):
    assert taken(python, text) == imports


@pytest.mark.parametrize(("docs", "is_named"), [("pip install 'tide[all,cli]'", True), ("the [cli](cli.md)", False)])
def test_an_extra_is_named_in_brackets_that_are_no_link(docs, is_named):
    assert names_extra(docs, "cli") is is_named


@pytest.mark.parametrize(("other", "is_a_plugin"), [("Tide_Redis", True), ("tidewater", False), ("tide", False)])
def test_a_plugin_is_known_by_the_packages_name_before_its_own(other, is_a_plugin):
    guide = read_guide({"README.md": f"```sh\npip install {other}\n```\n"}, PypiInstall("tide", "/", (), {}, ()))
    assert guide.installs_a_plugin_of("tide") is is_a_plugin


def test_the_packages_own_install_does_not_give_a_module_that_is_in_its_name():
    package = NpmInstall("tide-cli", "/", (), {}, ())
    guide = read_guide({"README.md": "```sh\nnpm install tide-cli react\n```\n"}, package)
    assert [guide.has_installed(module, besides="tide-cli") for module in ("tide", "react")] == [False, True]
