"""A fixture's own settings must not lead round the loopback registry."""

import pytest

from field_test.ecosystems import ecosystem
from field_test.ecosystems.pypi.repoint import indexes_of
from tests.support.folders import write_files

OURS, CORP = "http://127.0.0.1:9", "https://corp.example/api/repo"


def repointed(kind, root, path, text):
    write_files(root, {path: text})
    ecosystem(kind).repoint(root, OURS)
    return (root / path).read_text()


@pytest.mark.parametrize(
    ("path", "template"),
    [
        ("web/.npmrc", "save-exact=true\n@a:registry=URL\nregistry = URL\n"),
        (".yarnrc", 'registry "URL"\n"@a:registry" "URL"\n'),
        (".yarnrc.yml", "npmScopes:\n  a:\n    npmRegistryServer: URL\n"),
        ("pnpm-workspace.yaml", "registries:\n  default: URL\n  '@a': \"URL\"\n"),
        ("bunfig.toml", '[install]\nregistry = "URL"\n[install.scopes]\n"@a" = { url = "URL" }\n'),
        ("web/package-lock.json", '{"resolved": "URL/@a/b/-/b-1.0.0.tgz"}'),
        ("yarn.lock", '  resolved "URL/b/-/b-1.0.0.tgz#abc"\n'),
        ("pnpm-lock.yaml", "resolution: {tarball: URL/b/-/b-1.0.0.tgz}\n"),
    ],
)
def test_an_npm_setting_or_lock_names_ours(tmp_path, path, template):
    assert repointed("npm", tmp_path, path, template.replace("URL", CORP)) == template.replace("URL", OURS)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("@a/b/-/@a/b-1.0.0.tgz", "b-1.0.0.tgz"),
        ("@a%2fb/-/b-1.0.0.tgz", "b-1.0.0.tgz"),
        (f"download/@a/b/1.0.0/{'f' * 40}", "f" * 40),
    ],
)
def test_other_registries_spell_a_tarball_otherwise(tmp_path, theirs, ours):
    assert repointed("npm", tmp_path, "package-lock.json", f'"{CORP}/{theirs}"') == f'"{OURS}/@a/b/-/{ours}"'


def test_a_dependency_that_is_given_by_its_address_keeps_it(tmp_path):
    address = f"{CORP}/b/-/b-1.0.0.tgz"
    write_files(tmp_path, {"package.json": {"dependencies": {"b": address}}})
    lock = f'["{address}", "https://git.example/b/tar.gz/abc", "https://funding.example/"]'
    assert repointed("npm", tmp_path, "package-lock.json", lock) == lock


PYTHON_SETTINGS = [
    ("api/pyproject.toml", '# ours\n[[tool.uv.index]]\nname = "corp"\nurl = "URL"\nexplicit = true\n'),
    ("pyproject.toml", '[tool.uv]\nindex = [{ url = "URL" }]\n'),
    ("uv.toml", 'index-url = "URL"\n[pip]\nextra-index-url = ["URL"]\n'),
    ("pyproject.toml", '[[tool.poetry.source]]\nname = "corp"\nurl = "URL"\n'),
    ("requirements.txt", "--extra-index-url URL\nsix\n"),
]


@pytest.mark.parametrize(("path", "template"), PYTHON_SETTINGS)
def test_a_python_index_names_ours(tmp_path, path, template):
    assert repointed("pypi", tmp_path, path, template.replace("URL", CORP)) == template.replace(
        "URL", f"{OURS}/simple/"
    )


@pytest.mark.parametrize(("path", "template"), PYTHON_SETTINGS)
def test_the_index_that_it_named_is_learned(tmp_path, path, template):
    write_files(tmp_path, {path: template.replace("URL", CORP)})
    assert {index.place for index in indexes_of(tmp_path)} == {CORP}


def test_a_uv_lock_names_ours_for_what_came_from_an_index(tmp_path):
    lock = '[[package]]\nname = "a-b"\nsource = {{ registry = "{}" }}\nwheels = [{{ url = "{}/a_b-1.whl" }}]\n'
    direct = '[[package]]\nname = "c"\nsource = { url = "https://x.example/c.whl" }\n'
    expected = lock.format(f"{OURS}/simple/", f"{OURS}/files/a-b") + direct
    assert repointed("pypi", tmp_path, "uv.lock", lock.format(CORP, f"{CORP}/ab/cd") + direct) == expected
