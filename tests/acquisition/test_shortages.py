"""What the machine lacks for a while costs no capture, check or file."""

import errno
import os
import resource
import socket
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
import redis
from django.db import DatabaseError, OperationalError, connection
from django.utils import timezone
from kombu import Connection

from acquisition.index import indexer, loader
from acquisition.models import Capture, Patch, Worker
from acquisition.patches import indexer as patch_indexer
from acquisition.patches import runner as patch_runner
from acquisition.patches.orders import request_patch
from acquisition.worker import capture_thread
from acquisition.worker.capture_thread import Run
from acquisition.worker.presence import presence
from archive_site.runtime import broker
from archive_site.runtime import wait_for_captures as waiting
from crawler.capture import visits
from crawler.fetcher import Fetcher
from crawler.http import time_limits
from crawler.patching import Wanted
from crawler.shortages import is_shortage
from preservation.models import Copy, FileEvent
from preservation.stores import audit
from preservation.stores.inventory import list_new_files
from preservation.stores.registry import StoreRegistry
from qa.checks import evidence, runner
from qa.models import Check
from tests.acquisition.dispatching import ask, chain, let_leases_lapse, paths, until
from tests.acquisition.index.test_indexer import crawled
from tests.support import make
from tests.support.needs import eventually

NO_FILES = OSError(errno.EMFILE, os.strerror(errno.EMFILE))
SHORTAGES = [
    NO_FILES,
    ImportError(f"etree.so: cannot open shared object file: {NO_FILES.strerror}"),
    ImportError("cannot import name 'BrowsingVisitor' from 'crawler.browser.visits'"),
    AttributeError("module 'crawler.links.xml' has no attribute 'extract'"),
    RuntimeError("can't start new thread"),
]
WHOLE = ["/", "/1", "/2", "/robots.txt"]


@contextmanager
def raising(error, owner, name):
    def fail(*args, **kwargs):
        raise error

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, fail)
        yield


@contextmanager
def no_descriptors():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_a_real_shortage_is_told_from_other_errors():
    with pytest.raises(OSError) as raised, no_descriptors():
        socket.socket()
    assert is_shortage(raised.value)
    assert not any(
        map(is_shortage, [FileNotFoundError(errno.ENOENT, ""), RuntimeError("no"), ModuleNotFoundError("no")])
    )


@pytest.mark.parametrize("url", ["http://127.0.0.1:{}/", "https://127.0.0.1:{}/", "http://localhost:{}/"])
def test_a_fetch_without_a_descriptor_blames_no_site(settings, url):
    fetcher = Fetcher(settings.NETWORK_GUARD, "test")
    with socket.create_server(("127.0.0.1", 0)) as server, pytest.raises(OSError, match="open files"), no_descriptors():
        fetcher.fetch(url.format(server.getsockname()[1]))


def test_a_fetch_is_not_cut_short_for_time_in_which_its_process_stood_still(monkeypatch):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(time_limits, "time", SimpleNamespace(monotonic=lambda: clock.now))
    limits = time_limits.TimeLimits(60, 30, None)
    clock.now = 600
    for _silent_second in range(30):
        limits.check()
        clock.now += 1
    clock.now += 1
    with pytest.raises(TimeoutError):
        limits.check()


def test_the_embedded_broker_outlasts_a_shortage(tmp_path):
    folders = {"data_folder_in": str(tmp_path), "data_folder_out": str(tmp_path)}
    with Connection(transport=broker.Transport, transport_options=folders) as line:
        line.Producer().publish("first", routing_key="work")
        with no_descriptors():
            assert line.default_channel.basic_get("work") is None
        assert line.default_channel.basic_get("work", no_ack=True).payload == "first"


def test_a_worker_outlasts_a_redis_that_is_out_of_memory(archive, redis_url):
    archive.environment["REDIS_URL"] = redis_url
    with redis.Redis.from_url(redis_url) as server:
        server.config_set("maxmemory", 1)
        worker = archive.start("worker", "work")
        eventually(lambda: "maxmemory" in archive.log)
        server.config_set("maxmemory", 0)
        eventually(lambda: worker.poll() is not None or any(each["cmd"] == "brpop" for each in server.client_list()))
    assert worker.poll() is None


def test_the_capture_command_outlasts_a_restart_of_the_database(db, monkeypatch):
    errors, in_progress = [OperationalError("refused")], waiting._in_progress

    def fail_once(captures):
        if errors:
            raise errors.pop()
        return in_progress(captures)

    monkeypatch.setattr(connection, "close", lambda: None)
    monkeypatch.setattr(waiting, "OUTAGE_SECONDS", 0)
    monkeypatch.setattr(waiting, "_in_progress", fail_once)
    waiting.wait_for_captures(Capture.objects.all(), [1], print)
    assert not errors


def test_a_worker_that_starts_while_the_database_is_away_waits_for_it(db, monkeypatch, caplog):
    monkeypatch.setattr(connection, "close", lambda: None)
    with raising(OperationalError("refused"), type(Worker.objects), "filter"), presence("work"):
        assert "did not answer (refused)" in caplog.text


@pytest.mark.parametrize("error", SHORTAGES)
def test_a_capture_waits_out_a_shortage_and_loses_no_links(collection, web, workers, error):
    capture, worker = ask(collection, web(chain(3)).url()), workers()
    with raising(error, visits, "read_links"):
        until(worker, capture, state="paused")
    assert capture.message.startswith("The server is overloaded")
    assert (getattr(error, "strerror", None) or str(error)) in capture.message
    Capture.objects.update(not_before=timezone.now())
    until(worker, capture, state="finished", message="")
    assert paths(capture) == WHOLE


def test_a_capture_that_cannot_be_started_for_now_is_started_later(collection, web, workers):
    capture, worker = ask(collection, web(chain(3)).url()), workers()
    with raising(NO_FILES, capture_thread, "latest_folder"):
        worker.turn()
    until(worker, capture, state="finished", message="")


@pytest.mark.parametrize("error", [NO_FILES, DatabaseError("server closed the connection unexpectedly")])
def test_indexing_waits_out_a_shortage_however_often_it_comes(collection, web, endings, error):
    capture = crawled(ask(collection, web(chain(3)).url()))
    with raising(error, loader, "read_index"):
        for _ in range(indexer.RETRY.max_tries + 1):
            indexer.index_waiting()
            let_leases_lapse()
    indexer.index_waiting()
    assert (endings, paths(capture)) == (["finished"], WHOLE)


def test_checks_that_could_not_read_a_page_are_made_again(collection, web):
    make.capture(make.approved_site(collection, web().url()))
    with raising(NO_FILES, evidence, "read_page"), pytest.raises(OSError, match="open files"):
        runner.check_waiting()
    assert Check.objects.values_list("is_due", "tries").get() == (True, 0)
    runner.check_waiting()
    assert Check.objects.values_list("is_due", "title").get() == (False, "Penny Placeholder for Governor")


def test_a_file_that_cannot_be_opened_for_now_is_not_called_damaged(collection, web):
    make.capture(make.approved_site(collection, web().url()))
    stores = StoreRegistry()
    list_new_files(stores)
    with raising(NO_FILES, type(stores.storage(stores.data)), "open"), pytest.raises(OSError, match="open files"):
        audit.audit_copy(stores, Copy.objects.first().pk)
    assert not Copy.objects.exclude(state="good").exists() and not FileEvent.objects.filter(succeeded=False).exists()


def test_no_earlier_attempt_is_left_when_a_capture_ends(collection, web, workers, monkeypatch):
    """An indexer may die straight after its commit, and a worker may wake long after that."""
    capture = ask(collection, web(chain(3)).url())
    Capture.objects.update(attempt=1)
    stalled = Run(Capture.objects.get(), lambda: None)
    stalled.capture.folder.mkdir(parents=True)
    at_the_end = []
    monkeypatch.setattr(indexer, "note_endings", lambda _: at_the_end.extend(capture.folder.parent.iterdir()))
    until(workers(), capture, state="finished", attempt=2)
    stalled.run()
    assert at_the_end == list(capture.folder.parent.iterdir()) == [capture.folder]


def test_a_patch_waits_out_a_shortage(collection, web, workers, monkeypatch):
    monkeypatch.setattr(patch_runner, "LOOK_SECONDS", 0)
    server = web()
    sheet = server.pages.pop("/site.css")
    capture = make.capture(make.approved_site(collection, server.url()))
    server.pages["/site.css"] = sheet
    request_patch(capture, [Wanted(server.url("/site.css"), server.url())], None)
    worker = workers()
    with raising(NO_FILES, visits, "read_links"):
        eventually(lambda: worker.turn() or Patch.objects.filter(state="waiting", attempt=1).exists(), 30)
    Patch.objects.update(lease_until=timezone.now())
    eventually(lambda: worker.turn() or Patch.objects.get().state == "indexing", 30)
    with raising(NO_FILES, patch_indexer, "read_index"), pytest.raises(OSError, match="open files"):
        patch_indexer.index_waiting()
    patch_indexer.index_waiting()
    assert Patch.objects.values_list("state", "message").get() == ("finished", "1 of 1 URL obtained.")
