"""What is wrong with a build that can be seen without installing it."""

import tarfile

import pytest

from field_test.config.files import load
from field_test.config.sources import source_of
from field_test.errors import BuildFault, GateError
from field_test.net.upstream import Upstream
from field_test.subjects.package.build import Fetched, fetch_build
from field_test.subjects.package.shipped import check_docs
from tests.support.folders import write_files
from tests.support.packages import DOC, npm_tarball, wheel


def examine(archive, docs="GUIDE.md", name="widget", written=None):
    """Return the warnings about an archive, as if it had been packed from a folder of the `written` files."""
    folder = archive.parent
    ecosystem = "pypi" if archive.suffix == ".whl" else "npm"
    package = f'[package]\nname = "{name}"\necosystem = "{ecosystem}"\ndocs = "{docs}"\nsource = "{archive.name}"'
    write_files(folder, {"field-test.toml": package, **(written or {})})
    file = load(folder)
    build = fetch_build(file, source_of(file, []), Upstream(()), folder).build
    return check_docs(file, Fetched(build, folder))


@pytest.fixture
def tarball(tmp_path):
    return tmp_path / "widget.tgz"


def test_a_sound_build_draws_no_warning(tarball):
    assert examine(npm_tarball(tarball)) == []


@pytest.mark.parametrize(("shipped", "detail"), [(None, "does not ship GUIDE.md"), ("", "empty"), (" \n", "empty")])
def test_a_doc_that_is_left_out_or_empty_fails_the_build(tarball, shipped, detail):
    with pytest.raises(BuildFault) as raised:
        examine(npm_tarball(tarball, files={"GUIDE.md": shipped}), written={"GUIDE.md": DOC})
    assert raised.value.reason == "doc-not-shipped"
    assert detail in raised.value.detail


def test_a_doc_that_exists_nowhere_is_a_mistake_in_the_config(tarball):
    with pytest.raises(GateError, match=r"'GUIDES\.md' is neither.*'GUIDE\.md'\?") as raised:
        examine(npm_tarball(tarball), docs="GUIDES.md")
    assert not isinstance(raised.value, BuildFault)


def test_a_docs_path_from_the_repository_is_a_mistake_in_the_config(tmp_path):
    with pytest.raises(GateError, match=r"relative to site-packages.*'widget/GUIDE\.md'") as raised:
        examine(wheel(tmp_path), docs="src/widget/GUIDE.md")
    assert not isinstance(raised.value, BuildFault)


def test_a_build_that_ships_the_config_draws_a_warning(tarball):
    [warning] = examine(npm_tarball(tarball, files={"field-test.toml": ""}))
    assert "ships field-test.toml" in warning


def test_a_build_that_holds_results_is_refused(tarball):
    with pytest.raises(GateError, match="holds the results"):
        examine(npm_tarball(tarball, files={"results/r/c/round-1-attempt-1/scorecard.json": "{}"}))


def test_a_source_of_another_package_is_refused(tarball):
    with pytest.raises(GateError, match=r"'gadget'.*'widget'"):
        examine(npm_tarball(tarball), name="gadget")


@pytest.mark.parametrize(
    ("name", "attributes", "message"),
    [
        ("package/../../escaped", {}, "outside its folder"),
        ("/etc/escaped", {}, "outside its folder"),
        ("package/link", {"type": tarfile.SYMTYPE, "linkname": "../../secret"}, "outside its folder"),
        ("package/huge", {"size": 2**32}, "limit"),
    ],
)
def test_a_bad_archive_is_refused_by_name(tarball, name, attributes, message):
    entry = tarfile.TarInfo(name)
    for key, value in attributes.items():
        setattr(entry, key, value)
    tarball.write_bytes(entry.tobuf() + bytes(1024))
    with pytest.raises(GateError, match=rf"widget\.tgz.*{message}"):
        examine(tarball)
