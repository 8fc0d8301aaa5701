"""Whether a seed report comes before its archive files or after them, the same is open."""

import json

import pytest
from django.db import transaction

from access.models import Sorting, Takedown
from access.policy import late_lists, surt_ranges, takedowns
from access.policy.decision import PUBLIC, visible_resources
from access.policy.late_lists import sort_next
from access.policy.permissions import set_policy
from access.policy.withholding import set_withheld
from access.tasks import sort_captures
from acquisition.imports import importer
from acquisition.index.rebuild import rebuild_index
from acquisition.models import Capture, Resource, WarcFile
from catalog.records.publication import publish_collection
from collection.lifecycle import create_collection
from collection.models import Event
from preservation.closures.reapplication import reapply
from preservation.closures.snapshot import take_snapshot
from tests.preservation.erasure.test_execution import erase
from tests.support import lists, make, warcs

HOST = "http://college.example/"
BOARD = f"{HOST}board/"
NEWS = f"{HOST}news/"
page = warcs.response


def picture(url, on=""):
    return warcs.response(url, url.encode(), mime="image/jpeg") + (warcs.request(url, on) if on else b"")


def moved(url, to):
    return warcs.response(url, b"", status="301 Moved", more=f"Location: {to}\r\n")


MIXED = [
    *(page(NEWS), page(BOARD), picture(f"{HOST}up/public.jpg", NEWS)),
    *(picture(f"{HOST}up/secret.jpg", BOARD), picture("http://cdn.example/secret.jpg", BOARD), page(f"{NEWS}1")),
]
OF_NEWS = {NEWS, f"{NEWS}1", f"{HOST}up/public.jpg"}
# Private seeds, public seeds, the crawl jobs, and what is open.
CASES = {
    "one-job-for-both": ([BOARD], [NEWS], [MIXED], OF_NEWS),
    "from-the-front-page": ([BOARD], [NEWS], [[page(HOST), *MIXED]], {HOST, *OF_NEWS}),
    "the-host-is-a-public-seed": ([BOARD], [HOST], [[page(HOST), *MIXED]], {HOST, *OF_NEWS}),
    "no-referrers": (
        [BOARD],
        [HOST],
        [[page(HOST), picture(f"{HOST}logo.jpg"), page(BOARD), picture(f"{HOST}secret.jpg")]],
        {HOST, f"{HOST}logo.jpg"},
    ),
    "the-hosts-only-seed": ([BOARD], [], [[page(HOST), page(BOARD), picture(f"{HOST}secret.jpg")]], set()),
    "redirects-and-subdomains": (
        [f"{HOST}board", f"{HOST}gone/", "http://old.example/", "http://wide.example"],
        [f"{HOST}news"],
        [
            [page(f"{HOST}board"), picture(f"{HOST}uploads/a.jpg")],
            [page(f"{HOST}news"), page(f"{NEWS}1"), page(f"{BOARD}2"), moved(f"{HOST}gone/", HOST)],
            [moved("http://old.example/", "https://new.example/"), page("https://new.example/")],
            [page("https://new.example/deep"), picture("http://cdn.example/deep.jpg")],
            [page("http://sub.wide.example/")],
        ],
        {f"{HOST}news", f"{NEWS}1"},
    ),
}


@pytest.fixture
def blank(db):
    collection = create_collection("moved", template="blank")
    set_policy(collection, None, "open")
    return collection


def report(collection, private=(BOARD,), public=(NEWS,), **options):
    rows = [f"{url},normal,{url in public}\n" for url in (*private, *public)]
    return lists.imported(collection, "Seed URL,Type,Access\n" + "".join(rows), approve=True, **options)


def crawled(collection, *jobs, first=1):
    for number, records in enumerate(jobs, first):
        name = f"ARCHIVEIT-1-WEEKLY-JOB{number}-20021105120000000-00000.warc.gz"
        split = [b"WARC/1.0\r\n" + each for record in records for each in record.split(b"WARC/1.0\r\n")[1:]]
        warcs.imported(collection, warcs.warc(*split), name)


def sort():
    while sort_next():
        pass


def open_urls():
    return set(visible_resources(PUBLIC).values_list("url", flat=True))


def closures():
    return json.loads(json.dumps(take_snapshot(), default=str))


def layout():
    return sorted(Resource.objects.values_list("url", "capture__site__url"))


@pytest.mark.parametrize("case", CASES)
def test_both_orders_give_the_same_sites_and_open_the_same(blank, case):
    private, public, jobs, expected = CASES[case]
    with transaction.atomic():
        report(blank, private, public)
        crawled(blank, *jobs)
        assert not Sorting.objects.exists()
        publish_collection(blank, None)
        assert open_urls() == expected
        first = layout()
        transaction.set_rollback(True)
    blank.refresh_from_db()
    crawled(blank, *jobs)
    report(blank, private, public)
    sort()
    publish_collection(blank, None)
    assert (open_urls(), layout()) == (expected, first)
    Resource.objects.all().delete()
    for file in WarcFile.objects.all():
        rebuild_index(blank, file)
    assert layout() == first
    report(blank, private, public)
    assert not Sorting.objects.filter(is_done=False).exists()


def test_what_is_published_closes_at_once_and_says_so_and_opens_again_without_the_private_files(blank):
    crawled(blank, MIXED)
    publish_collection(blank, None)
    assert "withheld at once" in " ".join(report(blank, dry_run=True).notes)
    assert len(open_urls()) == 6
    report(blank)
    assert not open_urls()
    sort()
    assert open_urls() == OF_NEWS
    told = " ".join(Event.objects.filter(site__url=HOST).values_list("text", flat=True))
    assert "opens again by itself" in told and f"held of {BOARD} was moved" in told


def test_a_capture_that_a_curator_withholds_stays_so_with_all_that_leaves_it(blank):
    crawled(blank, [page(HOST), *MIXED])
    report(blank)
    set_withheld(Capture.objects.get(), True, "Libel", None)
    sort()
    assert list(Capture.objects.values_list("withheld", flat=True)) == [True] * 3


def test_later_files_do_not_go_to_the_emptied_site(blank):
    crawled(blank, [page(BOARD)])
    report(blank, public=())
    sort()
    crawled(blank, [page(HOST), picture(f"{HOST}late.jpg", HOST)], first=2)
    assert {site for _url, site in layout()} == {BOARD}


def test_a_report_that_comes_during_an_import(blank, monkeypatch):
    link = importer.link_revisits
    monkeypatch.setattr(importer, "link_revisits", lambda *args: report(blank) and link(*args))
    crawled(blank, MIXED)
    sort()
    publish_collection(blank, None)
    assert open_urls() == OF_NEWS


def test_a_capture_whose_file_cannot_be_read_stays_withheld(blank, settings):
    crawled(blank, MIXED)
    publish_collection(blank, None)
    (settings.CAPTURES_DIR / WarcFile.objects.get().name).unlink()
    report(blank)
    sort()
    assert not open_urls() and not Sorting.objects.get().is_done


@pytest.mark.both_databases
def test_a_restore_from_before_the_report_closes_what_was_sorted(blank):
    crawled(blank, MIXED)
    publish_collection(blank, None)
    with transaction.atomic():
        report(blank)
        sort()
        snapshot = closures()
        assert not reapply(snapshot)
        transaction.set_rollback(True)
    assert "Import it again" in " ".join(reapply(snapshot))
    assert not open_urls()
    report(blank)
    sort()
    set_withheld(Capture.objects.get(site__url=HOST), False, "", None)
    assert open_urls() == OF_NEWS


@pytest.mark.parametrize("jobs", [MIXED, [page(HOST), *MIXED]], ids=["emptied", "divided"])
def test_a_restore_from_during_the_sorting_opens_nothing_that_was_withheld_after_it(blank, jobs):
    crawled(blank, jobs)
    report(blank)
    with transaction.atomic():
        sort()
        set_withheld(Capture.objects.get(site__url=NEWS), True, "Libel", None)
        snapshot = closures()
        transaction.set_rollback(True)
    assert "then release this" in " ".join(reapply(snapshot))
    sort()
    publish_collection(blank, None)
    assert not open_urls()


def test_a_restore_lets_a_sorting_that_has_not_run_go_on(blank):
    crawled(blank, MIXED)
    publish_collection(blank, None)
    report(blank)
    assert not reapply(closures())
    sort()
    assert open_urls() == OF_NEWS


def test_what_an_earlier_version_left_is_sorted_without_another_import(blank, monkeypatch):
    crawled(blank, MIXED)
    publish_collection(blank, None)
    with monkeypatch.context() as earlier:
        earlier.setattr(late_lists, "_ask", lambda *args: None)
        report(blank)
    assert f"{HOST}up/secret.jpg" in open_urls()
    sort_captures()
    assert open_urls() == OF_NEWS


@pytest.mark.parametrize("is_before", [True, False], ids=["before", "after"])
@pytest.mark.parametrize("gone", [BOARD, f"{HOST}up/public.jpg"])
def test_an_erasure_on_either_side_opens_nothing(blank, gone, is_before):
    crawled(blank, [page(HOST), *MIXED])
    publish_collection(blank, None)
    report(blank)
    if not is_before:
        sort()
    assert erase(gone).finished_at
    sort()
    assert open_urls() == {HOST, *OF_NEWS} - {gone}
    first = layout()
    Resource.objects.all().delete()
    rebuild_index(blank, WarcFile.objects.get())
    assert layout() == first


def test_a_private_seed_that_was_listed_from_another_collection_takes_its_files(blank):
    crawled(blank, MIXED)
    publish_collection(blank, None)
    make.listing(make.approved_site(create_collection("other", template="blank"), BOARD), blank)
    report(blank)
    sort()
    assert open_urls() == OF_NEWS


def test_takedowns_on_either_side_hold_where_the_records_go(blank):
    def take_down(url):
        takedown = Takedown(collection=blank, url=url, reason="Asked")
        takedowns.put_in_force(takedown, surt_ranges.of_takedown(takedown))

    crawled(blank, MIXED)
    take_down(f"{HOST}up/public.jpg")
    report(blank)
    sort()
    take_down(f"{NEWS}1")
    publish_collection(blank, None)
    assert open_urls() == {NEWS}
