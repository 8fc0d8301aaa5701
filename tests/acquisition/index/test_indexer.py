import hashlib
from contextlib import closing
from datetime import timedelta

import pytest
from django.db.models import F

from acquisition.content import Archived
from acquisition.index import indexer
from acquisition.models import Capture, Resource, WarcFile
from acquisition.worker.capture_thread import Run
from acquisition.worker.dedup import recent_originals
from collection.signals import site_merged
from crawler.engine import Engine
from tests.acquisition.dispatching import ask, chain, let_leases_lapse, paths
from tests.crawler.support import records
from tests.support import make
from tests.testweb.casebook import GIF, page
from tests.testweb.wire import NOT_FOUND, Reply


def crawled(capture):
    """Ready for the indexer."""
    Capture.objects.filter(pk=capture.pk).update(state="running", attempt=1)
    capture.refresh_from_db()
    run = Run(capture, lambda: None, originals=recent_originals(capture))
    run.run()
    run.hand_on()
    return capture


def content(resource):
    with closing(Archived(resource)) as archived:
        return archived.header("x-visit"), b"".join(archived)


def test_captures_indexed_together_each_get_their_own_rows(collection, web, endings):
    captures = [crawled(ask(collection, server.url())) for server in (web(), web({}), web())]
    indexer.index_waiting()
    assert endings == ["finished", "failed", "finished"]
    assert paths(captures[2]) == ["/", "/a.gif", "/news", "/robots.txt", "/site.css"]
    assert not Resource.objects.exclude(file__capture=F("capture")).exists()
    stored = (captures[0].folder / str(file := captures[0].files.get())).read_bytes()
    assert (file.size, file.sha256) == (len(stored), hashlib.sha256(stored).hexdigest())
    assert content(captures[2].resources.get(mime="image/gif"))[1] == GIF


def test_a_damaged_capture_fails_alone(collection, web, endings):
    damaged, sound = (crawled(ask(collection, web().url())) for _ in range(2))
    (damaged.folder / "index.jsonl").write_text("not JSON\n")
    indexer.index_waiting()
    assert (endings, len(paths(sound))) == (["failed", "finished"], 5)


@pytest.mark.parametrize("count", [1, 2])
def test_a_stalled_indexer_that_wakes_adds_nothing(collection, web, endings, count):
    for _ in range(count):
        crawled(ask(collection, web().url()))
    stalled = indexer.claim()
    let_leases_lapse()
    indexer.index_waiting()
    indexer.index(stalled)
    assert (endings, Resource.objects.count(), WarcFile.objects.count()) == (["finished"] * count, 5 * count, count)


def test_an_index_that_was_cut_short_is_loaded_afresh(collection, web):
    capture = make.capture(make.approved_site(collection, web().url()))
    capture.resources.first().delete()
    Capture.objects.update(state="indexing")
    indexer.index_waiting()
    assert (Resource.objects.count(), WarcFile.objects.count()) == (5, 1)


def test_a_capture_that_kills_every_indexer_fails(collection, web, endings):
    crawled(ask(collection, web().url()))
    for _death in range(indexer.RETRY.max_tries):
        assert indexer.claim()
        let_leases_lapse()
    indexer.index_waiting()
    assert endings == ["failed"]


def test_a_revisits_original_is_the_record_that_it_names(collection, web):
    twin = Reply(GIF, "image/gif")
    server = web({"/": page("<img src=a.gif><img src=b.gif>"), "/a.gif": twin, "/b.gif": twin})
    site = make.approved_site(collection, server.url())
    beside = crawled(ask(collection, server.url(), site=site))  # ends later, with responses of its own
    Capture.objects.update(state="paused")
    first = make.run_capture(ask(collection, server.url(), site=site).pk)
    second = crawled(ask(collection, server.url(), site=site))
    Capture.objects.filter(pk=beside.pk).update(state="indexing")
    indexer.index_waiting()
    third = make.run_capture(ask(collection, server.url(), site=site).pk)
    for capture in (second, third):
        named = {
            (head["WARC-Target-URI"], head["WARC-Refers-To-Target-URI"], head["WARC-Refers-To-Date"], first.pk)
            for head in (record.rec_headers for record in records(capture.folder) if record.rec_type == "revisit")
        }
        assert len(named) == 4
        assert named == {
            (row.url, row.original.url, f"{row.original.at:%Y-%m-%dT%H:%M:%S.%f}Z", row.original.capture_id)
            for row in capture.resources.all()
        }


def test_a_revisit_reads_with_its_own_headers_and_its_originals_body(collection, web):
    server = web({"/": Reply(b"Unchanged", headers={"X-Visit": "first"})})
    site = make.approved_site(collection, server.url())
    make.capture(site)
    server.pages["/"] = Reply(b"Unchanged", headers={"X-Visit": "second"})
    revisit = make.capture(site).resources.get(url=server.url())
    assert revisit.original and content(revisit) == ("second", b"Unchanged")


def test_a_revisit_whose_original_was_deleted_meanwhile_is_left_out(collection, web):
    first = make.capture(make.approved_site(collection, web().url()))
    second = crawled(ask(collection, first.seed_url, site=first.site))
    first.resources.get(mime="image/gif").delete()
    indexer.index_waiting()
    second.refresh_from_db()
    assert second.state == "finished" and "/a.gif" not in paths(second) and "1 unchanged URL" in second.message


def test_a_whole_site_is_compared_with_the_last_whole_one_not_the_hourly_page(collection, web):
    whole = make.capture(make.approved_site(collection, web().url()))
    make.run_capture(ask(collection, whole.seed_url, site=whole.site, scope="file").pk)
    again = make.run_capture(ask(collection, whole.seed_url, site=whole.site).pk)
    assert not again.resources.filter(original=None).exists()


def test_routine_captures_reach_the_timeline_only_as_news(collection, cast, web):
    server = web()
    site, front = make.approved_site(collection, server.url()), server.pages["/"]

    def told_after(*replies, actor=None):
        for reply in replies:
            server.pages["/"] = reply
            make.run_capture(ask(collection, server.url(), site=site, scope="file", actor=actor).pk)
        return [event.kind for event in site.events.filter(kind__startswith="capture-").reverse()]

    assert told_after(front, front, NOT_FOUND, front, NOT_FOUND, front) == ["capture-finished", "capture-failed"]
    site.events.update(at=F("at") - timedelta(days=2))
    assert told_after(front, front)[2:] == ["capture-finished"]
    assert told_after(front, actor=cast.user("curator"))[3:] == ["capture-finished"]


def test_a_merged_sites_captures_move(collection):
    capture, kept = ask(collection, "http://old.example/"), make.approved_site(collection, "http://new.example/")
    site_merged.send(None, merged=capture.site, kept=kept, actor=None)
    assert kept.captures.get() == capture


@pytest.mark.parametrize("cause", ["fault", "deaths"])
def test_a_capture_that_breaks_off_still_indexes_what_it_got(collection, web, monkeypatch, cause):
    monkeypatch.setattr(Engine, "_limit", lambda engine: engine.progress.urls >= 3 and 1 / 0)
    server = web(chain(5))
    captures = [crawled(ask(collection, server.url(f"/{start}"))) for start in ("", "1")]
    if cause == "deaths":
        Capture.objects.update(deaths=indexer.RETRY.max_tries, message="")
    indexer.index_waiting()
    assert [paths(capture) for capture in captures] == [["/", "/1", "/robots.txt"], ["/1", "/2", "/robots.txt"]]
    for capture in Capture.objects.all():
        assert capture.state == "finished" and "It broke off with 1 URL left." in capture.message
        assert ("ZeroDivisionError" if cause == "fault" else "worker crashed") in capture.message
