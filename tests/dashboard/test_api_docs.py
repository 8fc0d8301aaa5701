import json
import shlex

import pytest
from selectolax.lexbor import LexborHTMLParser

from archive_site.middleware import POLICY
from dashboard.api_docs.schema_types import prose


@pytest.fixture
def pages(reader):
    first = reader.get("/api/")
    assert first["Content-Security-Policy"].startswith(POLICY)
    links = LexborHTMLParser(first.text).css(".reference > nav a")
    return {link.attrs["href"]: LexborHTMLParser(reader.get(link.attrs["href"]).text) for link in links}


def test_every_operation_is_described_with_no_inline_script_no_other_host_and_no_dead_link(reader, pages):
    paths = reader.get("/api/v1/schema/", {"format": "json"}).json()["paths"]
    shown = [section.id for page in pages.values() for section in page.css(".operation[id]")]
    assert sorted(shown) == sorted(each["operationId"] for methods in paths.values() for each in methods.values())
    ids = {address: {node.id for node in page.css("[id]")} for address, page in pages.items()}
    for address, page in pages.items():
        assert not page.css("script:not([src]), style, [style]")
        for node in page.css("main a, link, img, script"):
            target, _mark, anchor = (node.attrs.get("href") or node.attrs["src"]).partition("#")
            assert not anchor or anchor in ids[target or address]
            assert "//" not in target


def test_an_example_works_as_it_stands(cast, collection, pages):
    (example,) = (found for page in pages.values() for found in page.css("#nominations_bulk pre"))
    words = shlex.split(example.text().replace("\\\n", "").replace("election-2026", collection.slug))
    assert words[:2] == ["curl", "http://localhost:8000/api/v1/nominations/bulk/"]
    assert cast.api("partner").post(words[1], json.loads(words[-1]), "application/json").json()["created"] == 1


def test_an_unknown_subject_is_not_found(reader):
    assert reader.get("/api/reference/nothing/").status_code == 404


def test_a_description_stays_text():
    assert prose("Give `<b>` or <i>.\n\n* `a` - A") == "Give <code>&lt;b&gt;</code> or &lt;i&gt;."
