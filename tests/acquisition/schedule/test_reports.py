"""The exports, the calendar and the forecast."""

import csv
import io
from datetime import UTC, date, datetime, timedelta

import pytest
from django.urls import reverse
from django.utils import timezone
from lxml import etree

from acquisition.models import Capture
from acquisition.schedule.calendar import month_of
from acquisition.schedule.forecast import forecast
from acquisition.schedule.requests import start_requests
from tests.acquisition.schedule.steps import (
    FRONT_PAGE,
    bucket,
    capture_by_hand,
    end,
    end_all,
    just,
    site_in,
    window_for,
)
from tests.support import make
from tests.support.warcs import imported, response, warc

URL = "http://site.example/?a=1&b=x|y"


def at(day, hour):
    return datetime(2026, 10, day, hour, tzinfo=UTC)


@pytest.fixture
def history(collection, clock):
    """A daily site that is captured on the 20th and the 22nd, and fails on the 21st. On the 19th it is live."""
    site = make.approved_site(collection, URL, kind="press")
    site.crawl_requests.all().delete()
    start_requests(just(site), bucket(collection, "daily"), None)
    window_for(collection, [site], at(19, 12), at(19, 13))
    for moment, state in (
        (at(19, 12), "finished"),
        (at(20, 1), "finished"),
        (at(21, 1), "failed"),
        (at(22, 1), "finished"),
    ):
        clock.set(moment)
        clock.run()
        end_all(state)
    return site


def exported(cast, name):
    return make.body(cast.client("curator").get(reverse("export", args=["vote", name])))


def test_crawl_requests_as_xml(history, cast):
    (info,) = etree.fromstring(exported(cast, "crawl-requests")).xpath("/seed-data/crawl-info")
    assert [info.get("url"), *info.xpath("crawl/include/@url")] == [URL] * 3
    assert [dict(crawl.attrib) for crawl in info] == [
        {"category": "Press", "period": "24h", "started": "2026-10-19T09:30:00Z", "stopped": ""},
        {"category": "LIVE", "period": "1h", "started": "2026-10-19T12:00:00Z", "stopped": "2026-10-19T13:00:00Z"},
    ]


def test_crawl_detail_has_three_parts_to_a_line(history, cast):
    url = URL.replace("|", "%7C")
    assert exported(cast, "crawl-detail").decode().splitlines() == [f"1h|1|{url}", f"24h|1|{url}", f"24h|3|{url}"]


def test_crawl_summary(history, cast):
    (row,) = csv.DictReader(io.StringIO(exported(cast, "crawl-summary").decode("utf-8-sig")))
    assert [row[f"24h_{part}"] for part in ("times", "first", "last", "not_times", "not_first", "not_last")] == [
        *("2", "2026-10-20T01:00:00Z", "2026-10-22T01:00:00Z", "1", "2026-10-21T01:00:00Z", "2026-10-21T01:00:00Z")
    ]
    assert (row["URL"], row["1h_times"], row["1w_times"], row["1w_last"]) == (URL, "1", "0", "")


def test_the_calendar_shows_the_past_and_what_is_to_come_until_the_end_date(history, collection):
    collection.time_zone, collection.ends_on = "UTC", date(2026, 10, 26)
    collection.save()
    window_for(collection, [history], at(24, 20), at(25, 2))
    days = {day.date.day: day for week in month_of(collection, 2026, 10)[1:] for day in week}
    assert [[(run.bucket.slug, run.missed_sites) for run in days[day].past] for day in (19, 20, 21)] == [
        *([("hourly", 0)], [("daily", 0)], [("daily", 1)])
    ]
    assert [{run.bucket.slug: run.count for run in days[day].to_come} for day in range(22, 28)] == [
        *({}, {"daily": 1}, {"hourly": 4, "daily": 1}, {"hourly": 2, "daily": 1}, {"daily": 1}, {})
    ]
    assert [number for number, day in days.items() if day.windows] == [19, 24, 25]


def captured(collection, url, minutes, urls=100):
    capture = capture_by_hand(site_in(collection, url=url))
    end(capture, started_at=timezone.now() - timedelta(minutes=minutes), url_count=urls, byte_count=urls * 1000)
    capture.files.create(name=str(capture.pk), size=urls * 100, sha256="")
    return capture.site


def test_a_forecast_needs_earlier_captures(collection, clock):
    expected = forecast(window_for(collection, [site_in(collection)], at(20, 6), at(20, 16)))
    assert (expected.crawls, expected.sites, expected.likely_bytes) == (10, 1, None)


def test_a_forecast_counts_shared_hosts_slow_sites_and_unknown_ones(collection, clock):
    shared = [captured(collection, f"http://shared.example/{n}/", 40) for n in range(2)]
    quick, unknown = captured(collection, "http://quick.example/", 10), site_in(collection)
    expected = forecast(window_for(collection, [*shared, quick, unknown], at(20, 6), at(20, 16), profile=None))
    assert (expected.measured, expected.too_slow, expected.crawl_duration) == (3, 2, timedelta(minutes=80))
    assert (expected.likely_bytes, expected.most_bytes) == (30 * 10_000, 30 * 100_000)  # 5 + 5 + 10 + 10 captures
    assert expected.ends_at == at(20, 16) + timedelta(minutes=20)


def test_a_front_page_is_forecast_from_its_like_or_as_a_share_of_the_site(collection, clock):
    site = captured(collection, "http://large.example/", 1000, urls=3000)
    window = window_for(collection, [site], at(20, 6), at(20, 7), profile=FRONT_PAGE)
    assert forecast(window).crawl_duration == timedelta(minutes=10)
    start_requests(just(site), bucket(collection, "hourly"), None, FRONT_PAGE)
    clock.run(minutes=30)
    end(Capture.objects.latest("pk"), started_at=timezone.now() - timedelta(seconds=7), url_count=5)
    assert forecast(window).crawl_duration == timedelta(seconds=7)


@pytest.mark.parametrize("profile", [None, FRONT_PAGE])
def test_a_forecast_prefers_a_whole_capture_to_an_imported_or_stopped_one(collection, clock, profile):
    site = captured(collection, "http://large.example/", 10)
    window = window_for(collection, [site], at(20, 6), at(20, 7), profile=profile)
    before = forecast(window)
    end(capture_by_hand(site), started_at=timezone.now(), url_count=1, halt="stop")
    imported(collection, warc(response(site.url)))
    assert forecast(window) == before


def test_a_forecast_from_an_import_alone_needs_storage(collection, clock):
    site = site_in(collection)
    imported(collection, warc(response(site.url, b"x" * 500)))
    assert forecast(window_for(collection, [site], at(20, 6), at(20, 8))).likely_bytes == 1000


def test_an_open_windows_forecast_is_of_what_is_left(collection, clock):
    site = captured(collection, "http://quick.example/", 1)
    window = window_for(collection, [site], at(19, 10), at(19, 20), profile=None)
    clock.run(hours=8)
    assert (forecast(window).crawls, forecast(window).likely_bytes) == (2, 20_000)
