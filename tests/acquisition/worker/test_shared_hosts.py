"""Sites that embed a file from one host, through a dispatcher."""

import threading

import pytest

from acquisition.models import Resource
from preservation.backups.backup import _folders
from tests.acquisition.dispatching import ask, until
from tests.preservation.erasure.test_execution import erase
from tests.preservation.steps import files_holding
from tests.preservation.stores.test_audit import body_of
from tests.testweb.casebook import GIF, page
from tests.testweb.wire import Reply

PICTURE = GIF + b"Wednesday's libel"


@pytest.fixture
def cdn(web):
    return web({"/a.gif": Reply(PICTURE, "image/gif", headers={"Cache-Control": "max-age=600"})})


def embedding(collection, web, cdn):
    site = web({"/": page(f'<img src="{cdn.url("/a.gif")}"><a href="/news">News</a>'), "/news": page("The news")})
    return ask(collection, site.url())


def test_captures_that_wait_for_one_host_leave_their_places_and_share_its_answers(
    collection, web, cdn, workers, settings
):
    settings.CAPTURES_AT_ONCE = 1
    worker = workers()
    host = f"127.0.0.1:{cdn.port}"
    worker._gate.enter(host, priority=0, cancel=threading.Event())
    waiting = [embedding(collection, web, cdn) for _site in range(3)]  # the third may be in another process
    until(worker, ask(collection, web().url()), state="finished")
    worker._gate.leave(host, 0)
    for capture in waiting:
        until(worker, capture, state="finished")
        picture = capture.resources.get(url=cdn.url("/a.gif"))
        assert (body_of(picture), picture.file.capture) == (PICTURE, capture)
        assert capture.captured_at == capture.resources.get(url=capture.entry_url).at
    assert [request.target for request in cdn.log] == ["/robots.txt", "/a.gif"]


def test_the_shared_cache_is_in_no_backup_and_an_erasure_leaves_nothing_in_it(collection, web, cdn, workers, settings):
    worker = workers()
    settings.SHARED_CACHE_DIR = settings.DATA_DIR / "shared-cache"
    until(worker, embedding(collection, web, cdn), state="finished")
    assert files_holding(PICTURE, settings.SHARED_CACHE_DIR)
    assert settings.SHARED_CACHE_DIR not in dict(_folders())
    assert erase(cdn.url("/a.gif")).finished_at
    assert not Resource.objects.filter(url=cdn.url("/a.gif"))
    assert not files_holding(PICTURE, settings.DATA_DIR, settings.CAPTURES_DIR)
