"""GLEANERY_PROXY and GLEANERY_NO_PROXY, as administrators type them."""

import random

import pytest

from crawler.http.outbound_proxy import OutboundProxy, proxies_for


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("http://proxy.example.edu:3128", ("proxy.example.edu", 3128)),
        (' "HTTP://Proxy.Example.edu:8080/" ', ("proxy.example.edu", 8080)),
        ("10.0.0.5:3128", ("10.0.0.5", 3128)),
        ("http://[fd00::1]:3128", ("fd00::1", 3128)),
        ("http://ann:p%40ss@proxy:1", ("proxy", 1, "ann", "p@ss")),
        ("UNI\\ann:p@s/s:#?@proxy:1", ("proxy", 1, "UNI\\ann", "p@s/s:#?")),
    ],
)
def test_an_address_is_read_as_it_is_typed(text, expected):
    proxy = OutboundProxy.parse(text)
    assert proxy == OutboundProxy(*expected) == OutboundProxy.parse(proxy.url)


def test_no_address_means_no_proxy():
    assert OutboundProxy.parse(" ", "example.edu") is None
    assert proxies_for(None, "https://example.org/") is None


@pytest.mark.parametrize(
    "text",
    [
        "socks5://ann:sesame@proxy:1080",
        "https://ann:sesame@proxy:3128",
        "http://ann:sesame@proxy",
        "http://ann:sesame@proxy:99999",
        "http://ann:sesame@proxy:80/proxy.pac",
        "http://ann:sesame",
        "http://proxy:3128@ann:sesame",
    ],
)
def test_a_malformed_address_is_refused_by_name_and_never_quoted(text):
    with pytest.raises(ValueError, match=r"^GLEANERY_PROXY ") as caught:
        OutboundProxy.parse(text)
    assert "sesame" not in str(caught.value)


def test_any_password_survives_and_is_never_shown():
    chance = random.Random(1)
    for _ in range(200):
        password = "sesame" + "".join(chance.choices("@:/%#?[] \"'é\\4a", k=6))
        proxy = OutboundProxy.parse(OutboundProxy("proxy", 1, "ann", password).url)
        assert proxy.password == password
        assert "sesame" not in f"{proxy} {proxy!r}"


@pytest.mark.parametrize(
    ("url", "is_carried"),
    [
        ("https://example.edu/", False),
        ("http://WWW.Example.edu./", False),
        ("http://notexample.edu/", True),
        ("http://a.lib.example/", False),
        ("http://xn--bcher-kva.example/", False),
        ("http://s3.example.org:9000/", False),
        ("https://s3.example.org/", True),
        ("http://10.1.2.3/", False),
        ("http://[::1]:8000/", False),
        ("http://192.0.2.1/", True),
    ],
)
def test_exceptions(url, is_carried):
    exceptions = ".Example.edu, *.lib.example;bücher.example s3.example.org:9000,10.0.0.0/8,::1,"
    proxy = OutboundProxy.parse("proxy:3128", exceptions)
    assert proxy.carries(url) == is_carried
    assert proxies_for(proxy, url)["https"] == ("http://proxy:3128" if is_carried else "")
    assert not OutboundProxy.parse("proxy:3128", "*").carries(url)


@pytest.mark.parametrize("text", ["10.0.0.0/99", "10.*", "http://ann:sesame@proxy:3128"])
def test_a_malformed_exception_is_refused(text):
    with pytest.raises(ValueError, match=r"^GLEANERY_NO_PROXY: ") as caught:
        OutboundProxy.parse("proxy:3128", text)
    assert "sesame" not in str(caught.value)
