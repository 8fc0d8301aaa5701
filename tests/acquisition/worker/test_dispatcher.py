import errno
import threading
from base64 import b64encode

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from acquisition.captures import blockers, control
from acquisition.index.indexer import index_waiting
from acquisition.models import Capture, Worker
from acquisition.worker import claims, dispatcher
from collection.sites.credentials import set_password
from crawler import files
from tests.acquisition.dispatching import ask, chain, let_leases_lapse, paths, until, wait_for_request
from tests.crawler.support import assert_sound
from tests.support import make

WHOLE = ["/", "/1", "/2", "/3", "/robots.txt"]


@pytest.fixture
def hanging(collection, web, workers):
    """A worker, and its capture, which is waiting for the third of four pages."""
    server, worker = web(chain(4, hangs_at=2)), workers()
    capture = ask(collection, server.url())
    worker.turn()
    wait_for_request(server, "/2")
    return server, worker, capture


def test_a_paused_capture_goes_on_where_it_was(hanging, cast, endings):
    server, worker, capture = hanging
    assert control.pause(Capture.objects.all(), cast.user("curator")) == 1
    until(worker, capture, state="paused", url_count=3)
    worker.turn()
    assert control.resume(Capture.objects.all(), None) == 1
    until(worker, capture, state="finished")
    assert (paths(capture), endings) == (WHOLE, ["finished"])
    assert [request.target for request in server.log].count("/1") == 1
    assert list(capture.folder.parent.iterdir()) == [capture.folder]
    assert capture.site.events.get(kind="capture-paused").actor.username == "curator"


@pytest.mark.parametrize("paused_first", [False, True])
def test_a_stopped_capture_keeps_what_it_had(hanging, endings, paused_first):
    _server, worker, capture = hanging
    if paused_first:
        control.pause(Capture.objects.all(), None)
        until(worker, capture, state="paused")
    control.stop(Capture.objects.all(), None)
    assert control.resume(Capture.objects.all(), None) == 0
    until(worker, capture, state="finished")
    assert (paths(capture), endings) == (["/", "/1", "/robots.txt"], ["finished"])
    assert capture.stopped_early and capture.message == "Stopped early, with 1 URL left."
    assert_sound(capture.folder)


def test_a_capture_stopped_before_it_began_ends_as_stopped(collection, endings):
    ask(collection, "http://site.example/")
    control.stop(Capture.objects.all(), None)
    index_waiting()
    assert endings == ["stopped"] and Capture.objects.get().finished_at


def test_an_exclusion_reaches_a_running_capture(collection, web, workers):
    server, worker = web(chain(9)), workers()
    capture = ask(collection, server.url(), delay=0.3)
    worker.turn()
    control.add_exclusion(capture, "prefix", server.url("/3"), None, keep=True)
    until(worker, capture, state="finished", attempt=1)
    assert paths(capture) == ["/", "/1", "/2", "/robots.txt"]
    assert capture.site.profile.rules == capture.added_rules != capture.crawl_settings["rules"]
    with pytest.raises(ValidationError, match="has ended"):
        control.add_exclusion(capture, "pattern", "late", None)


def test_a_stalled_worker_that_wakes_does_no_harm(hanging, workers, endings):
    _server, stalled, capture = hanging
    let_leases_lapse()
    until(workers("two"), capture, state="finished")
    before = Capture.objects.values().get()
    stalled.turn()
    for thread in threading.enumerate():
        if thread.name == f"capture-{capture.pk}":
            thread.join(15)
    stalled.turn()
    index_waiting()
    assert Capture.objects.values().get() == before
    assert (capture.attempt, paths(capture), endings) == (2, WHOLE, ["finished"])
    assert_sound(capture.folder)


def test_a_worker_that_leaves_puts_its_captures_back(hanging):
    _server, worker, _capture = hanging
    worker.__exit__()
    assert Capture.objects.values_list("state", "deaths", "url_count").get() == ("waiting", 0, 3)


def test_without_redis_a_second_crawl_worker_stands_by(collection, web, workers):
    first, second = workers("one"), workers("two", beside="one")
    first.turn()
    capture = ask(collection, web().url())
    second.turn()
    assert Capture.objects.get().state == "waiting"
    first.__exit__()
    until(second, capture, state="finished")


def test_captures_pause_while_the_disk_is_nearly_full(hanging, collection, web, settings, endings):
    _server, worker, capture = hanging
    waiting = ask(collection, web().url())
    settings.MIN_FREE_BYTES = 2**62
    until(worker, capture, state="paused", halt="disk")
    until(worker, waiting, state="paused", attempt=0)
    assert "disk is full" in capture.message and not endings
    settings.MIN_FREE_BYTES = 0
    Capture.objects.update(not_before=timezone.now())
    until(worker, capture, state="finished", message="")
    until(worker, waiting, state="finished")
    assert paths(capture) == WHOLE


def test_a_write_that_finds_no_room_pauses_the_capture(collection, web, workers, monkeypatch):
    append, worker = files.append, workers()

    def fill_up(path, content):
        if b"/2 " in content:
            raise OSError(errno.ENOSPC, "No space left on device")
        append(path, content)

    capture = ask(collection, web(chain(4)).url())
    with monkeypatch.context() as patch:
        patch.setattr(files, "append", fill_up)
        until(worker, capture, state="paused", halt="disk")
    control.resume(Capture.objects.all(), None)
    until(worker, capture, state="finished")
    assert paths(capture) == WHOLE


def test_unusable_settings_fail_that_capture_alone(collection, web, workers):
    broken, sound, worker = ask(collection, "http://broken.example/"), ask(collection, web().url()), workers()
    Capture.objects.filter(pk=broken.pk).update(crawl_settings=broken.crawl_settings | {"scope": "galaxy"})
    until(worker, broken, state="failed", message__contains="ValueError")
    until(worker, sound, state="finished")


def test_an_unexpected_fault_is_logged_and_the_dispatcher_goes_on(collection, web, workers, monkeypatch, caplog):
    capture, worker = ask(collection, web().url()), workers()
    with monkeypatch.context() as patch:
        patch.setattr(claims, "claim", lambda *_: 1 / 0)
        worker.turn()
    assert "ZeroDivisionError" in caplog.text
    until(worker, capture, state="finished")


def test_a_site_forbidden_meanwhile_is_not_asked(collection, web, workers, monkeypatch):
    server = web()
    capture = ask(collection, server.url())
    monkeypatch.setattr(blockers, "_VETOES", [lambda ids: dict.fromkeys(ids, "The owner has refused.")])
    until(workers(), capture, state="stopped", message="The owner has refused.")
    assert not server.log


def test_the_sites_password_is_used_and_the_rate_is_reported(collection, web, workers, monkeypatch):
    monkeypatch.setattr(dispatcher, "RATE_TICKS", 1000)
    make.listed_workers()
    server = web()
    capture = ask(collection, server.url())
    set_password(capture.site, "reader", "let me in", None)
    until(workers("crawl"), capture, state="finished")
    assert f"Basic {b64encode(b'reader:let me in').decode()}" in [r.headers.get("authorization") for r in server.log]
    assert Worker.objects.get(name="crawl").urls_per_second > 0
