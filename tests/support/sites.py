"""A docs site at a reserved name: its folder, its config, and its published self on loopback."""

import threading
from contextlib import contextmanager
from http.server import ThreadingHTTPServer

from tests.support.gate import DONE_CHECK
from tests.support.parent_proxy import Authority, ParentProxy
from tests.support.upstream import Loopback, _Handler

HOST = "docs.widget.example"
URL = f"https://{HOST}"
PAGE = "# Set up Widget\n\nWidget wants one file in the root of the project.\n\n```sh\ntouch done.txt\n```\n\nThat is the whole setup.\n"
READ = f"curl -fsS {URL}/install.md"
FOLLOW = f"{READ} && touch done.txt"


def configure_site(gate, top="", tables=DONE_CHECK, source="dist", docs=("/install.md",), pages=None):
    for path, text in (pages or {"install.md": PAGE}).items():
        gate.write(f"dist/{path}", text)
    site = f'[site]\nurl = "{URL}"\nsource = "{source}"\ndocs = {list(docs)}'
    gate.write("field-test.toml", f'prompt = "Read {URL}/install.md."\nretries = 0\n{top}\n{site}\n{tables}')
    return gate


class Published(Loopback):
    """The real site. `pages` has the text of each path, or the status that it fails with."""

    def __init__(self, pages, tls):
        ThreadingHTTPServer.__init__(self, ("127.0.0.1", 0), _Handler)
        self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.port, self.pages, self.paths = self.server_address[1], dict(pages), []
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def answer(self, path, headers):
        page = self.pages.get(path, 404)
        if isinstance(page, int):
            return page, b"no"
        return 200, page.encode()


@contextmanager
def published(folder, pages):
    """Yield the real site, and the variables that lead to it: a proxy on loopback that takes every host to be it."""
    authority = Authority(folder)
    with Published(pages, authority.server(HOST, "other.example")) as site, ParentProxy(site.port) as proxy:
        yield site, {"HTTPS_PROXY": proxy.url, "SSL_CERT_FILE": authority.file}
