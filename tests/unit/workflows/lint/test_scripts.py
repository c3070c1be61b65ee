"""What runs unasked, and which words of the docs disclose it."""

import json

import pytest

from field_test.workflows.lint.docs import read_docs
from field_test.workflows.lint.scripts import check_scripts
from tests.support.linting import shipped


def found(doc, files, ecosystem="npm"):
    build = shipped({**files, "GUIDE.md": doc}, ecosystem=ecosystem)
    return [finding.subject for finding in check_scripts(build, read_docs(build.docs))]


@pytest.mark.parametrize(
    ("doc", "expected"),
    [
        ("Run npm install.", ["install", "postinstall"]),
        ("It has no install scripts.", ["install", "postinstall"]),
        ("A post-install script fetches the binary.", ["install"]),
        ("Installing runs `scripts/get.js`.", ["postinstall"]),
        ("Its install scripts fetch the binary.", []),
    ],
)
def test_what_discloses_an_install_script(doc, expected):
    scripts = {"install": "node scripts/get.js", "postinstall": "true", "prepare": "tsc", "test": "true"}
    assert found(doc, {"package.json": json.dumps({"scripts": scripts})}) == expected


def test_a_binding_gyp_is_built_on_install():
    assert found("Nothing.", {"binding.gyp": "{}"}) == ["binding.gyp"]


def test_only_files_that_run_code_at_pythons_start_count():
    files = {"runs.pth": "import os", "paths.pth": "src", "data/model.pth": "import os", "sitecustomize.py": ""}
    assert found("Nothing.", files, "pypi") == ["runs.pth", "sitecustomize.py"]


def test_a_binding_gyp_that_the_manifest_turns_off_runs_nothing():
    assert found("Nothing.", {"binding.gyp": "{}", "package.json": '{"gypfile": false}'}) == []
