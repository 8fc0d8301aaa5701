import errno
import json
import random
import shutil
from datetime import timedelta
from pathlib import Path

import pytest
import time_machine
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.urls import reverse
from django.utils import timezone

from acquisition.captures import trial_captures
from acquisition.content import Archived
from acquisition.models import Resource
from acquisition.warc_files import closed_file
from archive_site import stores
from archive_site.environment import SetupError
from crawler.warc.checksums import note_checksums, noted_checksums
from preservation.closures import ledger
from preservation.models import Copy, FileEvent, Removal, Store, StoredFile
from preservation.stores.registry import MARKER
from preservation.stores.rounds import look_after_stores
from tests.preservation.steps import flip, read, verify
from tests.support import make
from tests.support.servers import free_port
from tests.support.stored import stored_capture
from tests.testweb.wire import Reply


@pytest.fixture
def site(collection):
    return make.approved_site(collection)


def stored_file(site, text="<p>Hello"):
    return stored_capture(site, {site.url: text}).files.get()


def body_of(resource):
    archived = Archived(resource)
    try:
        return b"".join(archived)
    finally:
        archived.close()


@pytest.mark.parametrize("harmed", ["disk", "s3"])
def test_verify_names_a_flipped_byte_and_a_deleted_file_and_the_replica_repairs_them(
    harmed, site, cast, s3, use_stores, mailoutbox
):
    cast.user("administrator")
    disk, bucket = use_stores(s3.new_address())
    flipped, deleted, spared = (stored_file(site, f"<p>Page {number}") for number in range(3))
    assert verify() == ("Checked 3 copies of 3 files: none is damaged.\n", False)
    before = {file.name: read(bucket, file.name) for file in (flipped, deleted)}
    store = disk if harmed == "disk" else bucket
    flip(store, flipped.name)
    store.delete(deleted.name)

    said, failed = verify()

    where = "Data folder" if harmed == "disk" else bucket.address
    assert failed and said.endswith("Checked 6 copies of 3 files: 2 damaged or missing, 2 repaired.")
    assert f"Damaged: {flipped.name} ({where}). It has been restored" in said
    assert f"Missing: {deleted.name} ({where})" in said and spared.name not in said
    assert {name: read(store, name) for name in before} == before
    kinds = flipped.events.filter(store=store.address).exclude(kind="replication").order_by("pk")
    assert list(kinds.values_list("kind", "succeeded"))[-2:] == [("fixity check", False), ("recovery", True)]
    assert site.events.filter(kind="file-repaired").count() == 2
    assert not verify()[1]
    (mail,) = mailoutbox
    assert mail.to == ["administrator@library.example"] and flipped.name in mail.body and deleted.name in mail.body


def test_a_file_moves_to_s3_and_is_read_by_ranges(site, s3, use_stores, settings, collection):
    disk, bucket = use_stores(main=s3.new_address())
    film = random.Random(1).randbytes(2_000_000)
    pages = {site.url: "<p>First", f"{site.url}film": Reply(film, "video/mp4"), f"{site.url}last": "<p>Last"}
    capture = stored_capture(site, pages)
    name, ranges = capture.files.get().name, []
    look_after_stores()
    assert not disk.exists(name) and bucket.exists(name) and default_storage.size(name) > len(film)

    event = "provide-client-params.s3.GetObject"
    bucket.connection.meta.client.meta.events.register(event, lambda params, **_: ranges.append(params["Range"]))
    assert body_of(capture.resources.get(url=site.url)) == b"<p>First"
    assert ranges == ["bytes=0-65535"]
    assert body_of(capture.resources.get(url__endswith="film")) == film and len(ranges) < 7

    capture.resources.all().delete()
    call_command("rebuild_index", collection=collection.slug)
    assert body_of(Resource.objects.get(url__endswith="last")) == b"<p>Last"


def test_a_bad_copy_never_overwrites_a_good_one(site, use_stores, tmp_path, cast):
    disk, first, second = use_stores(tmp_path / "first", tmp_path / "second")
    file = stored_file(site)
    look_after_stores()
    whole = read(disk, file.name)
    disk.delete(file.name)
    flip(first, file.name)  # still thought to be good when the repair turns to it
    Copy.objects.filter(store__address="data").update(is_asked=True)
    look_after_stores()
    assert [read(store, file.name) for store in (disk, first, second)] == [whole] * 3

    damaged = [flip(store, file.name, 40 + number) for number, store in enumerate((disk, first, second))]
    said, failed = verify()
    assert failed and said.count("No store has a good copy") == 3 and "0 repaired" in said
    assert [read(store, file.name) for store in (disk, first, second)] == damaged
    assert "has no good copy in any store" in cast.client("administrator").get(reverse("preservation:storage")).text
    assert "3 stored copies are damaged" in cast.client("administrator").get(reverse("staff_home")).text
    assert "stored copies" not in cast.client("curator").get(reverse("staff_home")).text

    second.save(file.name, ContentFile(whole))  # from a backup
    assert json.loads(verify("--json")[0].splitlines()[0])["damage"][0]["repaired"]
    assert read(disk, file.name) == whole


def test_a_file_that_is_damaged_before_its_first_copy_is_not_copied(site, use_stores, tmp_path):
    disk, replica = use_stores(tmp_path / "replica")
    flip(disk, (file := stored_file(site)).name)
    look_after_stores()
    assert not replica.exists(file.name) and file.events.get().detail == "Its SHA-256 is wrong."


def test_checksums_date_from_the_moment_a_file_closed(site, settings):
    (path := settings.CAPTURES_DIR / "a.warc.gz").write_bytes(b"abc")
    note_checksums(path)
    path.write_bytes(b"abd")
    file = closed_file(site.captures.create(crawl_settings={}), path, noted_checksums(path.parent)[path.name])
    assert (file.md5[:8], file.sha1[:8], file.sha256[:8]) == ("90015098", "a9993e36", "ba7816bf")


def test_the_audit_reaches_every_copy_within_a_month_and_not_all_at_once(site, use_stores, tmp_path):
    use_stores(tmp_path / "replica")
    for _ in range(4):
        stored_file(site)
    look_after_stores()
    start = timezone.now()
    for days, checked in ((5, 0), (15, 1), (26, 8)):
        with time_machine.travel(start + timedelta(days)):
            look_after_stores()
        assert Copy.objects.filter(checked_at__gt=start + timedelta(1)).count() == checked


def test_a_disk_that_is_not_mounted_is_reported_once_and_caught_up(site, use_stores, tmp_path, cast, mailoutbox):
    cast.user("administrator")
    _disk, replica = use_stores(mount := tmp_path / "replica")
    stored_file(site)
    look_after_stores()
    mount.rename(tmp_path / "away")
    mount.mkdir()
    later = stored_file(site)
    said, failed = verify()
    assert failed and "Is the disk mounted" in said and not mailoutbox
    with time_machine.travel(timezone.now() + timedelta(minutes=11)):
        look_after_stores()
        look_after_stores()
    assert [mail.subject for mail in mailoutbox] == ["[Gleanery] A store cannot be used"]
    assert not list(mount.iterdir()) and not Copy.objects.filter(state__in=Copy.BAD).exists()

    (tmp_path / "away").replace(mount)
    look_after_stores()
    assert replica.exists(later.name) and not Store.objects.exclude(problem="").exists()

    shutil.rmtree(mount)  # and a new disk takes its place
    address = reverse("preservation:forget_store", args=[Store.objects.get(address=mount).pk])
    assert "fill it from the others" in cast.client("administrator").get(address).text
    cast.client("administrator").post(address)
    look_after_stores()
    assert replica.exists(later.name)


def test_an_s3_store_out_of_reach_loses_nothing(site, use_stores):
    use_stores(main=f"s3://key:secret@bucket?endpoint=http://127.0.0.1:{free_port()}&region=us-east-1")
    file = stored_file(site)
    said, failed = verify()
    assert failed and "It cannot be reached" in said and "secret" not in said
    assert body_of(file.resources.get()) == b"<p>Hello"


def test_a_full_disk_is_reported_and_tried_again(site, use_stores, tmp_path, monkeypatch):
    _disk, replica = use_stores(tmp_path / "replica")
    look_after_stores()
    file = stored_file(site)

    def full(source, target, size):
        target.write(source.read(10))
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copyfileobj", full)
        look_after_stores()
    assert Store.objects.get(address=replica.address).problem == "Its disk is full."
    assert {path.name for path in Path(replica.location).iterdir()} == {MARKER, ledger.NAME}
    look_after_stores()
    assert replica.exists(file.name) and not Store.objects.get(address=replica.address).problem


def test_another_archives_store_is_left_alone(site, use_stores, tmp_path):
    (tmp_path / MARKER).write_text("A store of the Gleanery archive 1234\n")
    _disk, replica = use_stores(tmp_path)
    file = stored_file(site)
    assert "belongs to another archive" in verify()[0] and not replica.exists(file.name)


def test_logs_are_kept_too_and_a_discarded_capture_leaves_every_store(collection, web, use_stores, tmp_path):
    use_stores(mount := tmp_path / "replica")
    capture = make.run_capture(
        trial_captures.start_test(make.approved_site(collection, web().url()), None, make.WITHOUT_PAUSES).pk
    )
    look_after_stores()
    log = (capture.folder / "crawl.log").read_bytes()
    shutil.rmtree(capture.folder)
    assert body_of(capture.resources.get(url__endswith=".css")).startswith(b"h1")  # from the replica
    verify()
    assert (capture.folder / "crawl.log").read_bytes() == log and (capture.folder / "hosts-report.txt").exists()

    trial_captures.discard_test(capture, None)
    look_after_stores()
    assert {path.name for path in mount.rglob("*") if path.is_file()} == {MARKER, ledger.NAME}
    assert not StoredFile.objects.exists() and not Removal.objects.exists()


def test_the_lists_filter_export_and_ask_for_a_check(site, cast, use_stores, tmp_path):
    disk, _replica = use_stores(tmp_path / "replica")
    file, client = stored_file(site), cast.client("administrator")
    look_after_stores()
    flip(disk, file.name)
    assert file.sha256.encode() in make.body(client.get(reverse("preservation:copies"), {"export": "csv"}))
    client.post(reverse("preservation:copies") + "?state=good", {"everything": "on"})
    look_after_stores()
    page = client.get(reverse("preservation:events"), {"succeeded": "False"}).text
    assert "SHA-256 is wrong" in page and "Restored from" not in page
    assert FileEvent.objects.filter(kind="recovery").count() == 1
    assert [store["whole"] for store in cast.api("administrator").get(reverse("api:store-list")).json()["results"]] == [
        1,
        1,
    ]


@pytest.mark.parametrize(
    ("replicas", "message"),
    [
        ("copies", "a folder's full path"),
        ("s3://key:hush@", "a folder's full path"),
        ("s3://bucket?endpoint=s3.example", "only endpoint="),
        ("s3://bucket?colour=red", "only endpoint="),
        ("/data/captures/more", "overlap"),
        ("/mnt/a, /mnt/a/", "overlap"),
    ],
)
def test_a_wrong_address_is_refused_with_its_cause(replicas, message):
    with pytest.raises(SetupError, match=message) as refusal:
        stores.configured(Path("/data/captures"), {stores.REPLICAS: replicas})
    assert "hush" not in str(refusal.value)
