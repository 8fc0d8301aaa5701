from datetime import UTC, datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from acquisition.models import Crawl, EventWindow
from collection.profiles import Profile
from collection.seedlists.importer import import_seeds
from collection.seedlists.options import Options
from crawler.rules import make_rule
from tests.acquisition.schedule.steps import FRONT_PAGE, end_all, just, site_in, stays, window_for
from tests.support import make
from tests.support.forms import confirm
from tests.support.warcs import imported, response, warc


def page(name, *args):
    return reverse(f"acquisition:{name}", args=args or ["vote"])


def test_a_curator_adds_a_bucket_and_puts_the_filtered_sites_into_it(collection, cast, clock):
    paper, other = make.approved_site(collection, kind="press"), site_in(collection, url="http://other.example/")
    client = cast.client("curator")
    refused = client.post(page("new_bucket"), {"name": "Mornings", "rule": "30 6"}).text
    assert "five parts" in refused and 'value="Mornings"' in refused
    saved = client.post(page("new_bucket"), {"name": "Mornings", "rule": "30 6 * * 1-5"}, follow=True).text
    assert "20 Oct 2026, 06:30" in saved and "Monday through Friday" in saved
    client.post(page("new_requests") + "?type=Press", {"everything": "on", "bucket": "mornings", "profile": "page"})
    assert paper.crawl_requests.get(bucket__slug="mornings").profile == FRONT_PAGE and stays(other) == []
    confirm(
        client.post(page("requests") + "?bucket=mornings&current=true", {"everything": "on", "reason": "Closed down"})
    )
    assert "Closed down" in client.get(page("requests") + "?current=false").text


def test_a_sites_exclusions_and_pause_hold_under_a_buckets_profile(collection, cast, clock):
    site, rule = site_in(collection), make_rule("exclude", "prefix", "site.example/private/")
    cast.client("curator").post(page("schedule_site", site.pk), {"bucket": "hourly", "profile-shortcut": "page"})
    just(site).update(profile=Profile(rules=[rule], delay=9))
    clock.run(minutes=30)
    frozen = site.captures.get().crawl_settings
    assert (frozen["scope"], frozen["rules"], frozen["delay"]) == ("page", [rule], 9)
    assert "This page only" in cast.client("nominator").get(site.get_absolute_url()).text


def test_the_site_page_says_why_a_site_is_not_captured(collection, cast, forbidden):
    site = make.approved_site(collection)
    forbidden[site.pk] = "The owner has not agreed yet."
    assert "The owner has not agreed yet." in cast.client("curator").get(site.get_absolute_url()).text


def test_a_window_is_planned_in_the_collections_time_zone(collection, cast, clock):
    collection.time_zone = "America/New_York"
    collection.save()
    site, client = site_in(collection), cast.client("acquisition")
    values = {"name": "Vote", "bucket": collection.buckets.get(slug="hourly").pk, "what": "page"}
    values |= {"starts_at": "2026-11-03T06:00", "ends_at": "2026-11-03T05:00"}
    assert "must end after it starts" in client.post(page("new_window"), values).text
    address = client.post(page("new_window"), values | {"ends_at": "2026-11-03T22:00"}).url
    window = EventWindow.objects.get()
    assert (window.starts_at, window.profile) == (datetime(2026, 11, 3, 11, tzinfo=UTC), FRONT_PAGE)
    assert "1 site was put into the window" in client.post(address, {"id": site.pk}, follow=True).text
    assert 'value="2026-11-03T06:00"' in client.get(page("edit_window", window.pk)).text
    assert "Hourly × 16" in client.get(page("calendar") + "?month=2026-11").text
    confirm(client.post(page("edit_window", window.pk), {"action": "cancel"}))
    assert not EventWindow.objects.exists() and "was cancelled" in site.events.first().text


@pytest.mark.parametrize("month", ["", "soon", "2026-13", "0001-01", "9999-12"])
def test_a_month_that_makes_no_sense_shows_this_one(cast, clock, month):
    assert "October 2026" in cast.client("curator").get(page("calendar"), {"month": month}).text


def test_pages_make_no_more_queries_for_more_sites(collection, cast, clock):
    counts, client = [], cast.client("curator")
    for more in (1, 6):
        sites = [site_in(collection, "hourly", url=f"http://site{more}-{n}.example/") for n in range(more)]
        window = window_for(collection, sites, *(datetime(2026, 11, day, tzinfo=UTC) for day in (3, 4)))
        clock.run(minutes=60)
        end_all()
        pages = [page(name) for name in ("schedule", "requests", "new_requests", "crawls", "calendar", "windows")]
        pages += [page("captures"), page("alerts"), "/staff/monitor/", sites[0].get_absolute_url()]
        with CaptureQueriesContext(connection) as queries:
            for address in (*pages, Crawl.objects.latest("pk").get_absolute_url(), window.get_absolute_url()):
                assert client.get(address).status_code == 200
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_a_program_schedules_through_the_api(collection, cast, clock):
    site, api = site_in(collection), cast.api("acquisition")

    def send(method, path, **values):
        return getattr(api, method)(f"/api/v1/{path}/", values, content_type="application/json").json()

    stay = {"collection": "vote", "sites": [site.pk], "bucket": "hourly", "profile": {"scope": "page"}}
    assert send("post", "crawl-requests", **stay) == {"started": 1, "left_out": []}
    assert send("post", "crawl-requests", **stay) == {"started": 0, "left_out": [site.pk]}
    assert "no site 999" in send("post", "crawl-requests", **stay | {"sites": [999]})["fields"]["sites"][0]
    clock.run(minutes=30)
    end_all("failed", message="Gone.")
    (crawl,) = api.get("/api/v1/crawls/?bucket=hourly").json()["results"]
    (entry,) = api.get(f"/api/v1/crawl-entries/?crawl={crawl['id']}").json()["results"]
    assert (crawl["number"], crawl["failed"], entry["site"], entry["why"]) == (1, 1, site.pk, "Gone.")
    stopped = send("post", f"crawl-requests/{entry['request']}/stop")
    assert (stopped["started_by"], stopped["stopped_by"], stopped["profile"]["scope"]) == (*["acquisition"] * 2, "page")

    times = {"starts_at": "2026-11-03T06:00:00-05:00", "ends_at": "2026-11-03T09:00:00-05:00"}
    window = send("post", "event-windows", name="Vote", **stay, **times)
    assert api.get(f"/api/v1/event-windows/{window['id']}/forecast/").json()["crawls"] == 3
    assert (window["sites"], send("patch", f"event-windows/{window['id']}", sites=[])["sites"]) == ([site.pk], [])


def test_a_site_and_its_captures_show_the_schedules_clock_and_crawl(collection, cast, clock):
    collection.time_zone = "America/New_York"
    collection.save()
    site, client = site_in(collection, "daily"), cast.client("curator")
    shown = client.get(site.get_absolute_url()).text
    assert "20 Oct 2026, 01:00" in shown and "America/New_York" in shown
    clock.run(hours=19, minutes=30)
    client, capture = cast.client("acquisition"), site.captures.get()
    for address in (page("captures"), capture.get_absolute_url()):
        assert "20 Oct 2026, 01:00" in (shown := client.get(address).text)
    assert "Daily, crawl 1" in shown


def test_an_imported_capture_shows_its_own_date_and_its_file(collection, cast, clock):
    site, client = site_in(collection), cast.client("curator")
    source = imported(collection, warc(response(site.url, at="2002-11-05T12:00:00Z")))
    capture = site.captures.get()
    for address in (site.get_absolute_url(), page("captures"), capture.get_absolute_url()):
        shown = client.get(address).text
        assert "5 Nov 2002, 12:00" in shown and ">Imported<" in shown
    assert source.get_absolute_url() in shown
    assert client.get(page("capture_log", capture.pk)).status_code == 200
    api, route = cast.api("curator"), f"/api/v1/captures/{capture.pk}/"
    assert api.get(route).json()["is_imported"] and api.get(route + "log/").json()["results"] == []
    assert api.get(route + "reports/").json()["types"][0]["mime"] == "text/html"


def test_changing_a_stays_bucket_moves_the_site(collection, cast):
    site = site_in(collection, "hourly", "weekly")
    cast.client("curator").post(page("schedule_site", site.pk) + "?bucket=hourly", {"bucket": "daily"})
    assert stays(site) == ["daily", "weekly"]
    assert site.crawl_requests.get(bucket__slug="hourly").stop_reason == "Moved to “Daily”"


def test_a_window_marks_the_sites_that_still_await_approval(collection, cast, clock):
    times = (datetime(2026, 11, day, tzinfo=UTC) for day in (3, 4))
    window = window_for(collection, [make.nominated_site(collection, "http://new.example/")], *times)
    assert "Once approved" in cast.client("curator").get(window.get_absolute_url()).text


def test_the_lists_of_over_a_thousand_sites_can_be_downloaded(collection, cast, clock):
    """SQLite refuses a query with 1,000 alternatives, which is how Django prefetches a foreign key there."""
    listed = "URL\n" + "".join(f"http://site{n}.example/\n" for n in range(1010))
    import_seeds(collection, listed.encode(), "sites.csv", None, Options(approve=True))
    clock.run(minutes=1)
    for address in (page("requests"), Crawl.objects.get().get_absolute_url()):
        assert make.body(cast.client("curator").get(address, {"export": "csv"})).count(b"\n") == 1011
