"""What the archive does while its proxy fails: it waits, says so, and holds nothing against a site."""

import threading
from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from acquisition.models import Capture, Patch
from acquisition.models.captures import attempt_folder
from acquisition.patches import runner as patch_runner
from acquisition.patches.orders import request_patch
from acquisition.worker import proxy_waits
from appraisal.live_checks import archivability, live_jobs, liveness
from appraisal.live_checks.http_client import JobContext
from appraisal.models import Examination, LiveCheck, Source
from appraisal.sources import actions
from collection.nominations.live_check import check_live
from collection.profiles import Profile
from crawler.patching import Wanted
from crawler.politeness import LocalGate
from preservation.stores.s3 import Bucket
from qa.models import Check
from tests.acquisition.dispatching import ask, chain, paths, until
from tests.support import make
from tests.support.needs import eventually
from tests.support.proxies import FORBIDDEN_ADDRESS, PASSWORD, http_proxy
from tests.testweb.wire import NOT_FOUND, Server


@pytest.fixture(scope="module")
def proxy():
    with http_proxy([443]) as running:
        yield running


@pytest.fixture
def use_proxy(proxy, settings):
    def use(**changes):
        settings.NETWORK_GUARD = replace(settings.NETWORK_GUARD, proxy=replace(proxy.setting(), **changes))

    return use


@pytest.fixture
def forbidden():
    with Server([FORBIDDEN_ADDRESS], 0, lambda request: NOT_FOUND) as server:
        yield server
    assert not server.log


def try_again():
    Capture.objects.update(not_before=timezone.now())


def run_live_jobs():
    context = JobContext(LocalGate(), threading.Event(), threading.Event())
    for lane in live_jobs.LANES:
        while job := live_jobs.claim(lane):
            live_jobs.carry_out(lane, job, context)


@pytest.mark.both_databases
def test_a_capture_waits_for_the_proxy_and_today_says_so(collection, cast, web, workers, use_proxy):
    use_proxy(password=f"old-{PASSWORD}")
    capture, worker, client = ask(collection, web(chain(3)).url()), workers(), cast.client("curator")
    for attempt in (1, 2, 3):
        until(worker, capture, state="waiting", attempt=attempt)
        assert capture.not_before > timezone.now()
        Capture.objects.update(not_before=None, proxy_failed_at=timezone.now() - timedelta(days=1))
    assert [attempt_folder(capture.pk, attempt).exists() for attempt in (1, 2, 3)] == [False, False, True]
    for shown in (client.get("/staff/").text, client.get(capture.get_absolute_url()).text):
        assert "GLEANERY_PROXY" in shown and "go on by" in shown and PASSWORD not in shown
    use_proxy()
    until(worker, capture, state="finished", message="", proxy_failed_at=None)
    assert paths(capture) == ["/", "/1", "/2", "/robots.txt"]
    assert "GLEANERY_PROXY" not in client.get("/staff/").text


@pytest.mark.parametrize("sign", ["time", "another capture"])
def test_a_forbidden_site_is_given_up_but_not_blamed(collection, cast, web, workers, use_proxy, forbidden, sign):
    use_proxy()
    capture, worker = ask(collection, forbidden.url()), workers()
    until(worker, capture, state="waiting", attempt=1)
    if sign == "time":
        Capture.objects.update(proxy_failed_at=timezone.now() - proxy_waits.PATIENCE)
    else:
        other = ask(collection, web(chain(1)).url())
        Capture.objects.filter(pk=other.pk).update(started_at=capture.started_at)  # it had been waiting too
        until(worker, other, state="finished")
    try_again()
    until(worker, capture, state="stopped", halt="proxy")
    assert "GLEANERY_PROXY" in capture.message and "robots" not in capture.message
    assert not capture.resources.exists() and not Check.objects.filter(capture=capture).exists()
    today = cast.client("curator").get("/staff/").text
    assert "The proxy forbids or cannot reach 1 site" in today and "capture failed" not in today


def test_a_patch_waits_without_using_up_its_tries(collection, web, workers, use_proxy, monkeypatch):
    monkeypatch.setattr(patch_runner, "LOOK_SECONDS", 0)
    server = web()
    sheet = server.pages.pop("/site.css")
    capture = make.capture(make.approved_site(collection, server.url()))
    server.pages["/site.css"] = sheet
    request_patch(capture, [Wanted(server.url("/site.css"), server.url())], None)
    use_proxy(password="old")
    worker = workers()
    waiting = Patch.objects.filter(state="waiting", attempt=0, message__contains="GLEANERY_PROXY")
    eventually(lambda: worker.turn() or waiting.exists(), 30)
    use_proxy()
    Patch.objects.update(lease_until=timezone.now())
    eventually(lambda: worker.turn() or Patch.objects.filter(state="indexing", message="").exists(), 30)
    assert "via" in server.log[-1].headers


@pytest.mark.parametrize("changes", [{"password": "old"}, {}], ids=["refuses us", "forbids the site"])
def test_live_checks_and_feeds_blame_no_site(collection, web, use_proxy, forbidden, changes):
    use_proxy(**changes)
    server = web() if changes else forbidden
    site = make.approved_site(collection, server.url())
    liveness.ask_for(collection.sites.all())
    archivability.ask_for(site)
    actions.save_feed(Source(collection=collection, url=server.url("/feed")))
    state = Source.objects.get().state
    run_live_jobs()
    check, feed = LiveCheck.objects.get(), Source.objects.get()
    assert (check.verdict, bool(check.due_at)) == (("", True) if changes else ("closed", False))
    assert (feed.state, feed.failures) == (state, 0) and feed.due_at > timezone.now()
    assert "GLEANERY_PROXY" in Examination.objects.get().problem
    [remark] = check_live(server.url(), Profile())
    assert remark.code == "unchecked" and "GLEANERY_PROXY" in remark.text


def test_an_s3_store_is_reached_through_the_proxy(web, use_proxy, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    server = web({})
    options = {"bucket_name": "warcs", "endpoint_url": server.url(""), "access_key": "a", "secret_key": "b"}
    use_proxy()
    assert not Bucket("s3", **options).exists("file")
    assert "gateway.example" in server.log[-1].headers["via"]
    use_proxy(username="")
    with pytest.raises(OSError, match="GLEANERY_PROXY"):
        Bucket("s3", **options).exists("file")
