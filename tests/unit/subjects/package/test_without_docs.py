import csv
import hashlib
import zipfile
from base64 import urlsafe_b64encode

import pytest

from field_test import ecosystems
from field_test.ecosystems.trimming import headers_of
from field_test.subjects.package.build import Build
from field_test.subjects.package.without_docs import without_docs
from field_test.subjects.withheld import DocTexts
from tests.support.packages import DOC, npm_tarball, wheel


def bare(name, archive, *docs):
    ecosystem = ecosystems.ecosystem(name)
    contents = ecosystem.read(archive, docs)
    return without_docs(Build(".", contents, served=False), DocTexts(contents.docs.values()), ecosystem, archive.parent)


def test_a_tarball_loses_its_docs_and_their_copies_and_keeps_the_rest(tmp_path):
    files = {"README.md": f"Badges\n\n{DOC}", "CHANGES.md": "None.\n", "help.js": f"help = {DOC!r}"}
    build, quoting = bare("npm", npm_tarball(tmp_path / "w.tgz", files=files), "GUIDE.md")
    assert sorted(build.contents.digests) == ["CHANGES.md", "help.js", "index.js", "package.json"]
    assert quoting == ["help.js"]


def test_the_registry_gets_no_readme_even_of_one_that_is_not_listed(tmp_path):
    build, _ = bare("npm", npm_tarball(tmp_path / "w.tgz", files={"README.md": "Hello.\n"}), "GUIDE.md")
    assert "readme" not in build.releases[0].metadata


def test_a_wheels_record_lists_just_what_is_left_with_its_hashes(tmp_path):
    build, _ = bare("pypi", wheel(tmp_path, metadata=f"\n{DOC}"), "widget/GUIDE.md", "*.dist-info/METADATA")
    with zipfile.ZipFile(build.release.archive) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    *rows, own = csv.reader(files.pop("widget-1.0.0.dist-info/RECORD").decode().splitlines())
    hashes = {name: urlsafe_b64encode(hashlib.sha256(data).digest()).decode()[:-1] for name, data in files.items()}
    assert rows == [[name, f"sha256={hashes[name]}", str(len(data))] for name, data in files.items()]
    assert own == ["widget-1.0.0.dist-info/RECORD", "", ""]
    assert "widget/GUIDE.md" not in files
    assert files["widget-1.0.0.dist-info/METADATA"] == b"Metadata-Version: 2.1\nName: widget\nVersion: 1.0.0\n"


@pytest.mark.parametrize(
    "metadata",
    [b"Name: w\nRequires-Dist: x\n\nBody\n", b"Name: w\nDescription: A\n        \n        B\nRequires-Dist: x\n"],
)
def test_metadata_keeps_its_headers_wherever_its_readme_is(metadata):
    assert headers_of(metadata) == b"Name: w\nRequires-Dist: x\n"
