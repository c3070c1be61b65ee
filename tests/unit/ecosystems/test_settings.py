"""Learning the user's registries and credentials."""

import pytest

from field_test.ecosystems.npm import npmrc
from field_test.ecosystems.npm import settings as npm_settings
from field_test.ecosystems.pypi import settings as pypi_settings
from field_test.ecosystems.pypi import uv_settings
from field_test.net.fetch import proxy_for
from field_test.net.upstream import Upstream, basic
from tests.support.folders import write_files

PUBLIC, CORP = "https://public.example/simple", "https://corp.example/simple"
REGISTRY = "https://npm.example/"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a=1 ; why\nb = 2 # why", {"a": "1", "b": "2"}),
        ('a="x # y"\nb=x\\#y\nc=ab==', {"a": "x # y", "b": "x#y", "c": "ab=="}),
        ("//${HOST}/:_authToken=${TOKEN}", {"//npm.example/:_authToken": "t0"}),
        ("a=${UNSET}\nb=${UNSET?}\nc=\\${TOKEN}", {"a": "${UNSET}", "b": "", "c": "${TOKEN}"}),
        ("proxy=null\nhttps-proxy=false", {"proxy": "", "https-proxy": ""}),
        ("a=\nb=2\n; c=3\n[section]\nd=4", {"a": "", "b": "2"}),
    ],
)
def test_an_npmrc_is_read_as_npm_reads_it(text, expected):
    assert npmrc.parse(text, {"HOST": "npm.example", "TOKEN": "t0"}) == expected


@pytest.mark.parametrize(
    ("written", "header"),
    [
        ({"//npm.example/:_authToken": "t", "//npm.example/:_auth": "x"}, "Bearer t"),
        ({"//npm.example/:_auth": "dTpw"}, basic("u", "p")),
        ({"//npm.example/:username": "u", "//npm.example/:_password": "cA=="}, basic("u", "p")),
        ({"//elsewhere.example/:_authToken": "t"}, None),
    ],
)
def test_npm_credentials(written, header):
    assert npm_settings.upstream_of({"registry": REGISTRY}, written).authorization(f"{REGISTRY}w") == header


def test_what_npm_prints_beats_what_its_files_say():
    printed = {"registry": REGISTRY, "proxy": None, "noproxy": ["a.example", "b.example"]}
    upstream = npm_settings.upstream_of(printed, {"proxy": "http://old.example"})
    assert (upstream.proxy, upstream.no_proxy) == (None, "a.example,b.example")


def test_a_registry_that_npm_hides_for_its_password_comes_from_the_files():
    upstream = npm_settings.upstream_of({"audit": True}, {"registry": "https://u:p%40@npm.example/"})
    assert (upstream.indexes, upstream.authorization(REGISTRY)) == ((REGISTRY,), basic("u", "p@"))


def test_a_client_certificate_goes_only_to_its_host():
    upstream = npm_settings.upstream_of(
        {"registry": REGISTRY}, {"//npm.example/:certfile": "/c", "//npm.example/:keyfile": "/k"}
    )
    assert (upstream.certificate(f"{REGISTRY}w"), upstream.certificate(PUBLIC)) == (("/c", "/k"), None)


def test_the_longest_matching_path_gives_the_credential():
    upstream = Upstream((), credentials={"//h.example/a/": "A", "//h.example/a/b/": "B"})
    assert [upstream.authorization(f"https://h.example/{path}") for path in ("a/x", "a/b/x")] == ["A", "B"]


def test_a_password_is_a_secret_in_both_its_forms():
    assert set(Upstream((), credentials={"//h.example/": basic("u", "p")}).secrets().values()) == {"dTpw", "p"}


@pytest.mark.parametrize(("no_proxy", "expected"), [("", "http://proxy.example:1"), ("x.example,.corp.example", None)])
def test_a_clients_own_list_exempts_a_host_from_its_proxy(monkeypatch, no_proxy, expected):
    monkeypatch.setenv("no_proxy", "other.example")
    assert proxy_for("https://npm.corp.example/w", "proxy.example:1", no_proxy) == expected


def python_upstream(root, variables, files):
    write_files(root, files)
    environment = {"HOME": str(root / "home"), "XDG_CONFIG_DIRS": str(root / "system"), **variables}
    write_files(root, {"system/uv/uv.toml": ""})
    return pypi_settings.upstream_of(
        {"index-url": PUBLIC}, uv_settings.read(root / "repo/pkg", environment), (), environment
    )


@pytest.mark.parametrize(
    ("variables", "files"),
    [
        ({"UV_INDEX": CORP}, {}),
        ({"UV_INDEX": f"corp={CORP}"}, {}),
        ({"UV_EXTRA_INDEX_URL": CORP}, {}),
        ({}, {"repo/pkg/uv.toml": f'[[index]]\nurl = "{CORP}"'}),
        ({}, {"home/.config/uv/uv.toml": f'[pip]\nextra-index-url = ["{CORP}"]'}),
        (
            {},
            {
                "repo/pyproject.toml": f'[tool.uv.workspace]\n[[tool.uv.index]]\nurl = "{CORP}"',
                "repo/pkg/pyproject.toml": "[tool.uv]\npackage = true",
            },
        ),
    ],
)
def test_an_index_of_uvs_ranks_before_the_default(tmp_path, variables, files):
    upstream = python_upstream(tmp_path, variables, files)
    assert (upstream.indexes, upstream.exclusive) == ((CORP, PUBLIC), {CORP})


@pytest.mark.parametrize("variable", ["UV_INDEX_URL", "UV_DEFAULT_INDEX"])
def test_uvs_default_index_joins_pips(tmp_path, variable):
    assert python_upstream(tmp_path, {variable: CORP}, {}).indexes == (PUBLIC, CORP)


@pytest.mark.parametrize(("variables", "extra"), [({"UV_NO_CONFIG": "1"}, ""), ({}, "explicit = true")])
def test_an_index_that_uv_would_not_search_is_left_out(tmp_path, variables, extra):
    assert python_upstream(tmp_path, variables, {"repo/uv.toml": f'[[index]]\nurl = "{CORP}"\n{extra}'}).indexes == (
        PUBLIC,
    )


@pytest.mark.parametrize(
    ("variables", "files"),
    [
        ({"UV_INDEX": "https://u:p@corp.example/simple"}, {}),
        ({"UV_INDEX": f"my-corp={CORP}", "UV_INDEX_MY_CORP_USERNAME": "u", "UV_INDEX_MY_CORP_PASSWORD": "p"}, {}),
        ({"UV_INDEX": CORP}, {"home/.netrc": "machine corp.example login u password p"}),
    ],
)
def test_a_python_login_goes_only_to_its_index(tmp_path, variables, files):
    upstream = python_upstream(tmp_path, variables, files)
    assert [upstream.authorization(url) for url in upstream.indexes] == [basic("u", "p"), None]
