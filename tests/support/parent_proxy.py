"""A company's proxy on loopback, which takes every host to be one server of the test's own."""

import select
import socket
import ssl

import trustme

from field_test.net.server import Server


class Authority:
    """A private certificate authority, with its certificate in a file."""

    def __init__(self, folder):
        self.ca = trustme.CA()
        self.file = str(folder / "ca.pem")
        self.ca.cert_pem.write_to_path(self.file)

    def server(self, *names):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.ca.issue_cert(*names).configure_cert(context)
        return context


class ParentProxy(Server):
    """Speaks HTTP, the same over TLS, or SOCKS5 with a login. `asked` has what each client began with."""

    def __init__(self, target_port, scheme="http", tls=None):
        super().__init__(self._serve)
        self.address = f"{scheme}://user:pass%20word@127.0.0.1:{self.port}"
        self.asked = []
        self._target_port, self._scheme, self._tls = target_port, scheme, tls

    def _serve(self, connection):
        client = connection.dup()
        if self._scheme == "https":
            client = self._tls.wrap_socket(client, server_side=True)
        with client, socket.create_connection(("127.0.0.1", self._target_port)) as target:
            if self._scheme.startswith("socks"):
                self._greet_in_socks(client)
            else:
                self._greet_in_http(client, target)
            other = {client: target, target: client}
            while True:
                for source in select.select([client, target], [], [])[0]:
                    data = source.recv(65536)
                    if not data:
                        return
                    other[source].sendall(data)

    def _greet_in_http(self, client, target):
        head = client.recv(65536)
        self.asked.append(head)
        if head.startswith(b"CONNECT"):
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        else:
            target.sendall(head)

    def _greet_in_socks(self, client):
        said = b""
        for reply in (b"\x05\x02", b"\x01\x00", b"\x05\x00\x00\x01\x7f\x00\x00\x01\x00\x00"):
            said += client.recv(1024)
            client.sendall(reply)
        self.asked.append(said)
