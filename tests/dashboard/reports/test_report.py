import io
from datetime import date

import pytest
from django.core.management import CommandError, call_command
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import load_workbook
from python_calamine import CalamineWorkbook

from access.models import Use
from access.policy import permissions
from acquisition.captures.deletion import delete_captures
from acquisition.models import Capture, Crawl, CrawlEntry, WarcFile
from catalog.models import Record
from catalog.records.publication import publish_collection, withdraw
from collection.lifecycle import create_collection
from collection.models import Event, Nomination, Producer
from collection.sites.merge import merge_sites
from collection.sites.seeds import add_seed
from dashboard.models import Tally
from dashboard.reports import tallies
from dashboard.reports.figures import Report
from dashboard.reports.periods import DAY, Period, preset
from dashboard.reports.sections import sections_of
from notification.models import Notice
from qa.models import Check
from qa.review.rates import verification_rate
from tests.dashboard.reporting import ended
from tests.support import make

JANUARY, FEBRUARY = Period(date(2024, 1, 1), date(2024, 1, 31)), Period(date(2024, 2, 1), date(2024, 2, 29))
PAGE = "/staff/collections/vote/report/"


def figures(of, period):
    return {each.label: each.value for section in sections_of(Report(of, period)) for each in section.figures}


@pytest.fixture
def january(collection, clock):
    at = clock("2024-01-20 12:00")
    penny = make.approved_site(collection, "http://www.penny.example/", "Penny", "candidate")
    add_seed(penny, "http://penny.example/shop", None)
    sam = make.approved_site(collection, "http://host.example/sam/", "Sam", "candidate")
    party = make.approved_site(collection, "http://host.example/party/", "Teapots", "party")
    make.nominated_site(collection, "http://waiting.example/")
    captures = [ended(penny, at, size=1000), ended(sam, at, size=500), ended(party, at, "failed", message="No answer.")]
    ended(party, at, is_test=True)
    crawl = Crawl.objects.create(bucket=collection.buckets.first(), number=1, started_at=at)
    for capture, state in zip(captures, ("captured", "captured", "failed"), strict=True):
        CrawlEntry.objects.create(crawl=crawl, request=capture.site.crawl_requests.get(), state=state)
        Check.objects.create(capture=capture, site=capture.site, at=at, arrived_at=at, checked_at=at, page_count=2)
    Check.objects.filter(site=penny).update(verified_at=at, on_time=True)
    Notice.objects.create(collection=collection, kind="notice", state="sent", sent_at=at)
    permissions.record_answer([penny.pk], "granted", None, source="A call")
    publish_collection(collection, None)
    for site, count in ((None, 9), (penny, 2), (sam, 3), (party, 4)):
        Use.objects.create(day=at.date(), collection=collection, site=site, kind="record_views", count=count)
    Event.objects.update(at=at)
    Nomination.objects.update(created_at=at)
    clock("2024-02-01 00:03")
    Tally.objects.create(
        collection=collection, day=at.date(), counted_at=at, stored_bytes=0, holdings={"producer_types": []}
    )
    tallies.take_tallies()
    return penny, sam, party


def test_it_counts_each_part_of_the_work(january, collection):
    expected = {"Sites": 3, "Domains": 2, "URLs": 4, "Nominated": 4, "Approved": 3, "Crawls": 1, "Captures finished": 2}
    expected |= {"Captures failed": 1, "Stored": 1500, "Notices sent": 1, "Answers": 1, "Captures verified": 1}
    expected |= {"Published records": 3, "Newly published": 3, "Record views": 9, "URLs fetched": 9}
    found = figures(collection, JANUARY)
    assert {label: found[label] for label in expected} == expected
    report = Report(collection, JANUARY)
    assert report.verification == verification_rate(collection) and not report.remarks
    lines = [(each.name, each.sites, each.domains, each.urls, each.captured) for each in report.at_end.producer_types]
    assert lines == [("Candidate", 2, 2, 3, 2), ("Party", 1, 1, 1, 0)]
    assert report.buckets[0][1:] == (1, 2, 1, 0) and report.failing_sites == [(january[2], 1, "No answer.")]
    assert [part.captures_finished for part in report.over_time] == [0, 0, 2, 0, 0]


def test_a_past_period_does_not_drift(january, collection, clock):
    penny, sam, party = january
    before, at = figures(collection, JANUARY), clock("2024-02-10 12:00")
    merge_sites(sam, penny, None)
    Producer.objects.update(type=None)
    permissions.record_answer([penny.pk, party.pk], "refused", None, source="A letter")
    withdraw(Record.objects.filter(site=party), None)
    delete_captures(Capture.objects.filter(site=party), "A mistake", None)
    Check.objects.filter(verified_at=None).update(verified_at=at, on_time=True)
    WarcFile.objects.filter(size=500).delete()
    ended(party, at, size=40, finished_at=JANUARY.start)  # an old crawl, imported now
    tallies.take_tallies()
    assert figures(collection, JANUARY) == before
    report = Report(collection, preset("this-month"))
    assert (report.at_start.stored_bytes, report.at_end.stored_bytes, report.captures["finished"]) == (1500, 1040, 1)
    assert [part.stored_bytes for part in report.over_time] == [1500] * 9 + [1040]
    assert report.at_end.total.outcomes["refused"] == 2
    assert [each[:2] for each in Report(collection, JANUARY).most_used] == [(penny, 5), (party, 4)]


def test_it_says_when_a_count_is_not_of_its_day(collection, clock, monkeypatch):
    make.approved_site(collection)
    clock("2024-02-20 17:00")
    for _sweep in range(2):
        tallies.take_tallies()
    assert Tally.objects.count() == 1 and "first counted on 20 February" in Report(collection, JANUARY).remarks[0]
    assert Report(collection, Period(date(2023, 1, 1), date(2023, 12, 31))).at_end.total.sites == 0
    clock("2024-03-04 09:00")
    make.approved_site(collection, "http://march.example/")
    tallies.take_tallies()
    report = Report(collection, Period(date(2024, 2, 21), FEBRUARY.until))
    assert "as counted on 20 Feb 2024, 17:00" in report.remarks[0] and report.at_end.total.sites == 1
    make.approved_site(collection, "http://later.example/")
    assert Report(collection, preset("this-month")).at_end.total.sites == 3
    monkeypatch.setattr(tallies, "LARGE", 2)
    report = Report(collection, preset("this-month"))
    assert report.at_end.total.sites == 2 and "last counted on 4 Mar 2024, 09:00" in report.remarks[0]


def test_days_are_those_of_the_archives_time_zone(collection, clock, settings):
    settings.TIME_ZONE = "Pacific/Auckland"
    ended(make.approved_site(collection), clock("2024-01-31 11:30"))
    assert preset("last-month") == JANUARY and preset("last-quarter") == Period(date(2023, 10, 1), date(2023, 12, 31))
    assert [Report(collection, each).captures["finished"] for each in (JANUARY, preset("this-month"))] == [0, 1]


@given(st.dates(date(1990, 1, 1), date(2030, 1, 1)), st.integers(0, 120) | st.integers(0, 9000))
def test_a_periods_parts_cover_it_and_fit_a_chart(since, days):
    parts = Period(since, since + days * DAY).parts()
    assert [part.since for part in parts] == [since, *(part.until + DAY for part in parts[:-1])]
    assert parts[-1].until == since + days * DAY and len(parts) <= 26


def test_the_page_takes_any_period_and_names_a_wrong_one(january, cast):
    client = cast.client("cataloguer")
    for query, shown in {
        "period=last-month": "January 2024",
        "since=20/01/2024&until=9999-12-31": "20 January to 1 February 2024",
    }.items():
        assert shown in client.get(f"{PAGE}?{query}").text
    wrong = {"since=2024-01-09&until=2024-01-02": "before the first", "since=2030-01-01": "in the future"}
    for query, cause in (
        wrong | {"until=0001-01-01": "1990", "since=soon": "valid date", "period=x": "valid choice"}
    ).items():
        answer = client.get(f"{PAGE}?{query}")
        assert answer.status_code == 400 and cause in answer.text


def test_the_report_on_all_collections_has_only_the_viewers_own(january, cast):
    make.approved_site(create_collection("zoo", "Secret Zoo"), "http://zoo.example/")
    pages = {who: cast.client(who).get("/staff/report/?period=all") for who in ("curator", "administrator")}
    assert pages["curator"].context["report"].at_end.total.sites == 3 and "Secret Zoo" not in pages["curator"].text
    assert "Secret Zoo" in pages["administrator"].text


def test_the_workbook_has_numbers_and_dates_and_keeps_text_as_text(january, collection, cast):
    Producer.objects.filter(name="Teapots").update(name="=HYPERLINK(\x0b1)")
    Capture.objects.update(message="#N/A")
    content = cast.client("reviewer").get(f"{PAGE}?period=last-month&export=xlsx").content
    book = load_workbook(io.BytesIO(content))
    summary = {row[1]: row[2] for row in book["Summary"].values}
    assert summary["Stored (bytes)"] == 1500 and summary["Verification rate"] == pytest.approx(1 / 3)
    assert book["Summary"]["B2"].value.date() == date(2024, 1, 1) and book["Summary"].column_dimensions["F"].width > 40
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n", "d"}
    failures = CalamineWorkbook.from_filelike(io.BytesIO(content)).get_sheet_by_name("Failures").to_python()
    assert ["=HYPERLINK(1)", 1, "#N/A"] in failures


def test_the_api_gives_the_same_figures_and_names_a_wrong_period(january, collection, cast):
    api, address = cast.api("reviewer"), "/api/v1/collections/vote/progress/"
    found = api.get(f"{address}?period=last-month").json()
    assert (found["since"], found["until"], found["collections"]) == ("2024-01-01", "2024-01-31", ["vote"])
    assert [found["at_end"]["total"][name] for name in ("sites", "domains", "urls")] == [3, 2, 4]
    assert found["failing_sites"] == [{"site": january[2].pk, "failures": 1, "message": "No answer."}]
    assert found["use"]["record_views"] == sum(part["record_views"] for part in found["over_time"]) == 9
    assert "Summary" in load_workbook(io.BytesIO(api.get(f"{address}xlsx/?since=2024-01-05").content))
    assert "before the first" in api.get(f"{address}?since=2024-01-09&until=2024-01-02").json()["fields"]["until"][0]


def test_a_limited_token_gets_no_figure_of_the_whole_archive(january, collection, cast):
    make.approved_site(create_collection("zoo", "Secret Zoo"), "http://zoo.example/")
    whole = cast.api("administrator").get("/api/v1/progress/").json()
    limited = cast.api("administrator", collections=[collection]).get("/api/v1/progress/").json()
    assert (whole["at_end"]["total"]["sites"], whole["archive_searches"]) == (4, 0)
    assert (limited["at_end"]["total"]["sites"], limited["archive_searches"]) == (3, None)


def test_the_export_command_takes_a_period(january, tmp_path):
    out = tmp_path / "report.xlsx"
    for period, first in (({}, date(2024, 1, 10)), ({"since": "2024-01-25"}, date(2024, 1, 25))):
        call_command("export", "report", collection="vote", out=out, **period)
        assert load_workbook(out)["Summary"]["B2"].value.date() == first
    for name, until, cause in (
        ("report", "soon", "--until: Enter a valid date"),
        ("seeds", "2024-01-25", "go with report"),
    ):
        with pytest.raises(CommandError, match=cause):
            call_command("export", name, collection="vote", out=out, until=until)
