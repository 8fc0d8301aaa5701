"""How text comes into the index behind capture, and how it leaves."""

import io
from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.conf import settings
from warcio.warcwriter import WARCWriter

from access.policy.takedowns import lift, take_down
from acquisition.models import Capture, Resource
from acquisition.signals import content_erased
from catalog.fulltext import indexer, tasks
from catalog.models import Leftover, Postings, Text, TextCopy, Words
from crawler.content import pdf
from crawler.content.renderings import Rendering
from tests.access.scene import Scene
from tests.catalog import texts
from tests.catalog.texts import answer, marked, page, paths
from tests.support import make
from tests.support.content_routes import URL
from tests.support.stored import ELECTION_DAY, stored_capture
from tests.testweb.wire import Reply


@pytest.fixture
def scene(collection, cast):
    return Scene(collection, cast)


def index_holds(word):
    return any(word.encode() in bytes(data) for data in Postings.objects.values_list("data", flat=True))


def test_a_crawled_page_that_has_not_changed_is_read_once(collection, web, reader, monkeypatch):
    first = make.public_capture(collection, web({"/": Reply(page("Home", "Okapi").encode())}).url())
    tasks.index_text()
    monkeypatch.delattr(indexer, "content_of")
    second = make.capture(first.site)
    tasks.index_text()
    assert (Text.objects.count(), TextCopy.objects.exclude(text=None).count()) == (1, 2)
    assert answer(reader, "okapi")["results"][0]["at"][:19] == second.captured_at.isoformat()[:19]


def test_the_same_text_in_other_markup_is_kept_once(scene):
    for days in (1, 2):
        stored_capture(scene.site, {URL: f"<!-- {days} --><h2>Quagga</h2>"}, ELECTION_DAY + timedelta(days))
        tasks.index_text()
    assert Text.objects.values_list("first_at", "last_at").get() == (ELECTION_DAY, ELECTION_DAY + timedelta(2))


def test_what_a_browser_showed_stands_in_for_the_markup(scene, reader):
    for route in ("news", "shop"):
        pages = {f"{URL}{route}.json": Reply(b'"Okapi"', "application/json"), URL + route: "<div id=app>"}
        capture = stored_capture(scene.site, pages, crawl_settings={"engine": "browser"})
        with (settings.CAPTURES_DIR / capture.files.get().name).open("ab") as file:
            for target, kind, content in Rendering(route, f"Okapi {route}").records(URL + route):
                writer = WARCWriter(file)
                payload = io.BytesIO(content)
                writer.write_record(writer.create_warc_record(target, "resource", payload, len(content), kind))
        tasks.index_text()
    assert [marked(hit) for hit in answer(reader, "okapi")["results"]] == ["[Okapi] shop", "[Okapi] news"]

    takedown = take_down(scene.site.collection, None, url=f"{URL}shop.json", reason="Private")
    for _when in ("at once", "and once the page is read again"):
        assert [marked(hit) for hit in answer(reader, "okapi")["results"]] == ["[Okapi] news"]
        tasks.index_text()
    lift(takedown, None)
    tasks.index_text()
    assert len(answer(reader, "okapi")["results"]) == 2


@pytest.mark.parametrize("state", [Capture.State.WAITING, Capture.State.INDEXING])
def test_indexing_gives_way_while_captures_wait(scene, monkeypatch, state):
    monkeypatch.setattr(indexer, "BATCH", 2)
    stored_capture(scene.site, {f"{URL}{number}": f"Page {number}" for number in range(8)})
    waiting = scene.site.captures.create(state=state, crawl_settings={})
    tasks.index_text()
    assert TextCopy.objects.count() == 2
    waiting.delete()
    tasks.index_text()
    assert TextCopy.objects.count() == 9


def test_one_run_goes_on_from_batch_to_batch(scene, monkeypatch):
    monkeypatch.setattr(indexer, "BATCH_SECONDS", 0)
    stored_capture(scene.site, {URL + "more": "More"})
    tasks.index_text()
    assert TextCopy.objects.count() > 1 and not indexer.waiting().exists()


def test_a_file_that_cannot_be_read_holds_nothing_up_and_is_tried_again(scene, reader):
    path = settings.CAPTURES_DIR / scene.capture.files.get().name
    away = path.rename(path.with_suffix(".away"))
    stored_capture(scene.site, {URL + "later": "Quagga too"})
    assert paths(reader, "quagga") == ["later"]
    away.rename(path)
    tasks.review_text()
    assert sorted(paths(reader, "quagga")) == ["", "later"]


def test_a_pdf_reader_that_takes_too_long_is_stopped(scene, reader, monkeypatch):
    monkeypatch.setattr(pdf, "MAX_SECONDS", 0.001)
    stored_capture(scene.site, {URL + "slow.pdf": texts.pdf("Okapi")})
    assert (paths(reader, "okapi"), paths(reader, kind="pdf")) == ([], ["slow.pdf"])


@pytest.mark.both_databases
@pytest.mark.parametrize("how", ["erased", "deleted"])
def test_words_that_go_leave_no_trace_in_the_index(scene, reader, how):
    capture = stored_capture(scene.site, {URL + "libel": "Zebroid quagga", URL + "same": "<b>Quagga</b>"})
    assert paths(reader, "zebroid") == ["libel"] and index_holds("zebroid")
    rows = Resource.objects.filter(capture=capture)
    if how == "erased":
        content_erased.send(Resource, resources=list(rows), capture_ids={capture.pk})
        assert not Words.objects.filter(body__contains="zebroid").exists()
    rows.delete()
    assert paths(reader, "zebroid") == []
    tasks.review_text()
    assert not index_holds("zebroid") and not Leftover.objects.exists()
    assert paths(reader, "quagga") == [""]


def test_a_word_split_by_a_span_is_indexed_as_one(scene, reader):
    stored_capture(scene.site, {URL + "story": "<p><span class=drop>O</span>kapis graze<p>Zebras<div>run</div>"})
    assert [paths(reader, word) for word in ("okapis", "kapis", "zebras")] == [["story"], [], ["story"]]


@pytest.mark.both_databases
def test_the_upgrade_reads_pages_again_and_they_are_found_meanwhile(scene, reader, monkeypatch):
    stored_capture(scene.site, {URL + "story": "<span>O</span>kapis graze"})
    with monkeypatch.context() as old:
        old.setattr("catalog.fulltext.extraction.visible_lines", lambda node, skipped: [node.text(separator=" ")])
        assert paths(reader, "kapis") == ["story"]
    import_module("catalog.migrations.0004_outdated_texts").read_again(apps, None)
    assert reader.get("/api/v1/search/pages/", {"q": "graze"}).json()["results"]
    tasks.review_text()
    assert not indexer.waiting().exists()
    assert [paths(reader, word) for word in ("okapis", "kapis", "quagga")] == [["story"], [], [""]]
