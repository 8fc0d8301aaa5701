"""Real files from Heritrix, wget, wpull, warcprox and Webrecorder."""

import io
import json
from contextlib import suppress
from itertools import groupby

import pytest
from django.core.management import CommandError, call_command
from warcio.archiveiterator import ArchiveIterator

from access.cdx.lines import collection_cdxj
from access.replay.links import replay_path
from acquisition.models import Resource
from catalog.records.publication import publish_collection
from tests.support import make
from tests.support.needs import shared


def archives_in(folder):
    return [path for path in sorted(folder.iterdir()) if not path.suffix.startswith(".cdx")]


def import_warcs(*paths):
    said = io.StringIO()
    with suppress(CommandError):
        call_command("import_warcs", *paths, collection="vote", stdout=said, stderr=said)
    return said.getvalue()


def their_lines(index):
    for line in index.read_text().splitlines():
        key, time, rest = line.split(" ", 2)
        if index.suffix == ".cdxj":
            yield json.loads(rest) | {"urlkey": key, "timestamp": time}
        elif key:
            names = ("urlkey", "timestamp", "url", "mime", "status", "digest", "", "", "length", "offset", "filename")
            yield {name: value for name, value in zip(names, line.split(), strict=True) if name and value != "-"}


@pytest.mark.parametrize("tool", ["iipc", "pywb", "wacz", "warcio", "wget"])
def test_every_good_file_imports_and_replays(collection, replay, settings, tool):
    said = import_warcs(*archives_in(shared("samples/warcs") / tool))
    assert "refused" not in said and "breaks" not in said and "the collection has" not in said.splitlines()[-1]
    publish_collection(collection, None)
    pages = Resource.objects.filter(status=200, method="GET").order_by("key", "at", "capture")
    for _same_second, rows in groupby(pages, lambda row: (row.key, row.at.replace(microsecond=0))):
        bodies = set()
        for row in rows:
            holder = row.original or row
            with (settings.CAPTURES_DIR / holder.file.name).open("rb") as file:
                file.seek(holder.offset)
                bodies.add(next(ArchiveIterator(file)).content_stream().read())
        answer = replay.get(replay_path(row.at, row.url, "id_"))
        assert answer.status_code == 200 and make.body(answer) in bodies, row.url
    assert pages


def test_posts_replay_by_their_bodies(collection, replay):
    import_warcs(shared("samples/warcs/pywb/post-test.warc.gz"))
    publish_collection(collection, None)
    answer = replay.post("/web/2014id_/http://httpbin.org/post", "C=3&A=1&B=[]", "application/x-www-form-urlencoded")
    assert json.loads(make.body(answer))["form"] == {"A": "1", "B": "[]", "C": "3"}


def test_our_index_agrees_with_the_indexes_beside_the_files(collection):
    folder = shared("samples/warcs")
    import_warcs(
        *archives_in(folder / "pywb"), folder / "iipc/hello-world.warc", folder / "damaged/missing-status-text.warc"
    )
    ours = {}
    for line in "".join(collection_cdxj(collection)).splitlines():
        key, time, rest = line.split(" ", 2)
        entry = json.loads(rest) | {"urlkey": key, "timestamp": time}
        ours[entry["filename"], entry["offset"]] = entry
    compared = 0
    for index in folder.rglob("*.cdx*"):
        for theirs in (line for line in their_lines(index) if line["url"].startswith("http")):
            if "__wb_method" in theirs["urlkey"] or index.name == "example-arc-test.cdx":
                del theirs["urlkey"]  # pywb adds a POST's body to its key; the other's keys are made up
            assert theirs.items() <= ours[theirs["filename"], theirs["offset"]].items(), index.name
            compared += 1
    assert compared > 350


def test_each_damaged_file_gets_a_clear_report(collection):
    expected = {
        "bad.arc": "holds no dated HTTP response",
        "example-bad-non-chunked.warc.gz": ": 2 records",
        "example-digest.warc": "does not match its digest",
        "example-space-in-target-uri.warc.gz": "holds no archived web page",
        "example-space-in-url.arc": ": 1 record",
        "example-trunc.warc": "breaks at byte 1,197",
        "example-wrong-chunks.warc.gz": ": 1 record",
        "invalid_example_1.wacz": "holds no WARC file",
        "missing-status-text.warc": ": 1 record",
    }
    for path in archives_in(shared("samples/warcs/damaged")):
        assert expected.pop(path.name) in import_warcs(path), path.name
    assert not expected
