"""The relay behind a user's gateway, proxy and certificate authority, all on loopback."""

import ssl

import pytest

from field_test.errors import GateError
from field_test.records.model_call import Ending
from field_test.relay import blame
from tests.support.parent_proxy import Authority, ParentProxy
from tests.support.provider import KEY, SAMPLES, STALL, Answer, sse

STREAM = sse(*SAMPLES["anthropic"].events)


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture
def secure(bench, authority):
    """The base URL of a provider whose certificate is the private authority's."""
    return f"https://127.0.0.1:{bench.provide(Answer([STREAM]), tls=authority.server('127.0.0.1')).port}"


@pytest.mark.parametrize(
    ("base", "target"),
    [
        ("/team/anthropic", "/team/anthropic/v1/messages"),
        ("/team/anthropic/ \n", "/team/anthropic/v1/messages"),
        ("/my team", "/my%20team/v1/messages"),
        ("/team?api-version=1", "/team/v1/messages?api-version=1"),
    ],
)
def test_a_gateways_path_and_query_are_kept(bench, base, target):
    relay = bench.relay_to(bench.provide(Answer([STREAM])).url + base)
    bench.post()
    assert bench.provider.received[0].target == target
    assert relay.calls()[0].wire == "anthropic"


def test_a_login_in_the_base_url_is_sent_and_kept_from_the_agent(bench):
    relay = bench.relay_to(bench.provide(Answer([STREAM])).url.replace("//", "//me:pass%20word@"))
    bench.post()
    assert bench.provider.received[0].headers["Authorization"] == "Basic bWU6cGFzcyB3b3Jk"
    assert relay.env()["BASE_URL"] == relay.url


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"])
def test_the_users_authority_is_trusted(bench, authority, secure, monkeypatch, variable):
    monkeypatch.setenv(variable, authority.file)
    bench.relay_to(secure)
    assert bench.post().content == STREAM


def test_a_server_that_is_not_trusted_never_gets_the_key(bench, secure):
    relay = bench.relay_to(secure)
    assert bench.post().status_code == 502
    assert bench.provider.received == []
    assert "CERTIFICATE_VERIFY_FAILED" in blame.blame(relay.calls())[0].detail


def test_a_gateway_that_asks_for_a_client_certificate_gets_it(bench, authority, tmp_path):
    tls = authority.server("127.0.0.1")
    tls.verify_mode = ssl.CERT_REQUIRED
    authority.ca.configure_trust(tls)
    file = str(tmp_path / "me.pem")
    authority.ca.issue_cert("me.example").private_key_and_cert_chain_pem.write_to_path(file)
    port = bench.provide(Answer([STREAM]), tls=tls).port
    bench.relay_to(f"https://127.0.0.1:{port}", ca_files=(authority.file,), client_certificate=(file, None))
    assert bench.post().content == STREAM


def test_a_file_that_holds_no_certificate_is_named(bench, secure, tmp_path):
    (tmp_path / "ca.pem").write_text("not a certificate")
    with pytest.raises(GateError, match=r"cannot read certificates from .*ca\.pem"):
        bench.relay_to(secure, ca_files=(str(tmp_path / "ca.pem"),))


@pytest.fixture
def behind_proxy(bench, authority, monkeypatch):
    def start(answer, scheme="http"):
        provider = bench.provide(answer, tls=authority.server("llm.example"))
        proxy = bench.stack.enter_context(ParentProxy(provider.port, scheme, authority.server("127.0.0.1")))
        monkeypatch.setenv("HTTPS_PROXY", proxy.address)
        bench.relay_to("https://llm.example", ca_files=(authority.file,))
        return proxy

    return start


@pytest.mark.parametrize("scheme", ["http", "https", "socks5h"])
def test_the_users_proxy_carries_the_call_and_does_not_see_the_key(bench, behind_proxy, scheme):
    proxy = behind_proxy(Answer([STREAM]), scheme)
    assert bench.post().content == STREAM
    assert b"llm.example" in proxy.asked[0]
    assert KEY.encode() not in proxy.asked[0]


def test_a_hang_up_reaches_the_provider_through_a_tunnel(bench, behind_proxy):
    behind_proxy(Answer([STALL]))
    bench.post(stream=True).close()
    assert bench.provider.hung_up.wait(20)
    assert bench.relay.calls()[0].ending is Ending.AGENT_CLOSED


def test_a_proxy_that_refuses_is_a_fault_that_says_so(bench):
    proxy = bench.provide(Answer([], 407))
    relay = bench.relay_to("https://llm.example", proxy=proxy.url)
    assert bench.post().status_code == 502
    assert "llm.example: 407 Proxy Authentication Required" in blame.blame(relay.calls())[0].detail


def test_a_proxy_of_an_unknown_kind_is_refused_before_any_call(bench):
    with pytest.raises(GateError, match="socks4:// proxy is not supported"):
        bench.relay_to("https://llm.example", proxy="socks4://proxy.example")
