"""Whatever meets a damaged copy records it, uses a good one and starts the repair."""

import os

import pytest
from django.core.management import call_command
from django.urls import reverse

from acquisition import content
from acquisition.models import Resource, WarcFile
from preservation import tasks
from preservation.models import Copy, FileEvent
from preservation.stores.rounds import look_after_stores
from preservation.stores.status import status
from preservation.wasapi.files import address_of
from tests.access.scene import Scene, replay_client
from tests.preservation.packaging import exported, indexed_records
from tests.preservation.steps import flip, read
from tests.preservation.stores.test_audit import body_of
from tests.support import make
from tests.support.warcs import imported, response, warc

URL, BODY = "http://old.example/", os.urandom(50_000)


def by_replay(file, **tools):
    return body_of(Resource.objects.get()) == BODY


def by_package(file, tmp_path, **tools):
    return [body for *_, body in indexed_records(exported("wacz", tmp_path / "a.wacz"))] == [BODY]


def by_wasapi(file, cast, whole, **tools):
    return make.body(cast.api("curator").get(address_of(file))) == whole


def by_rebuilding(file, collection, **tools):
    Resource.objects.all().delete()
    call_command("rebuild_index", collection=collection.slug)
    return Resource.objects.get().size == len(BODY)


@pytest.mark.parametrize("reader", [by_replay, by_package, by_wasapi, by_rebuilding])
@pytest.mark.parametrize("damage", ["flipped", "flipped, not gzipped", "missing"])
def test_a_reader_uses_the_good_copy_and_starts_the_repair(
    reader, damage, collection, cast, use_stores, tmp_path, monkeypatch, django_capture_on_commit_callbacks
):
    disk, _replica = use_stores(tmp_path / "replica")
    record = response(URL, BODY, "video/mp4")
    whole = record if "not gzipped" in damage else warc(record)
    file = imported(collection, whole).files.get()
    look_after_stores()
    disk.delete(file.name) if damage == "missing" else flip(disk, file.name, 30_000)
    with django_capture_on_commit_callbacks() as nudges:
        assert reader(file, tmp_path=tmp_path, cast=cast, whole=whole, collection=collection)
    assert [store.bad for store in status().stores] == [1, 0]
    assert FileEvent.objects.filter(succeeded=False).count() == 1
    monkeypatch.setattr(tasks.repair_file, "delay", tasks.repair_file)
    for nudge in nudges:
        nudge()
    assert read(disk, file.name) == whole and not Copy.objects.filter(state__in=Copy.BAD).exists()


@pytest.mark.parametrize("is_listed", [True, False])
def test_wasapi_sends_nothing_where_no_copy_is_whole(is_listed, collection, cast, use_stores):
    (disk,) = use_stores()
    file = imported(collection, warc(response(URL, BODY))).files.get()
    if is_listed:
        look_after_stores()
    flip(disk, file.name, 30_000)
    for headers in ({}, {"Range": "bytes=20000-"}):
        assert cast.api("curator").get(address_of(file), headers=headers).status_code == 503
    assert status().lost_files == int(is_listed)
    tasks.repair_file(file.name)
    assert status().lost_files == 1


def test_a_long_record_breaks_off_once_and_then_comes_whole(collection, use_stores, tmp_path, monkeypatch):
    monkeypatch.setattr(content, "CHECKED_AHEAD", 1000)
    disk, _replica = use_stores(tmp_path / "replica")
    imported(collection, warc(response(URL, BODY)))
    look_after_stores()
    flip(disk, WarcFile.objects.get().name, 30_000)
    with pytest.raises(OSError, match="damaged"):
        body_of(Resource.objects.get())
    assert status().stores[0].bad == 1 and body_of(Resource.objects.get()) == BODY


def test_the_replay_host_serves_the_good_copy(collection, cast, use_stores, tmp_path):
    disk, _replica = use_stores(tmp_path / "replica")
    scene = Scene(collection, cast)
    look_after_stores()
    row = scene.capture.resources.get()
    whole = body_of(row)
    flip(disk, row.file.name, row.offset + row.length - 6)  # in gzip's checksum
    reply = replay_client().get(f"/web/20021105120000id_/{row.url}")
    assert (reply.status_code, reply.content) == (200, whole)
    assert cast.client("administrator").get(reverse("preservation:storage")).text.count("In order") == 1  # the replica


def test_a_record_that_came_with_a_wrong_digest_is_no_damage_to_the_store(collection):
    imported(collection, response(URL, b"Before").replace(b"Before", b"Behind"))
    look_after_stores()
    assert body_of(Resource.objects.get()) == b"Behind" and not FileEvent.objects.filter(succeeded=False).exists()


def test_a_resumed_download_reads_only_its_part_and_sends_no_bad_byte(collection, cast, use_stores, tmp_path):
    disk, replica = use_stores(tmp_path / "replica")
    file = imported(collection, warc(response(URL, os.urandom(3_500_000)))).files.get()
    look_after_stores()
    whole = read(disk, file.name)
    api = cast.api("curator")
    whole_reads = FileEvent.objects.filter(kind=FileEvent.Kind.CHECK)

    def resume(start):
        return api.get(address_of(file), headers={"Range": f"bytes={start}-"})

    whole_reads.delete()
    assert api.head(address_of(file))["Content-Length"] == str(len(whole)) and not whole_reads.exists()
    assert make.body(resume(10)) == whole[10:] and whole_reads.exists()
    whole_reads.delete()
    assert make.body(resume(2_000_000)) == whole[2_000_000:] and not whole_reads.exists()
    flip(disk, file.name, 3_000_000)
    assert make.body(resume(2_000_000)) == whole[2_000_000:] and status().stores[0].bad == 1
    flip(replica, file.name, 3_000_000)
    assert resume(2_999_000).status_code == 503
    with pytest.raises(OSError, match="damaged"):
        make.body(resume(10))
