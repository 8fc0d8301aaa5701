"""Seeking in long records, which are checked piece by piece, in any store."""

import random

import pytest
from django.core.files import File

from acquisition.index.tasks import map_remaining_records, map_wanted_record
from acquisition.models import Resource, SeekMap, SeekPoint, WarcFile
from catalog.records.publication import publish_collection
from preservation.erasure import orders
from preservation.stores.rounds import look_after_stores
from preservation.stores.status import status
from tests.access.scene import replay_client
from tests.preservation.steps import flip
from tests.support import make
from tests.support.warcs import chunked, imported, response, revisit, warc

SITE = "http://old.example/"
URL = f"{SITE}film.mp4"
FILM = random.Random(1).randbytes(9_500_000)
LATE = len(FILM) - 300_000


@pytest.fixture
def store(collection, django_capture_on_commit_callbacks):
    def store(content):
        with django_capture_on_commit_callbacks(execute=True):
            imported(collection, content)
        publish_collection(collection, None)
        look_after_stores()
        return WarcFile.objects.get().name

    return store


@pytest.fixture
def bytes_read(monkeypatch):
    """The size of each read from a stored file."""
    sizes = []

    def read(self, size=-1):
        content = self.file.read(size)
        sizes.append(len(content))
        return content

    monkeypatch.setattr(File, "read", read)
    return sizes


def film_warc():
    return warc(response(SITE), response(URL, FILM, "video/mp4"), revisit(URL, FILM, "2003-01-01T12:00:00Z"), level=0)


def seek(start, stamp="20021105120000"):
    return replay_client().get(f"/web/{stamp}id_/{URL}", headers={"Range": f"bytes={start}-"})


@pytest.mark.both_databases
def test_a_seek_reads_only_its_part_until_the_film_is_erased(store, bytes_read):
    store(film_warc())
    orders.order_erasure(orders.draft([SITE], "Case 6"), None)  # which moves the film within its file
    look_after_stores()
    for stamp in ("20021105120000", "20030101120000"):
        bytes_read.clear()
        reply = seek(LATE, stamp)
        assert (reply.status_code, make.body(reply)) == (206, FILM[LATE:])
        assert 300_000 < sum(bytes_read) < 1_500_000
    assert make.body(replay_client().get(f"/web/2002id_/{URL}")) == FILM

    orders.order_erasure(orders.draft([URL], "Case 7"), None)
    look_after_stores()
    assert not SeekMap.objects.exists() and not SeekPoint.objects.exists()


def test_a_chunked_film_in_a_bucket(store, use_stores, s3, bytes_read, settings):
    use_stores(main=s3.new_address())
    name = store(response(SITE) + response(URL, chunked(FILM, 8000), more="Transfer-Encoding: chunked\r\n"))
    assert not (settings.CAPTURES_DIR / name).exists()
    bytes_read.clear()
    assert make.body(seek(LATE)) == FILM[LATE:]
    assert 300_000 < sum(bytes_read) < 1_500_000


def test_a_film_without_a_map_can_be_read_and_is_given_one(store, monkeypatch):
    store(film_warc())
    SeekMap.objects.all().delete()
    asked = []
    monkeypatch.setattr("acquisition.content.enqueue_on_commit", lambda *message: asked.append(message))
    assert make.body(seek(LATE)) == FILM[LATE:]
    film = Resource.objects.get(url=URL, original=None)
    assert asked == [(map_wanted_record.name, film.pk)]
    map_remaining_records()
    assert SeekMap.objects.get().resource == film


def test_no_damaged_byte_of_a_film_is_sent(store, use_stores, tmp_path):
    disk, replica = use_stores(tmp_path / "replica")
    name = store(film_warc())
    flip(disk, name, 5_000_000)
    assert make.body(seek(1000)) == FILM[1000:]
    assert status().stores[0].bad == 1

    flip(replica, name, 5_000_000)
    assert seek(5_000_000 - 2000).status_code == 503
    assert make.body(seek(LATE)) == FILM[LATE:]
    received = bytearray()
    with pytest.raises(OSError, match="damaged"):
        for block in seek(0).streaming_content:
            received += block
    assert 4_000_000 < len(received) < 5_000_000 and FILM.startswith(received)


def test_a_damaged_copy_is_not_mapped(store, use_stores, tmp_path):
    disk, _replica = use_stores(tmp_path / "replica")
    name = store(film_warc())
    SeekMap.objects.all().delete()
    flip(disk, name, 5_000_000)
    map_remaining_records()
    assert SeekMap.objects.exists() and make.body(seek(4_000_000)) == FILM[4_000_000:]
