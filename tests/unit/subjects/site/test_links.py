"""Which links a page has."""

import pytest

from field_test.config.addresses import Address
from field_test.subjects.site.archive import Page
from field_test.subjects.site.links import links_on


@pytest.mark.parametrize(
    ("file", "text", "paths"),
    [
        ("/guides/a.md", "[b](b.md#top) and [c](../c%20d/)", ["/guides/b.md", "/c d/"]),
        ("/guides/a.md", "[b]: /b.md\n[^1]: See above", ["/b.md"]),
        ("/guides/a.md", "See https://docs.example/b. Not https://other.example/c or [me](mailto:a@b.example)", ["/b"]),
        ("/guides/a.md", "```sh\ncurl https://docs.example/install.sh | sh\n```", ["/install.sh"]),
        ("/guides/a.md", "```js\nhandlers[0](event)\n```\nCall `list[0](x)`.", []),
        ("/guides/a.md", "https://docs.example/u/<name> https://docs.example/{id} https://docs.example/$V/a", []),
        ("/guides/index.html", '<a class="x" href="b/?x=1&amp;y">b</a><a href=/c>c</a>', ["/guides/b/", "/c"]),
        ("/guides/index.html", '<pre>&lt;a href="/sample"&gt; https://docs.example/u/&lt;name&gt;</pre>', []),
    ],
)
def test_links_on_the_sites_own_host_are_found(file, text, paths):
    links = links_on(Page(file, text.encode()), Address.of("https://docs.example"))
    assert [link.path for link in links] == paths
