"""A site and a stand-in API at their real addresses, as a client gets them through the proxy."""

import ssl
from contextlib import ExitStack
from pathlib import Path

import httpx2
import pytest

from field_test.config.addresses import Address
from field_test.config.api import Api
from field_test.net.api import StandInApi
from field_test.net.certificates import Certificate
from field_test.net.network import Network
from field_test.sandbox.workspace import new_workspace
from field_test.subjects.site.archive import Page, pack
from field_test.subjects.site.server import Hosting, SiteServer
from tests.support.gate import wait_for
from tests.support.parent_proxy import Authority
from tests.support.sites import HOST, URL, published

FILES = ["/index.html", "/a.md", "/b.html", "/c/index.html", "/404.html", "/é f.txt"]


@pytest.fixture(scope="module")
def certificate():
    return Certificate.issue([HOST, "api.example"])


@pytest.fixture
def site(tmp_path):
    def make(url=URL, files=FILES, **hosting):
        archive = pack([Page(file, file.encode()) for file in files], tmp_path).archive
        return SiteServer(Hosting(Address.of(url), archive, **hosting))

    return make


@pytest.fixture
def connect(tmp_path, certificate):
    """Start a closed network around some servers, and return a client inside it."""
    with ExitStack() as stack:

        def start(*servers, trusts=True):
            network = Network.around(servers, [], certificate, tmp_path)
            for service in network.services:
                stack.enter_context(service)
            context = ssl.create_default_context(cadata=certificate.authority.decode() if trusts else None)
            client = stack.enter_context(httpx2.Client(proxy=network.proxy.url, verify=context, trust_env=False))
            client.network = network
            return client

        yield start


@pytest.fixture
def real(tmp_path, monkeypatch):
    with published(tmp_path, {"/live.md": "live", "/down.md": 503}) as (real, env):
        for name in ("https_proxy", "no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        yield real


def test_a_folder_is_served_as_a_static_host_would(site, connect):
    client = connect(site())
    expected = {
        "/": (200, "text/html", "/index.html"),
        "/a.md?x=1": (200, "text/markdown", "/a.md"),
        "/b": (200, "text/html", "/b.html"),
        "/c/": (200, "text/html", "/c/index.html"),
        "/%C3%A9%20f.txt": (200, "text/plain", "/é f.txt"),
        "/missing": (404, "text/html", "/404.html"),
        "/%2e%2e/site.zip": (404, "text/html", "/404.html"),
    }
    answers = {path: client.get(URL + path) for path in expected}
    got = {
        path: (it.status_code, it.headers["Content-Type"].partition(";")[0], it.text) for path, it in answers.items()
    }
    assert got == expected


@pytest.mark.parametrize(("url", "location"), [(f"{URL}/c", "/c/"), (f"http://{HOST}/a.md?x", f"{URL}/a.md?x")])
def test_another_spelling_is_redirected(site, connect, url, location):
    assert connect(site()).get(url).headers["Location"] == location


def test_only_a_get_counts_as_served(site, connect):
    server = site()
    client = connect(server)
    client.head(f"{URL}/a.md")
    client.post(f"{URL}/a.md")
    client.get(f"{URL}/b")
    assert list(server.served) == ["/b.html"]


def test_a_closed_network_stays_closed_to_other_hosts(site, connect):
    client = connect(site())
    client.get(URL)
    client.get("http://other.example/")
    assert [(asked.host, asked.allowed) for asked in client.network.proxy.hosts()] == [("other.example:80", False)]


def test_a_client_that_refuses_the_certificate_is_the_gates_fault(site, connect):
    client = connect(site(), trusts=False)
    with pytest.raises(httpx2.ConnectError):
        client.get(URL)
    [fault] = wait_for(client.network.front.faults)
    assert (fault.reason, fault.outlived) == ("setup", True)


def test_a_published_site_answers_the_paths_that_were_not_stored(site, connect, real):
    client = connect(site(is_published=True))
    assert [client.get(URL + path).text for path in ("/a.md", "/live.md")] == ["/a.md", "live"]
    assert real.paths == ["/live.md"]


def test_an_outage_of_the_published_site_is_a_fault_until_the_page_is_served(site, connect, real):
    server = site(is_published=True)
    client = connect(server)
    client.get(f"{URL}/down.md")
    assert [fault.reason for fault in server.faults()] == ["site"]
    real.pages["/down.md"] = "back"
    client.get(f"{URL}/down.md")
    assert server.faults() == []


def test_a_site_below_a_path_never_falls_back_on_its_published_pages(site, connect, real):
    client = connect(site(f"{URL}/docs", ["/docs/a.md"], may_reach_host=True))
    assert [client.get(URL + path).status_code for path in ("/docs/old.md", "/live.md")] == [404, 200]
    assert real.paths == ["/live.md"]


def test_the_stand_in_api_answers_its_real_address(connect):
    api = StandInApi(
        Api(url="https://api.example", routes=[{"method": "POST", "path": "/v1", "body": "{{api_url}}"}]), {}
    )
    assert connect(api).post("https://api.example/v1", content="hello").text == "https://api.example"
    assert [(request.path, request.body) for request in api.requests] == [("/v1", "hello")]


def test_a_site_and_an_api_can_share_a_host(site, connect):
    api = StandInApi(Api(url=URL, routes=[{"path": "/v1", "body": "api"}]), {})
    client = connect(api, site())
    assert [client.get(URL + path).text for path in ("/v1", "/a.md")] == ["api", "/a.md"]


def test_npms_own_list_of_authorities_gets_the_gates_too(tmp_path, certificate):
    company = Authority(tmp_path)
    env = certificate.trust_in(new_workspace(tmp_path), {"npm_config_cafile": company.file})
    bundle = Path(env["npm_config_cafile"]).read_bytes()
    assert company.ca.cert_pem.bytes() in bundle
    assert certificate.authority in bundle


def test_the_bundle_keeps_the_systems_and_the_users_roots_and_no_key(tmp_path, certificate):
    company = Authority(tmp_path)
    with open(company.file, "ab") as file:
        file.write(company.ca.private_key_pem.bytes())
    env = certificate.trust_in(new_workspace(tmp_path), {"NODE_EXTRA_CA_CERTS": company.file})
    bundle = Path(env["SSL_CERT_FILE"]).read_bytes()
    assert company.ca.cert_pem.bytes() in bundle
    assert certificate.authority in bundle
    assert bundle.count(b"BEGIN CERTIFICATE") > 50
    assert b"PRIVATE KEY" not in bundle
