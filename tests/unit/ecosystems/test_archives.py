"""Reading tarballs and wheels."""

import tarfile

import pytest

from field_test.ecosystems import ecosystem
from field_test.ecosystems.archives import members, only_archive
from field_test.errors import GateError
from tests.support.packages import DOC, npm_tarball, wheel


def test_a_tarball_gives_its_docs_by_their_installed_paths(tmp_path):
    contents = ecosystem("npm").read(npm_tarball(tmp_path / "w.tgz"), ["*.md"])
    assert contents.docs == {"GUIDE.md": DOC.encode()}
    assert set(contents.digests) == {"package.json", "index.js", "GUIDE.md"}


def test_a_manifest_gains_what_a_registry_adds(tmp_path):
    tarball = npm_tarball(tmp_path / "w.tgz", "@a/w", "v1.2.0+5", bin="cli.js", scripts={"postinstall": "x"})
    metadata = ecosystem("npm").read(tarball, ()).release.metadata
    assert (metadata["version"], metadata["bin"], metadata["hasInstallScript"]) == ("1.2.0", {"w": "cli.js"}, True)


def test_a_tarball_without_a_manifest_is_refused(tmp_path):
    with pytest.raises(GateError, match="not an npm package"):
        ecosystem("npm").read(npm_tarball(tmp_path / "w.tgz", files={"package.json": None}), ())


def test_a_wheel_lists_only_what_lands_unchanged_in_site_packages(tmp_path):
    files = {"widget-1.0.0.data/purelib/extra.md": "x", "widget-1.0.0.data/scripts/run": "x"}
    contents = ecosystem("pypi").read(wheel(tmp_path, files=files), ["*.md"])
    assert contents.docs == {"extra.md": b"x"}
    assert not [path for path in contents.digests if path.endswith(("RECORD", "run"))]


def test_a_wheel_tells_what_it_requires(tmp_path):
    built = wheel(tmp_path, metadata="Requires-Dist: My_Helper (>=1)\nRequires-Dist: cli; extra == 'cli'\n")
    assert ecosystem("pypi").requires(ecosystem("pypi").read(built, ()).release) == {"my-helper", "cli"}


@pytest.mark.parametrize(
    ("name", "link"), [("p/../../x", ""), ("/x", ""), ("p\\..\\..\\x", ""), ("p/link", "../../x"), ("p/link", "/x")]
)
def test_an_entry_that_leaves_the_folder_is_refused(tmp_path, name, link):
    entry = tarfile.TarInfo(name)
    if link:
        entry.type, entry.linkname = tarfile.SYMTYPE, link
    (tmp_path / "w.tgz").write_bytes(entry.tobuf() + bytes(1024))
    with pytest.raises(GateError, match="outside its folder"):
        members(tmp_path / "w.tgz", lambda path: False)


def test_a_cut_archive_is_named(tmp_path):
    tarball = npm_tarball(tmp_path / "w.tgz")
    tarball.write_bytes(tarball.read_bytes()[:100])
    with pytest.raises(GateError, match=r"w\.tgz is not a readable archive"):
        members(tarball, lambda path: False)


def test_of_a_wheel_and_an_sdist_the_wheel_is_taken(tmp_path):
    (tmp_path / "w.tar.gz").touch()
    (tmp_path / "w.whl").touch()
    assert only_archive(tmp_path, (".whl", ".tar.gz"), "it").name == "w.whl"
