import json
from urllib.parse import urlencode

import cdx_toolkit
import pytest

from access.cdx import paging
from access.cdx import query as cdx_query
from access.cdx.lines import FIELDS
from access.policy.withholding import set_withheld
from acquisition.models import Capture, Resource
from catalog.records.publication import publish_collection
from tests.support import make
from tests.support.warcs import imported, response, warc


@pytest.fixture
def cdx(collection, replay):
    imported(
        collection,
        warc(
            response("http://www.old.example/", at="2002-01-01T00:00:00Z"),
            response("http://old.example/", at="2002-12-31T23:59:59Z"),
            response("https://old.example/", at="2004-06-01T00:00:00Z"),
            response("http://old.example/smith/a.css", mime="text/css"),
            response("http://old.example/smithson", status="404 Not Found"),
            response("http://news.old.example/"),
            response("http://old.examples/"),
        ),
    )
    publish_collection(collection, None)

    def ask(query):
        answer = replay.get(f"/cdx?{query}")
        return make.body(answer).decode().splitlines() if answer.status_code == 200 else answer.json()["message"]

    return ask


def test_lines_are_cdxj_or_json(cdx):
    key, time, rest = cdx("url=old.example")[0].split(" ", 2)
    assert (key, time) == ("example,old)/", "20020101000000")
    assert list(json.loads(rest)) == ["url", "mime", "status", "digest", "length", "offset", "filename"]
    assert json.loads(cdx("url=old.example&output=json")[0]) == json.loads(rest) | {"urlkey": key, "timestamp": time}
    assert cdx("url=old.example&output=json&fl=status,mime&limit=1") == ['{"status": "200", "mime": "text/html"}']


def test_match_types(cdx):
    def keys(query):
        return sorted({key.removeprefix("example,old") for key in cdx(f"{query}&fl=urlkey")})

    assert keys("url=old.example/smith*") == [")/smith/a.css", ")/smithson"]
    assert keys("url=old.example/smith/*") == keys("url=old.example/smith/&matchType=prefix") == [")/smith/a.css"]
    assert keys("url=old.example/x&matchType=host") == [")/", ")/smith/a.css", ")/smithson"]
    assert keys("url=*.old.example") == [")/", ")/smith/a.css", ")/smithson", ",news)/"]
    assert keys("url=nowhere.example") == []


@pytest.mark.both_databases
def test_times_sorting_and_limit(cdx):
    def days(query):
        return [time[:8] for time in cdx(f"url=old.example&fl=timestamp&{query}")]

    assert days("to=2002") == days("to=20021231235959") == ["20020101", "20021231"]
    assert days("from=200212&to=200406") == ["20021231", "20040601"]
    assert days("sort=reverse&limit=1") == ["20040601"]
    assert days("sort=closest&closest=2003") == ["20021231", "20020101", "20040601"]


@pytest.mark.both_databases
def test_filters(cdx):
    def urls(query):
        return [url.rpartition("/")[2] for url in cdx(f"url=old.example/s*&fl=url&{query}")]

    assert urls("filter=mime:css") == urls("filter=!=status:404") == urls(r"filter=~url:.*\.css$") == ["a.css"]
    assert urls("filter==mime:css") == urls("filter=mime:css&filter=status:4") == []


@pytest.mark.both_databases
def test_a_filter_in_the_database_gives_what_a_line_says(cdx):
    Resource.objects.filter(url__endswith="smithson").update(mime="", status=0, digest="sha256:sha1:X")
    Resource.objects.filter(url__endswith="a.css").update(is_orphan=True)
    lines = [json.loads(line) for line in cdx("url=*.old.example&output=json")]
    for name in FIELDS:
        for value in {lines[-2][name], lines[-3][name], lines[0][name][1:], lines[0][name].upper(), "%", ""}:
            for sign, passes in (("=", value.__eq__), ("", lambda text, value=value: value in text)):
                asked = urlencode({"url": "*.old.example", "output": "json", "filter": f"!{sign}{name}:{value}"})
                assert list(map(json.loads, cdx(asked))) == [line for line in lines if not passes(line[name])]


@pytest.mark.both_databases
def test_an_answer_that_is_cut_says_so_or_is_refused(cdx, replay, monkeypatch):
    def is_cut(query):
        answer = replay.get(f"/cdx?url=*.old.example&{query}")
        assert answer.status_code == 200
        return "X-Truncated" in answer

    assert [is_cut(query) for query in ("", "limit=6", "limit=5", "limit=0")] == [False, False, True, True]
    monkeypatch.setattr(cdx_query, "MAX_LINES", 5)
    for query in ("", "limit=6", "closest=2003", "sort=reverse", "filter=~mime:none", "filter=length:x"):
        assert "Narrow it" in cdx(f"url=*.old.example&{query}")
    assert is_cut("limit=5") and is_cut("limit=1&closest=2003") and is_cut("limit=1&filter=~mime:text")
    assert not is_cut("filter==status:404")


@pytest.mark.both_databases
def test_closed_resources_fill_no_answer_and_cause_no_refusal(cdx, collection, monkeypatch):
    records = [response(f"http://mixed.old.example/{n:03}", at="2003-01-01T00:00:00Z") for n in range(120)]
    imported(collection, warc(*records))
    publish_collection(collection, None)
    assert len(cdx("url=*.old.example")) == 126
    for capture in Capture.objects.filter(resources__key__contains="mixed").distinct():
        set_withheld(capture, True, "Defaced", None)
    monkeypatch.setattr(cdx_query, "MAX_LINES", 6)
    for query in ("", "sort=reverse", "closest=2003", "filter=~url:h"):
        urls = cdx(f"url=*.old.example&fl=url&{query}")
        assert len(urls) == 6 and not any("mixed" in url for url in urls)


def test_a_bad_query_says_what_is_wrong(cdx):
    assert "Give url" in cdx("limit=1")
    for wrong, named in [
        ("matchType=near", "matchType"),
        ("from=yesterday", "from"),
        ("to=20021399", "to"),
        ("limit=-1", "limit"),
        ("sort=closest", "closest"),
        ("fl=colour", "colour"),
        ("filter=~url:(", "pattern"),
        ("filter=nonsense", "filter"),
        ("output=xml", "output"),
        ("matchtype=host", "“matchtype” is not a parameter"),
        ("resolveRevisits=true", "not a parameter"),
        ("url=other.example", "url only once"),
        ("page=-1", "page"),
        ("pageSize=0", "pageSize"),
        ("showNumPages=perhaps", "showNumPages"),
        ("collapse=timestamp:0", "collapse"),
        ("collapse=colour", "colour"),
    ]:
        assert named in cdx(f"url=old.example&{wrong}")


def test_collapse_drops_a_line_that_is_like_the_one_before(cdx):
    assert cdx("url=old.example&fl=timestamp&collapse=timestamp:4") == ["20020101000000", "20040601000000"]
    assert cdx("url=old.example&fl=timestamp&collapseTime=4&reverse=true") == ["20040601000000", "20021231235959"]
    assert len(cdx("url=*.old.example&collapse=urlkey")) == 4
    assert cdx("url=*.old.example&fl=status&collapse=urlkey&collapse=statuscode") == ["200", "404", "200"]


@pytest.fixture
def small_pages(monkeypatch):
    for name, value in {"BLOCK_LINES": 1, "USUAL_BLOCKS": 2, "STRIDE": 2, "ALWAYS_COUNTED": 3}.items():
        monkeypatch.setattr(paging, name, value)
    paging._bookmarks.clear()


@pytest.mark.both_databases
@pytest.mark.parametrize("more", ["", "sort=reverse", "closest=2003", "collapse=urlkey", "filter==status:200"])
def test_the_pages_add_up_to_the_answer(cdx, small_pages, more):
    query = f"url=*.old.example&{more}"
    assert json.loads(cdx(f"{query}&showNumPages=true")[0])["pages"] == 3
    assert [line for page in range(3) for line in cdx(f"{query}&page={page}")] == cdx(query)
    assert "no page 3" in cdx(f"{query}&page=3")


def test_a_deep_page_is_counted_from_where_the_last_one_ended(cdx, small_pages, monkeypatch):
    whole = cdx("url=*.old.example")
    read = []
    sift = paging.visible_in_order
    monkeypatch.setattr(paging, "visible_in_order", lambda *given: (read.append(row) or row for row in sift(*given)))
    assert cdx("url=*.old.example&page=2") == whole[4:] and len(read) == 2


def test_no_page_or_count_tells_of_what_is_closed(cdx, small_pages, monkeypatch):
    monkeypatch.setattr(paging, "ALWAYS_COUNTED", 100)
    assert cdx("url=*.old.example&showNumPages=true&pageSize=4") == ['{"pages": 2, "pageSize": 4, "blocks": 6}']
    for capture in Capture.objects.exclude(resources__key__contains="news"):
        set_withheld(capture, True, "Defaced", None)
    assert cdx("url=*.old.example&showNumPages=true") == ['{"pages": 1, "pageSize": 2, "blocks": 1}']
    assert cdx("url=*.old.example&page=0&fl=url") == ["http://news.old.example/"]
    for more in ("showNumPages=true", "page=0", "page=1"):
        assert cdx(f"url=old.example/*&{more}") == cdx(f"url=never.example/*&{more}")


@pytest.mark.django_db(transaction=True)
def test_cdx_toolkit_lists_each_capture_once_and_ends(cdx, small_pages, live_server, settings, monkeypatch):
    settings.REPLAY_URL = live_server.url.replace("localhost", "127.0.0.1")
    monkeypatch.setitem(cdx_toolkit.myrequests.retry_info, "127.0.0.1", {"next_fetch": 0, "minimum_interval": 0})
    client = cdx_toolkit.CDXFetcher(source=f"{settings.REPLAY_URL}/cdx")

    def listed(**asked):
        return [f"{each['urlkey']} {each['timestamp']}" for each in client.iter("*.old.example", **asked)]

    whole = listed()
    assert len(set(whole)) == len(whole) == 6
    assert listed(limit=3) == whole[:3]
    assert listed(filter="~url:.*news") == whole[-1:]  # after two pages of which nothing is left
    assert client.get_size_estimate("*.old.example", as_pages=True) == 6
