"""Captures that run in a worker's crawl processes."""

import os
import signal
from contextlib import closing
from itertools import pairwise

import pytest

from acquisition.captures import control
from acquisition.models import Capture
from acquisition.worker import crew, file_politeness
from collection.sites.credentials import set_password
from crawler.browser import pool
from tests.acquisition.dispatching import ask, chain, paths, until, wait_for_request
from tests.crawler.support import assert_sound
from tests.support import make
from tests.support.needs import eventually, program
from tests.testweb.casebook import GIF, page
from tests.testweb.wire import Reply

WHOLE = ["/", "/1", "/2", "/3", "/robots.txt"]


@pytest.fixture
def processes(workers, monkeypatch):
    """The processes that have been started. Each capture gets one, up to two."""
    started = []
    popen = crew.subprocess.Popen

    def start(command, **options):
        process = popen(command, **options)
        if crew._PROGRAM in command:
            started.append(process)
        return process

    monkeypatch.setattr(crew.subprocess, "Popen", start)
    monkeypatch.setattr(crew, "OWN_CAPTURES", 0)
    monkeypatch.setattr(crew, "FEW_CAPTURES", 1)
    monkeypatch.setattr(crew, "usable_cores", lambda: [0, 1])
    return started


@pytest.fixture
def hanging(collection, web, workers, processes):
    """A worker, and its capture, which is waiting for the third of four pages."""
    server, worker = web(chain(4, hangs_at=2)), workers()
    capture = ask(collection, server.url())
    worker.turn()
    wait_for_request(server, "/2")
    return server, worker, capture


def test_the_worker_and_its_processes_keep_one_pause_and_idle_ones_end(
    collection, web, workers, processes, monkeypatch
):
    monkeypatch.setattr(crew, "OWN_CAPTURES", 1)
    server, worker = web(chain(4)), workers()
    captures = [ask(collection, server.url(f"/{n or ''}"), delay=0.05, scope="host") for n in range(4)]
    for capture in captures:
        until(worker, capture, state="finished", attempt=1)
    assert paths(captures[0]) == WHOLE and len(processes) == 2
    assert all(later.began - earlier.ended > 0.045 for earlier, later in pairwise(server.log))
    monkeypatch.setattr(crew, "IDLE_SECONDS", 0)
    worker.turn()
    eventually(lambda: [process.returncode for process in processes] == [0, 0])


def test_an_exclusion_crosses_over(collection, web, workers, processes):
    server, worker = web(chain(9)), workers()
    capture = ask(collection, server.url(), delay=0.2)
    worker.turn()
    control.add_exclusion(capture, "prefix", server.url("/3"), None)
    until(worker, capture, state="finished", attempt=1)
    assert paths(capture) == ["/", "/1", "/2", "/robots.txt"]


def test_a_password_and_the_last_captures_payloads_cross_over(collection, web, workers, processes):
    server = web()
    site = make.approved_site(collection, server.url())
    make.capture(site)
    set_password(site, "reader", "let me in", None)
    again = ask(collection, server.url(), site=site)
    until(workers(), again, state="finished", attempt=1)
    assert processes and again.resources.exclude(original=None).exists()
    assert "authorization" in server.log[-1].headers


def test_processes_take_turns_with_the_workers_browser(collection, web, workers, processes, monkeypatch):
    program("chromium", "chromium-browser", "google-chrome")
    browsers = pool.Pool(1)
    monkeypatch.setattr(pool, "for_captures", lambda: browsers)
    monkeypatch.setenv("GLEANERY_BROWSERS", "1")
    script = page("<script>document.cookie = 'seen=1'; new Image().src = '/' + 6 * 7 + '.gif'</script>")
    servers = [web({"/": script, "/42.gif": Reply(GIF, "image/gif")}) for _site in range(2)]
    captures = [ask(collection, server.url(), engine="browser") for server in servers]
    worker = workers()
    with closing(browsers):
        for capture in captures:
            until(worker, capture, state="finished", seconds=180)
        assert [browser.pages for browser in browsers.browsers] == [2]
    assert all(capture.has_renderings and "/42.gif" in paths(capture) for capture in captures)
    assert len(processes) == 2


def test_a_worker_that_leaves_takes_its_processes_along(hanging, processes):
    hanging[1].__exit__()
    assert Capture.objects.values_list("state", "deaths", "url_count").get() == ("waiting", 0, 3)
    assert processes[0].returncode is not None


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_a_capture_outlives_its_process(hanging, processes, monkeypatch, blow):
    server, worker, capture = hanging
    until(worker, capture, url_count=3)
    monkeypatch.setattr(crew, "OWN_CAPTURES", 1)
    monkeypatch.setattr(crew, "LEAVING_SECONDS", 0)
    monkeypatch.setattr(file_politeness, "PAUSE_AFTER_DEATH", 0.1)
    if blow == signal.SIGSTOP:
        monkeypatch.setattr(crew, "SILENT_SECONDS", 1)
    os.kill(processes[0].pid, blow)
    until(worker, capture, attempt=2)
    until(worker, capture, state="finished", attempt=2)
    assert paths(capture) == WHOLE and [request.target for request in server.log].count("/1") == 1
    assert processes[0].returncode == -signal.SIGKILL
    assert_sound(capture.folder)


def test_if_no_process_starts_the_worker_captures_by_itself(collection, web, workers, processes, monkeypatch):
    monkeypatch.setattr(crew, "_PROGRAM", "raise SystemExit(1)")
    capture = ask(collection, web(chain(4)).url())
    until(workers(), capture, state="finished", attempt=2)
    assert paths(capture) == WHOLE and len(processes) == 1


def test_a_folder_that_cannot_be_made_fails_that_capture_alone(collection, web, workers, processes, monkeypatch):
    monkeypatch.setattr(crew, "FEW_CAPTURES", 2)
    broken, sound, worker = ask(collection, "http://broken.example/"), ask(collection, web().url()), workers()
    broken.folder.parent.parent.mkdir(parents=True, exist_ok=True)
    broken.folder.parent.touch()
    until(worker, broken, state="failed", message__contains="Not a directory")
    until(worker, sound, state="finished", attempt=1)
