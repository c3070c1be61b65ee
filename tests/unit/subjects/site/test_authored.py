"""Which file of the source tree a built page was made from."""

import pytest

from field_test.subjects.site.authored import sources_of


@pytest.mark.parametrize(
    ("page", "files", "source"),
    [
        ("/setup/index.html", ["docs/setup.md", "dist/setup.md"], "docs/setup.md"),
        ("/guides/setup.html", ["src/guides/02-setup.mdx", "src/api/setup.mdx"], "src/guides/02-setup.mdx"),
        ("/setup.md", ["app/setup/page.mdx"], "app/setup/page.mdx"),
        ("/setup.html", ["docs/setup.rst", "docs/fr/setup.rst"], "docs/setup.rst"),
        ("/index.html", ["docs/index.md", "README.md"], "docs/index.md"),
        ("/setup.html", ["v1/setup.md", "v2/setup.md"], None),
        ("/setup.html", ["node_modules/a/setup.md", "docs/old-setup.md"], None),
    ],
)
def test_a_page_has_the_source_whose_path_ends_the_same(tmp_path, page, files, source):
    for name in files:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert sources_of([page], tmp_path, [tmp_path / "dist"]).get(page) == source
