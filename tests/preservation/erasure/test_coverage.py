"""An erasure takes all that was named, wherever it lies, and nothing else."""

import gzip
import sqlite3
from contextlib import closing
from datetime import date

import pytest
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.management import call_command
from django.db import connection
from django.db.utils import ConnectionHandler
from django.urls import reverse

from acquisition.models import Resource, WarcFile
from acquisition.worker.dedup import originals_of
from core.db import sqlite_log
from crawler.index import Entry
from preservation.erasure import orders
from preservation.erasure.index_removal import hide
from preservation.models import Erasure, Removal, StoredFile
from preservation.stores.rounds import look_after_stores
from tests.preservation.erasure.test_execution import LATER, OLD, RECORDS, SECRET, bodies, erase, package
from tests.preservation.packaging import all_text, exported
from tests.preservation.steps import files_holding, read, verify
from tests.preservation.stores.test_audit import body_of
from tests.support import make
from tests.support.forms import as_shown
from tests.support.warcs import imported, record, response, revisit, warc
from tests.testweb.casebook import page

TWINS = {"/": page("<a href=/a>A</a><a href=/b>B</a>"), "/a": page("Twin"), "/b": page("Twin")}


@pytest.mark.both_databases
@pytest.mark.parametrize(("named", "other"), [("/a", "/b"), ("/b", "/a")])
def test_a_twin_stays_in_every_capture_and_replica(named, other, collection, web, use_stores, tmp_path):
    disk, _replica = use_stores(tmp_path / "replica")
    server = web(TWINS)
    site = make.approved_site(collection, server.url())
    twin = body_of(make.capture(site).resources.get(url=server.url(other)))
    make.capture(site)
    look_after_stores()

    def twins():
        assert not Resource.objects.filter(url=server.url(named)).exists()
        return [body_of(row) for row in Resource.objects.filter(url=server.url(other))]

    hide(orders.order_erasure(orders.draft([server.url(named)], "Case 7"), None))
    assert twins() == [twin] * 2  # before any file has changed
    make.capture(site)
    assert twins() == [twin] * 3
    look_after_stores()
    make.capture(site)
    look_after_stores()
    call_command("rebuild_index", collection=collection.slug)
    assert twins() == [twin] * 4 and Erasure.objects.get().finished_at and not verify()[1]
    assert not files_holding(f"Target-URI: {server.url(named)}\r".encode(), tmp_path / "replica")
    assert f"Target-URI: {server.url(named)}\r".encode() not in all_text(exported("bagit", tmp_path / "bag"))
    for file in WarcFile.objects.all():
        disk.delete(file.name)
    assert twins() == [twin] * 4


@pytest.mark.parametrize("join", [warc, lambda *records: b"".join(records)], ids=["gzip", "plain"])
@pytest.mark.parametrize("is_ordered_first", [False, True])
def test_imported_revisits_keep_their_payload(join, is_ordered_first, collection):
    if is_ordered_first:
        erase(f"{OLD}a")
    imported(collection, join(RECORDS[0], revisit(f"{OLD}copy", SECRET), *RECORDS[1:], revisit(f"{OLD}print", SECRET)))
    assert erase(f"{OLD}a").finished_at
    expected = {"": b"<title>Old</title>", "copy": SECRET, "b": b"B", "print": SECRET}
    assert bodies() == expected
    call_command("rebuild_index", collection=collection.slug)
    assert bodies() == expected and not verify()[1]


def test_files_that_borrow_from_each_other_and_a_second_order(collection, settings):
    imported(collection, warc(response(f"{OLD}x/1", b"One"), revisit(f"{OLD}two", b"Two")), "one.warc.gz")
    imported(collection, warc(response(f"{OLD}x/2", b"Two"), revisit(f"{OLD}one", b"One")), "two.warc.gz")
    hide(orders.order_erasure(orders.draft([f"{OLD}x*"], "Case 6"), None))
    imported(collection, warc(revisit(f"{OLD}uno", b"One")), "three.warc.gz")
    assert erase(f"{OLD}one").finished_at and not Erasure.objects.filter(finished_at=None).exists()
    assert bodies() == {"two": b"Two", "uno": b"One"}


def test_a_later_copy_of_the_same_address_stays(collection):
    imported(collection, warc(*RECORDS, revisit(f"{OLD}a", SECRET, LATER)))
    erase(f"{OLD}a", captured_until=date(2002, 12, 31))
    assert Resource.objects.get(url=f"{OLD}a").at.year == 2003 and bodies()["a"] == SECRET


def test_a_capture_that_ran_meanwhile_finds_the_payload_in_the_twin(collection, web):
    server = web(TWINS)
    capture = make.capture(make.approved_site(collection, server.url()))
    gone = capture.resources.get(url=server.url("/a"))
    erase(gone.url)
    entry = Entry(server.url("/b"), LATER, 200, gone.mime, gone.digest, gone.size, "", 0, 0, "", True)
    entry = entry._replace(refers_to=gone.url, refers_to_date=gone.at.strftime("%Y-%m-%dT%H:%M:%S.%fZ"))
    assert originals_of(capture.site_id, [entry]) == {entry: capture.resources.get(url=server.url("/b")).pk}


@pytest.mark.parametrize(
    ("address", "gone"),
    [("Case.html", "Case.html"), ("Dir*", "Dir/x"), ("p?id=Ab", "p?id=Ab"), ("p?id=Ab*", "p?id=Ab"), ("%7eU", "~U")],
)
def test_another_letter_case_is_another_address(address, gone, collection):
    paths = {"Case.html", "case.html", "Dir/x", "dir/x", "p?id=Ab", "p?id=ab", "~U", "~u"}
    imported(collection, warc(*(response(OLD + path, path.encode()) for path in sorted(paths))))
    order = f"https://WWW.Old.example/{address}"
    assert orders.preview(orders.draft([order], "Case 7")).other_case == [OLD + gone.lower()]
    erase(order)
    assert set(bodies()) == paths - {gone}


def test_the_page_orders_only_what_it_showed(collection, cast):
    imported(collection, warc(*RECORDS, revisit(f"{OLD}print", SECRET)))
    client, address = cast.client("administrator"), reverse("preservation:new_erasure")
    shown = client.post(address, {"addresses": f"{OLD}a*", "reason": "Case 7"})
    assert shown.context["preview"].identical_addresses == [f"{OLD}print"] and f"{OLD}print" in shown.text
    imported(collection, warc(response(f"{OLD}a/new")))
    again = client.post(address, as_shown(shown, "understood") | {"understood": "on"})
    assert f"{OLD}a/new" in again.text and "has changed" in again.text and not Erasure.objects.exists()
    client.post(address, as_shown(again, "understood") | {"understood": "on"})
    look_after_stores()
    assert {each.url for each in Erasure.objects.get().records.all()} == {f"{OLD}a", f"{OLD}a/new"}


FTP, DNS = "ftp://old.example/pub/a.txt", "dns:old.example"


@pytest.mark.parametrize("is_ordered_first", [False, True])
@pytest.mark.parametrize(
    ("address", "gone"),
    [("*.old.example", {FTP, DNS}), (f"{OLD}pub*", {FTP}), (FTP, {FTP}), (DNS, {DNS}), (f"{OLD}pub/a.txt", set())],
)
def test_ftp_and_dns_records_are_found(address, gone, is_ordered_first, collection, settings):
    others = [record("resource", FTP, b"By ftp"), record("response", DNS, b"192.0.2.1")]
    if is_ordered_first:
        erase(address)
    imported(collection, warc(*RECORDS, *others, record("resource", "ftp://other.example/pub/a.txt", b"Stays")))
    erasure = erase(address)
    assert erasure.finished_at and {each.url for each in erasure.records.exclude(url__startswith="http")} == gone
    left = [bool(files_holding(text, settings.CAPTURES_DIR)) for text in (b"By ftp", b"192.0.2.1", b"Stays")]
    assert left == [FTP not in gone, DNS not in gone, True]
    assert len(bodies()) == (0 if address.startswith("*") else 3)


def test_screenshots_in_sibling_files_go_but_not_those_of_other_sites(collection, settings):
    other = "http://other.example/"
    pictures = [record("resource", f"urn:view:{OLD}a", SECRET), record("resource", f"urn:view:{other}", b"Stays")]
    sibling = b"".join([response(f"{OLD}c"), response(other), *pictures])
    imported(collection, package(pages=b"".join(RECORDS), more=sibling, plain=response(f"{OLD}d")), "a.wacz")
    assert erase(f"{OLD}a").finished_at
    assert not files_holding(SECRET, settings.CAPTURES_DIR) and files_holding(b"Stays", settings.CAPTURES_DIR)
    assert WarcFile.objects.filter(name__endswith="plain.warc", awaits_erasure=False).exists()


def test_files_that_the_database_does_not_know_are_searched(collection, use_stores, tmp_path, cast):
    disk, replica = use_stores(mount := tmp_path / "replica")
    look_after_stores()
    later = "0000/77/1/later-00000.warc.gz"
    for store in (disk, replica):
        store.save(later, ContentFile(warc(*RECORDS)))
        store.save("imports/ab/a.wacz", ContentFile(package(pages=b"".join(RECORDS))))
        store.save("imports/cd/a.warc.gz", ContentFile(gzip.compress(b"".join(RECORDS))))
        store.save("imports/cd/attempt-1/a.warc.gz", ContentFile(warc(*RECORDS)))
        store.save("imports/ef/other.wacz", ContentFile(package(pages=RECORDS[0])))
    mount.rename(tmp_path / "away")
    erasure = erase(f"{OLD}a")
    assert not erasure.finished_at and "Waiting" in cast.client("administrator").get(erasure.get_absolute_url()).text
    (tmp_path / "away").rename(mount)
    look_after_stores()
    assert Erasure.objects.get().finished_at and not files_holding(SECRET, mount)
    for store in (disk, replica):
        assert read(store, later) == warc(RECORDS[0], RECORDS[3]) and store.exists("imports/ef/other.wacz")
        assert not store.exists("imports/ab/a.wacz") and not store.exists("imports/cd/a.warc.gz")


def test_a_twin_in_an_unknown_file_in_a_bucket_keeps_its_payload(collection, s3, use_stores):
    _disk, bucket = use_stores(s3.new_address(versions=True))
    imported(collection, warc(*RECORDS))
    look_after_stores()
    later = "0000/77/1/later-00000.warc.gz"
    bucket.save(later, ContentFile(warc(revisit(f"{OLD}a", SECRET, LATER), revisit(f"{OLD}twin", SECRET, LATER))))
    assert erase(f"{OLD}a").finished_at
    assert len(s3.client.list_object_versions(Bucket=bucket.bucket_name, Prefix="archive/0000/")["Versions"]) == 1
    imported(collection, read(bucket, later), "later.warc.gz")
    assert bodies()["twin"] == SECRET and Erasure.objects.get().records.count() == 2


@pytest.mark.both_databases
def test_a_restore_keeps_numbers_authors_and_liftings(collection, cast, use_stores, tmp_path, settings):
    disk, _replica = use_stores(tmp_path / "replica")
    people = [User.objects.create_user(name) for name in ("known", "newer")]
    for number in range(5):
        erasure = orders.order_erasure(orders.draft([f"{OLD}{number}"], "Case 7"), people[number % 2])
        look_after_stores()
        if number in (1, 2):
            orders.lift(erasure, people[0])
    look_after_stores()
    columns = ("pk", "addresses", "ordered_by__username", "ordered_at", "lifted_by__username", "lifted_at")
    before = list(Erasure.objects.order_by("pk").values_list(*columns))

    # As in a backup from before all but one of them, and from before that one was lifted.
    for file in StoredFile.objects.all():
        disk.delete(file.name)
    for rows in (StoredFile.objects.all(), Removal.objects.all(), Erasure.objects.exclude(pk=before[2][0]), people[1]):
        rows.delete()
    Erasure.objects.update(lifted_at=None, lifted_by=None)
    look_after_stores()

    assert list(Erasure.objects.order_by("pk").values_list(*columns)) == before
    assert not User.objects.get(username="newer").is_active and not verify()[1]
    assert erase(f"{OLD}next").pk > before[-1][0]


@pytest.mark.sqlite_only
def test_it_is_not_finished_while_the_databases_log_holds_the_text(collection, tmp_path, monkeypatch):
    path = tmp_path / "a.sqlite3"
    options = {"init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON", "timeout": 0}
    on_disk = ConnectionHandler(
        {"default": {"ENGINE": connection.settings_dict["ENGINE"], "NAME": path, "OPTIONS": options}}
    )
    monkeypatch.setattr(sqlite_log, "connection", on_disk["default"])
    with closing(on_disk["default"]) as writer, closing(sqlite3.connect(path, isolation_level=None)) as reader:
        writer.cursor().execute("CREATE TABLE words AS SELECT %s AS text", [SECRET])
        reader.executescript("BEGIN; SELECT * FROM words")
        writer.cursor().execute("DELETE FROM words")
        assert not erase(f"{OLD}a").finished_at and files_holding(SECRET, tmp_path)
        reader.execute("COMMIT")
        look_after_stores()
        assert Erasure.objects.get().finished_at and not files_holding(SECRET, tmp_path)
