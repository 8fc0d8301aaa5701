"""How fast files are copied, checked, erased from and backed up, and how the dashboard bears a large archive.

python benchmarks/stores.py [--records 20000] [--files 100000]
"""

import argparse
import gzip
import io
import os
import random
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from archive_site.runtime.startup import bring_database_up_to_date, start_django

RECORD_BYTES, SMALL_FILES = 20_000, 300


@contextmanager
def timed(label: str) -> Iterator[None]:
    start, cpu = time.perf_counter(), time.process_time()
    yield
    print(f"{label:<48}{time.perf_counter() - start:7.2f} s {time.process_time() - cpu:7.2f} s of CPU", flush=True)


def large_file(folder: Path, records: int) -> None:
    from django.core.management import call_command

    from acquisition.imports.importer import run_import
    from acquisition.imports.intake import receive
    from collection.lifecycle import create_collection
    from preservation.erasure import orders
    from preservation.stores.rounds import look_after_stores
    from tests.support.warcs import response

    with (folder / "large.warc.gz").open("w+b") as file:
        for number in range(records):
            record = response(f"http://large.example/{number}", random.randbytes(RECORD_BYTES), "image/jpeg")
            file.write(gzip.compress(record, 0))
        print(f"One WARC file of {records:,} records and {file.tell() / 1e6:,.0f} MB, with a replica in a folder")
        file.seek(0)
        run_import(receive(create_collection("large"), file, "large.warc.gz", None)[0])
    with timed("Copy to the replica, and read back"):
        look_after_stores()
    with timed("verify (both copies)"):
        call_command("verify", stdout=io.StringIO())
    with timed("Erase its first record, in both stores"):
        orders.order_erasure(orders.draft(["large.example/0"], "Benchmark"), None)
        look_after_stores()
    with timed("backup"):
        call_command("backup", out=folder / "backup", stdout=io.StringIO())
    print(f"Peak memory so far: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


def many_files(count: int) -> None:
    from django.conf import settings
    from django.contrib.auth.models import User
    from django.test import Client
    from django.utils import timezone

    from acquisition.models import Capture, WarcFile
    from acquisition.warc_files import register_file
    from core.db.writers import insert_rows
    from preservation.models import Copy, FileEvent, Store, StoredFile
    from preservation.stores.rounds import look_after_stores

    capture = Capture.objects.get()
    for number in range(SMALL_FILES):
        (path := settings.CAPTURES_DIR / f"small/{number}/small.warc.gz").parent.mkdir(parents=True)
        path.write_bytes(random.randbytes(RECORD_BYTES))
        path.with_name("crawl.log").write_text("a line\n" * 20)
        register_file(capture, path)
    with timed(f"List and copy {SMALL_FILES} small captures, with logs"):
        look_after_stores()
    names = [(f"many/{number}.warc.gz",) for number in range(count)]
    warcs = insert_rows(WarcFile(capture=capture, size=1), ["name"], names)
    rows = [(name, pk) for (name,), pk in zip(names, warcs, strict=True)]
    files = insert_rows(StoredFile(size=1, kind="warc"), ["name", "warc"], rows)
    for store in Store.objects.all():
        insert_rows(Copy(store=store, state="good", checked_at=timezone.now()), ["file"], [(pk,) for pk in files])
        insert_rows(FileEvent(store=store.address, kind="fixity check"), ["name"], names)
    print(f"{count:,} more files, each with two copies")
    with timed("A round with nothing to do"):
        look_after_stores()
    client = Client(headers={"host": "localhost"})
    client.force_login(User.objects.create_superuser("admin"), "django.contrib.auth.backends.ModelBackend")
    client.get("/staff/")
    for page in ("/staff/", "/staff/storage/", "/staff/storage/files/", "/staff/storage/history/"):
        with timed(page):
            assert client.get(page).status_code == 200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=20_000)
    parser.add_argument("--files", type=int, default=100_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in [name for name in os.environ if name.startswith(("GLEANERY_", "DATABASE_URL", "REDIS_URL"))]:
            del os.environ[name]
        os.environ |= {"GLEANERY_DATA": f"{folder}/data", "GLEANERY_REPLICAS": f"{folder}/replica"}
        start_django()
        bring_database_up_to_date()
        large_file(Path(folder), options.records)
        many_files(options.files)


if __name__ == "__main__":
    main()
