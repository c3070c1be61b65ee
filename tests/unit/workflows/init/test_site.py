"""What init makes of a built site."""

import pytest

from field_test.config.files import load
from field_test.errors import GateError
from field_test.workflows.init.run import init

SITEMAP = "<url><loc>https://acme.example/docs/a/</loc></url><url>\n<loc>https://acme.example/docs/about/</loc></url>"


def site_from(folder, files, **flags):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    init(folder / "field-test.toml", None, **flags)
    return load(folder).config.site


@pytest.mark.parametrize(
    ("files", "url", "source"),
    [
        ({"site/index.html": "a", "site/sitemap.xml": SITEMAP}, "https://acme.example/docs", "site"),
        (
            {"docs/dist/index.html": '<link href="https://a.example/" rel="canonical">'},
            "https://a.example",
            "docs/dist",
        ),
        ({"docs/llms.txt": "a", "docs/CNAME": "a.example\n"}, "https://a.example", "docs"),
        (
            {"package.json": '{"private": true}', "out/llms.txt": "a", "out/CNAME": "a.example"},
            "https://a.example",
            "out",
        ),
    ],
)
def test_a_built_site_is_found_with_its_address(tmp_path, files, url, source):
    site = site_from(tmp_path, files)
    assert (site.url, site.source) == (url, source)


@pytest.mark.parametrize(
    ("pages", "doc"),
    [
        (["index.html", "a/index.html"], "/"),
        (["index.html", "llms.txt"], "/llms.txt"),
        (["llms.txt", "uninstall.md", "getting-started/index.html"], "/getting-started/"),
        (["llms.txt", "install/index.html", "install.md"], "/install.md"),
    ],
)
def test_the_page_on_setting_up_is_the_doc(tmp_path, pages, doc):
    files = {f"dist/{page}": "text" for page in pages}
    assert site_from(tmp_path, files, site_url="https://a.example").docs == (doc,)


def test_a_site_that_names_no_address_asks_for_one(tmp_path):
    with pytest.raises(GateError, match="Pass --site URL"):
        site_from(tmp_path, {"dist/index.html": '<link rel="canonical" href="http://localhost:4000/">'})


def test_a_site_that_was_never_built_is_not_guessed_at(tmp_path):
    with pytest.raises(GateError, match="no built site was found"):
        site_from(tmp_path, {"docs/index.md": "text"}, site_url="https://a.example")
