"""Short ways to serve a site, capture it, and read what was written."""

import os
import subprocess
import sys
import time
from pathlib import Path

from warcio.archiveiterator import ArchiveIterator

from crawler.engine import Engine
from crawler.guard import Guard
from crawler.index import read_index
from crawler.log import read_log
from crawler.settings import Settings
from tests.testweb.casebook import page, prose

ROOT = Path(__file__).parents[2]
LOOPBACK = Guard.parse("127.0.0.0/8")
ENVIRONMENT = os.environ | {"GLEANERY_ALLOW_NETWORKS": "127.0.0.0/8", "PYTHONPATH": str(ROOT)}
GLEANERY = [sys.executable, "-c", "from archive_site.cli import main; main()"]


def linking(*targets):
    return page("".join(f'<a href="{target}">go</a>' for target in targets))


def articles(count):
    """A front page and `count` different pages."""
    pages = {f"/{n}": page(prose(n)) for n in range(count)}
    return {"/": linking(*pages), **pages}


def engine_for(seeds, folder, name="test", *, options=None, **settings):
    seeds = [seeds] if isinstance(seeds, str) else seeds
    settings = {"delay": 0, "engine": "plain"} | settings
    return Engine(Settings(seeds, **settings), folder, name, **{"guard": LOOPBACK} | (options or {}))


def crawl_command(*arguments, **options):
    command = [*GLEANERY, "crawl", *map(str, arguments)]
    return subprocess.run(command, **{"env": ENVIRONMENT} | options, capture_output=True, text=True, timeout=120)


def asked(server):
    return [request.target for request in server.log]


def rules_in(folder):
    """The rule that kept each URL out."""
    return {line.url: line.rule for line in read_log(folder) if line.rule}


def records(folder):
    """Every record of the closed files, with its payload. Fails on a wrong digest."""
    found = []
    for path in sorted(folder.glob("*.warc.gz")):
        with path.open("rb") as file:
            for record in ArchiveIterator(file, check_digests="raise"):
                record.payload = record.raw_stream.read()
                found.append(record)
    return found


def assert_sound(folder):
    """No file is open, the index points at the right records, and each response is in it."""
    assert not list(folder.glob("*.open"))
    entries = list(read_index(folder))
    for entry in entries:
        with (folder / entry.filename).open("rb") as file:
            file.seek(entry.offset)
            reader = ArchiveIterator(file)
            headers = next(reader).rec_headers
            assert (headers["WARC-Target-URI"], headers["WARC-Payload-Digest"]) == (entry.url, entry.digest)
            assert reader.get_record_length() == entry.length
    assert len(entries) == sum(record.rec_type in ("response", "revisit") for record in records(folder))
    assert [entry.url for entry in entries] == [line.url for line in read_log(folder) if line.status > 0]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
