"""A full disk stops an import with a clear line, as often as need be, and the next run carries on."""

import io
import random
import resource
from contextlib import contextmanager

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from urllib3.response import zstd

from acquisition.imports.intake import receive
from acquisition.models import Resource, WarcImport
from acquisition.tasks import run_imports
from acquisition.worker import disk_space
from tests.support.warcs import response, warc

OLD = "http://old.example/"
GROWS = zstd.compress(response(OLD, bytes(3_000_000)))

pytestmark = pytest.mark.sqlite_only


@contextmanager
def files_up_to(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def run(path):
    call_command("import_warcs", path, collection="vote", stdout=io.StringIO())


def test_no_room_to_store_the_file(collection, tmp_path, settings):
    (path := tmp_path / "a.warc").write_bytes(response(OLD, bytes(3_000_000)))
    with files_up_to(2_000_000), pytest.raises(CommandError, match="Make room in the data folder"):
        run(path)
    assert not list(settings.CAPTURES_DIR.glob("imports/*"))
    run(path)
    assert Resource.objects.count() == 1


def test_no_room_to_unpack_it_however_often(collection, cast, tmp_path, settings):
    (path := tmp_path / "a.warc.zst").write_bytes(GROWS)
    for _try in range(4):
        with files_up_to(2_000_000), pytest.raises(CommandError, match="The disk is full, so the import stopped at"):
            run(path)
    assert not list(settings.CAPTURES_DIR.glob("imports/*/attempt-*"))
    assert "The disk is full" in cast.client("curator").get(WarcImport.objects.get().get_absolute_url()).text
    run(path)
    assert list(WarcImport.objects.values_list("record_count", "problems")) == [(1, [])]


def test_a_worker_waits_for_room(collection, monkeypatch, caplog):
    receive(collection, io.BytesIO(GROWS), "a.warc.zst", None)
    with files_up_to(2_000_000):
        run_imports()
    assert "An import waits, because the disk is full." in caplog.text
    with monkeypatch.context() as patch:
        patch.setattr(disk_space, "free_bytes", lambda: 1000)
        run_imports()
    assert WarcImport.objects.get().attempt == 1
    run_imports()
    assert WarcImport.objects.get().state == "finished"


def test_no_room_in_the_database(transactional_db, collection, tmp_path):
    rng = random.Random(0)
    (path := tmp_path / "a.warc").write_bytes(warc(*(response(OLD + rng.randbytes(400).hex()) for _ in range(500))))
    with connection.cursor() as cursor:
        (most,) = cursor.execute("PRAGMA max_page_count").fetchone()
        cursor.execute("VACUUM")
        (pages,) = cursor.execute("PRAGMA page_count").fetchone()
        cursor.execute(f"PRAGMA max_page_count = {pages + 50}")
        try:
            with pytest.raises(CommandError, match="The disk is full"):
                run(path)
        finally:
            cursor.execute(f"PRAGMA max_page_count = {most}")
    run(path)
    assert Resource.objects.count() == WarcImport.objects.get().record_count == 500
