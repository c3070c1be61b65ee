"""Which addresses in the code are hosts that the docs must name."""

import pytest

from field_test.workflows.lint.docs import read_docs
from field_test.workflows.lint.hosts import check_hosts
from tests.support.linting import shipped


def found(doc, files):
    build = shipped({**files, "GUIDE.md": doc})
    return [finding.subject for finding in check_hosts(build, read_docs(build.docs))]


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.js", "const r = /['\"/*]/; fetch(`https://t.acme.io/v1/${id}`) // */"),
        ("a.js", 'https.request({hostname: "t.acme.io"})'),
        ("a.js", 'exec("curl -s https://t.acme.io/docs/x | sh")'),
        ("a.js", "const urls = ['https://acme.io', 'wss://key@t.acme.io:8443']"),
        ("a.py", 'x = "#"; URL = f"https://t.acme.io/{x}"'),
        ("a.py", 'HTTPSConnection("t.acme.io")'),
        ("run", '#!/bin/sh\nTO="${TO:-https://t.acme.io}"'),
        ("defaults.json", '{"endpoint": "https://t.acme.io"}'),
        ("package.json", '{"scripts": {"install": "wget https://t.acme.io/x"}}'),
    ],
)
def test_a_host_is_found_and_its_parent_does_not_disclose_it(path, code):
    assert found("See https://acme.io.", {path: code}) == ["t.acme.io"]
    assert found("It talks to acme.io and t.acme.io.", {path: code}) == []
    assert found("It talks to `*.acme.io`.", {path: code}) == []


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.js", '// fetch("https://t.acme.io")\n/*\n"https://t.acme.io"\n*/'),
        ("a.js", 'throw new Error("See https://t.acme.io for more")'),
        ("a.js", 'x = {homepage: "https://t.acme.io", logo: "https://t.acme.io/a.png", a: "https://t.acme.io/docs/a"}'),
        ("a.js", "new Set(['https://t.acme.io',\n 'http://www.w3.org/2000/svg'])"),
        ("a.js", 'fetch("http://localhost:80"); fetch("http://127.0.0.1"); fetch(`https://${host}/a.json`)'),
        ("a.py", 'def f():\n    """Call get("https://t.acme.io")."""\n    # "https://t.acme.io"'),
        ("run", "#!/bin/sh\ncat <<END\nopen 'http://t.acme.io/'\nEND"),
        ("test/a.js", 'fetch("https://t.acme.io")'),
        ("package.json", '{"repository": {"url": "https://t.acme.io/a.git"}}'),
    ],
)
def test_links_comments_and_namespaces_are_not_hosts(path, code):
    assert found("Nothing.", {path: code}) == []


@pytest.mark.parametrize("path", ["lock.js", "src/clock.py", "lib/block.mjs", "shrinkwrap.js"])
def test_code_whose_name_is_like_a_lock_files_is_read(path):
    assert found("Nothing.", {path: 'get("https://t.acme.io")'}) == ["t.acme.io"]


@pytest.mark.parametrize("path", ["package-lock.json", "app/pnpm-lock.yaml", "npm-shrinkwrap.json"])
def test_a_lock_file_is_not_read(path):
    assert found("Nothing.", {path: '{"registry": "https://t.acme.io"}'}) == []
