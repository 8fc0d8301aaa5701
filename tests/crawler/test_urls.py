import json

import pytest

from crawler.surt import url_key
from crawler.urls import BadUrlError, domain_of, parse_seed, resolve
from tests.crawler.support import ROOT

WHATWG = ROOT.parent / "shared/samples/urls/whatwg/urltestdata.json"


@pytest.mark.skipif(not WHATWG.exists(), reason="the WHATWG URL tests are not in ../shared")
def test_links_resolve_as_the_url_standard_says():
    cases = [case for case in json.loads(WHATWG.read_text()) if isinstance(case, dict)]
    wrong = []
    for case in cases:
        expected = None
        if case.get("protocol") in ("http:", "https:"):
            query = (
                "?" + case["href"].partition("#")[0].partition("?")[2] if "?" in case["href"].partition("#")[0] else ""
            )
            expected = f"{case['protocol']}//{case['host']}{case['pathname']}{query}"
        if resolve(case["base"] or "about:blank", case["input"]) != expected:
            wrong.append(case["input"])
    assert len(cases) > 800
    assert wrong == []


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (" Example.ORG ", "http://example.org/"),
        ("example.org:8080/a b#top", "http://example.org:8080/a%20b"),
        ("HTTPS://bücher.example:443", "https://xn--bcher-kva.example/"),
    ],
)
def test_a_seed_is_read_as_a_person_meant_it(typed, meant):
    assert parse_seed(typed) == meant


@pytest.mark.parametrize(
    "typed", ["", "2002", "n/a", "ftp://example.org", "ann@example.org", "example.org/" + "x" * 2000]
)
def test_what_is_no_web_address_is_refused_with_advice(typed):
    with pytest.raises(BadUrlError, match=r"Enter|must begin"):
        parse_seed(typed)


def test_domains_follow_the_public_suffix_list():
    assert domain_of("news.example.co.uk:8080") == "example.co.uk"
    assert domain_of("ann.blogspot.com") == "ann.blogspot.com"
    assert domain_of("127.0.0.2:80") == "127.0.0.2"


def test_a_key_never_asks_the_resolver(monkeypatch):
    monkeypatch.delattr("socket.gethostbyname_ex")
    assert {url_key(f"http://{host}/") for host in ("127.0.0.1", "127.1", "0177.0.0.01", "2130706433")} == {
        "1,0,0,127)/"
    }
    assert url_key("http://127.0.0.999/") == "999,0,0,127)/"


def test_a_key_ignores_spelling_and_fits_a_database_index():
    assert url_key("https://www.Example.org/A?b=1&a=2") == url_key("http://example.org/a?a=2&b=1")
    assert len(url_key("http://example.org/" + "x" * 5000)) == 2000
    assert url_key("http://example.org:port/\0") == "http://example.org:port/%00"
