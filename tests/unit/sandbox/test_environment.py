import pytest

from field_test.sandbox.environment import inherited


@pytest.mark.parametrize(("direct", "expected"), [("", "127.0.0.1"), ("corp.example", "corp.example,127.0.0.1")])
def test_a_proxy_is_passed_in_both_spellings_and_never_gets_loopback(monkeypatch, direct, expected):
    monkeypatch.delenv("HTTPS_PROXY", raising=False)
    monkeypatch.delenv("NO_PROXY", raising=False)
    monkeypatch.setenv("https_proxy", "http://proxy.example")
    monkeypatch.setenv("no_proxy", direct)
    env = inherited([])
    assert env["HTTPS_PROXY"] == "http://proxy.example"
    assert (env["no_proxy"], env["NO_PROXY"]) == (expected, expected)
