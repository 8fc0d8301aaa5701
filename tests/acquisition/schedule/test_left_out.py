"""What a step skips is named, and what breaks off is tried again."""

from django.urls import reverse

from acquisition.captures import control
from acquisition.captures.on_demand import capture_now
from acquisition.index import indexer
from acquisition.models import Capture, CrawlEntry, CrawlRequest
from acquisition.schedule.requests import stop_requests
from crawler.engine import Engine
from tests.acquisition.dispatching import chain
from tests.acquisition.index.test_indexer import crawled
from tests.acquisition.schedule.steps import outcomes, site_in
from tests.support import make


def left_out(page):
    return [str(message) for message in page.context["messages"] if "Left out" in str(message)]


def test_bulk_steps_name_the_rows_that_they_skip(collection, cast):
    there = site_in(collection, "hourly", url="http://there.example/")
    new = make.approved_site(collection, "http://new.example/")
    staff = cast.client("curator")
    chosen = {"id": [there.pk, new.pk], "bucket": collection.buckets.get(slug="hourly").slug}
    (text,) = left_out(staff.post(reverse("acquisition:new_requests", args=["vote"]), chosen, follow=True))
    assert "there.example" in text and "new.example" not in text
    sent = {"collection": "vote", "sites": [there.pk, new.pk], "bucket": "hourly"}
    assert cast.api("curator").post("/api/v1/crawl-requests/", sent, "application/json").json() == {
        "started": 0,
        "left_out": [there.pk, new.pk],
    }

    hourly = CrawlRequest.objects.filter(bucket__slug="hourly")
    stop_requests(hourly.filter(site=there), None)
    chosen = {"id": list(hourly.values_list("pk", flat=True))}
    (text,) = left_out(staff.post(reverse("acquisition:requests", args=["vote"]), chosen, follow=True))
    assert "there.example" in text and "new.example" not in text

    ids = capture_now(collection.sites.all(), None)
    control.pause(there.captures.all(), None)
    (text,) = left_out(staff.post(reverse("acquisition:monitor"), {"action": "pause", "id": ids}, follow=True))
    assert "there.example" in text and "new.example" not in text


def test_a_capture_that_broke_off_is_kept_and_its_site_is_tried_again(collection, clock, web, monkeypatch):
    monkeypatch.setattr(Engine, "_limit", lambda engine: engine.progress.urls >= 3 and 1 / 0)
    site_in(collection, "hourly", url=web(chain(5)).url())
    clock.run(minutes=30)
    broken = crawled(Capture.objects.get())
    indexer.index_waiting()
    assert Capture.objects.get().state == "finished" and outcomes("hourly") == [(1, "failed")]
    clock.run(minutes=10)
    entry = CrawlEntry.objects.get(crawl__bucket__slug="hourly")
    assert (entry.tries, entry.state) == (2, "pending") and entry.capture != broken
