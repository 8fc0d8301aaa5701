import pytest
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from access import usage_stats
from access.models import Use
from access.policy import previews
from access.policy.viewers import OWN_VIEWER, PUBLIC
from access.replay.links import replay_path
from tests.support import make

FIREFOX = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
BROWSER = {"user-agent": FIREFOX}


@pytest.fixture
def capture(collection, web):
    return make.public_capture(collection, web().url(), "Sample, Sam", "candidate")


def counted(**of):
    usage_stats.store_counts()
    return dict(Use.objects.filter(**of).values_list("kind", "count"))


def test_readers_are_counted_for_the_collection_and_the_site_and_nothing_of_them_is_kept(capture, reader, replay):
    record, frame = capture.site.record.get_absolute_url(), replay_path(capture.captured_at, capture.entry_url)
    pages = [record, record, reverse("catalog:mods", args=[capture.site.record.pk]), "/search/?q=secretword"]
    pages += [f"/collections/vote/{query}" for query in ("", "?q=sam", "?q=sam&page=2", "?format=csv", "?utm_source=x")]
    for page in [*pages, "/search/?q=secretword&collection=vote", "/search/"]:
        assert reader.get(page, headers=BROWSER).status_code == 200
    raw = replay_path(capture.captured_at, capture.entry_url, "id_")
    for page in (frame, frame.replace("/web/", "/web/static/banner/"), raw, f"{frame}never-captured"):
        replay.get(page, headers=BROWSER)
    assert not Use.objects.exists()
    whole = {"record_views": 2, "downloads": 2, "searches": 2, "replayed_pages": 2}
    assert counted(collection=capture.site.collection, site=None) == whole
    assert counted(site=capture.site) == {"record_views": 2, "downloads": 1, "replayed_pages": 2}
    assert counted(collection=None) == {"searches": 1}
    reader.get(record, headers=BROWSER)
    assert counted(site=capture.site)["record_views"] == 3 and Use.objects.count() == 8
    assert [field.name for field in Use._meta.fields] == ["id", "day", "collection", "site", "kind", "count"]


def test_staff_robots_and_our_own_pictures_are_not_counted(capture, cast, reader, replay):
    record, frame = capture.site.record.get_absolute_url(), replay_path(capture.captured_at, capture.entry_url)
    for agent in ("", "curl/8.5", "Mozilla/5.0 (compatible; Examplebot/2.1)", f"{FIREFOX} HeadlessChrome/140"):
        reader.get(record, headers={"user-agent": agent})
    reader.head(record, headers=BROWSER)
    reader.get(record, headers=BROWSER | {"sec-purpose": "prefetch"})
    cast.client("cataloguer").get(record, headers=BROWSER)
    replay.get(frame, headers=BROWSER, **{OWN_VIEWER: PUBLIC})
    replay.get(previews.ticket_url(previews.Grant(cast.user("reviewer").pk, capture.site_id), frame))
    assert replay.get(frame, headers=BROWSER).status_code == 200
    assert counted() == {}


def test_a_partners_download_counts_once_and_a_curators_not_at_all(capture, cast):
    address = cast.api("partner").get(reverse("preservation:wasapi")).json()["files"][0]["locations"][0]
    for who, headers in (("partner", {}), ("partner", {"range": "bytes=10-"}), ("curator", {})):
        assert make.body(cast.api(who).get(address, headers=headers))
    assert counted(site=capture.site) == {"downloads": 1}


def test_counting_asks_nothing_of_the_database_and_outlasts_its_faults(collection, rf):
    def locked(*query):
        raise OperationalError("database is locked")

    site = make.approved_site(collection)
    with CaptureQueriesContext(connection) as queries:
        usage_stats.count(rf.get("/", headers=BROWSER), PUBLIC, usage_stats.Kind.REPLAYED_PAGE, site)
    assert not queries
    with connection.execute_wrapper(locked), pytest.raises(OperationalError):
        usage_stats.store_counts()
    collection.pk += 1000  # as if it had been deleted meanwhile
    usage_stats.count(rf.get("/", headers=BROWSER), PUBLIC, usage_stats.Kind.SEARCH, collection)
    assert counted(site=None) == {"replayed_pages": 1}
